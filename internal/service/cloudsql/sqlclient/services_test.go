package sqlclient_test

import _ "github.com/holdfast/holdfast/internal/service" // The tests use its kinds.
