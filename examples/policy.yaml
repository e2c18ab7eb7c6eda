# Every production database, tomorrow's too, is protected, closed to the world and keeps a month of backups.
kind: Policy
name: prod-databases
select:
  kind: SQLInstance
  resources: ["sql/*-prod/*"]
  labels: {env: prod}
mode: enforce
severity: critical
rules:
  - {name: protected, path: settings.deletionProtectionEnabled, equals: true}
  - {name: not-open, path: settings.ipConfiguration.authorizedNetworks, lacks: {value: 0.0.0.0/0}}
  - {name: a-month, path: settings.backupConfiguration.backupRetentionSettings.retainedBackups, atLeast: 30}
  - name: logs-connections
    when: [{path: databaseVersion, matches: "POSTGRES_*"}]
    path: settings.databaseFlags
    has: {name: log_connections, value: "on"}
---
kind: Exemption
policy: prod-databases
rules: [not-open]
resource: sql/acme-prod/legacy
until: 2027-03-01T00:00:00Z
reason: its supplier is still moving to a fixed address
