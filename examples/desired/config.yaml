# At most one Config, for the whole fleet.
kind: Config
grace: 30m # a person's change is reverted after this long
critical: ["sql/*-prod/*"] # undeclared, yet their deletion pages
ephemeral: ["sql/*/preview-*"] # undeclared, and may come and go
