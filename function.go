// Package holdfast is what Cloud Functions builds. The functions themselves are in the functions package.
package holdfast

import (
	// The buildpack looks for this import, here, to choose how it writes its main.
	_ "github.com/GoogleCloudPlatform/functions-framework-go/functions"

	// Registers the four functions.
	_ "github.com/holdfast/holdfast/functions"
)
