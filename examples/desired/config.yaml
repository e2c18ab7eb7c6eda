# At most one Config, for the whole fleet.
kind: Config
grace: 30m # a person's change is reverted after this long
critical: ["sql/*-prod/*"] # critical whatever their labels say
ephemeral: ["sql/*/preview-*"] # undeclared, and may come and go
