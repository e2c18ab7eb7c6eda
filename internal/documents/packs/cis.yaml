# Rules named for controls of the CIS benchmarks for Google Cloud (5.0, section 6) and GKE (1.9).
# They were written from second-hand accounts of those, and cover only what the two APIs show. Passing them certifies nothing.
# Not here: 6.1.1, since no API shows whether root has a password; and the GKE controls on what runs in a cluster, on IAM and on registries.
# They only report. Under enforce, several would restart a resource or shut its clients out: run holdfast plan first.
kind: Policy
name: cis-instances
select: {kind: SQLInstance}
rules:
  - name: sql-6.1.2
    when: [&mysql {path: databaseVersion, matches: "MYSQL_*"}]
    path: settings.databaseFlags
    has: {name: skip_show_database, value: "on"}
  - name: sql-6.1.3
    when: [*mysql]
    path: settings.databaseFlags
    has: {name: local_infile, value: "off"}
  # Where a flag's default passes, only the values that say too little are refused.
  - name: sql-6.2.1
    when: [&postgres {path: databaseVersion, matches: "POSTGRES_*"}]
    path: settings.databaseFlags
    lacks: {name: log_error_verbosity, value: "terse"}
  - name: sql-6.2.2
    when: [*postgres]
    path: settings.databaseFlags
    has: {name: log_connections, value: "on"}
  - name: sql-6.2.3
    when: [*postgres]
    path: settings.databaseFlags
    has: {name: log_disconnections, value: "on"}
  - name: sql-6.2.4
    when:
      - *postgres
      - {path: settings.databaseFlags, lacks: {name: log_statement, value: mod}}
      - {path: settings.databaseFlags, lacks: {name: log_statement, value: all}}
    path: settings.databaseFlags
    has: {name: log_statement, value: "ddl"}
  - name: sql-6.2.5-error
    when: [*postgres]
    path: settings.databaseFlags
    lacks: {name: log_min_messages, value: "error"}
  - name: sql-6.2.5-log
    when: [*postgres]
    path: settings.databaseFlags
    lacks: {name: log_min_messages, value: "log"}
  - name: sql-6.2.5-fatal
    when: [*postgres]
    path: settings.databaseFlags
    lacks: {name: log_min_messages, value: "fatal"}
  - name: sql-6.2.5-panic
    when: [*postgres]
    path: settings.databaseFlags
    lacks: {name: log_min_messages, value: "panic"}
  - name: sql-6.2.6-log
    when: [*postgres]
    path: settings.databaseFlags
    lacks: {name: log_min_error_statement, value: "log"}
  - name: sql-6.2.6-fatal
    when: [*postgres]
    path: settings.databaseFlags
    lacks: {name: log_min_error_statement, value: "fatal"}
  - name: sql-6.2.6-panic
    when: [*postgres]
    path: settings.databaseFlags
    lacks: {name: log_min_error_statement, value: "panic"}
  - name: sql-6.2.7
    when:
      - *postgres
      - {path: settings.databaseFlags, has: {name: log_min_duration_statement}}
    path: settings.databaseFlags
    has: {name: log_min_duration_statement, value: "-1"}
  - name: sql-6.2.8
    when: [*postgres]
    path: settings.databaseFlags
    has: {name: cloudsql.enable_pgaudit, value: "on"}
  - name: sql-6.3.1
    when: [&sqlserver {path: databaseVersion, matches: "SQLSERVER_*"}]
    path: settings.databaseFlags
    has: {name: external scripts enabled, value: "off"}
  - name: sql-6.3.2
    when: [*sqlserver]
    path: settings.databaseFlags
    has: {name: cross db ownership chaining, value: "off"}
  - name: sql-6.3.3
    when: [*sqlserver]
    path: settings.databaseFlags
    has: {name: user connections, value: "0"}
  - name: sql-6.3.4
    when: [*sqlserver]
    path: settings.databaseFlags
    lacks: {name: user options}
  - name: sql-6.3.5
    when: [*sqlserver]
    path: settings.databaseFlags
    has: {name: remote access, value: "off"}
  - name: sql-6.3.6
    when: [*sqlserver]
    path: settings.databaseFlags
    has: {name: "3625", value: "on"}
  - name: sql-6.3.7
    when: [*sqlserver]
    path: settings.databaseFlags
    has: {name: contained database authentication, value: "off"}
  - {name: sql-6.4, path: settings.ipConfiguration.sslMode, oneOf: [ENCRYPTED_ONLY, TRUSTED_CLIENT_CERTIFICATE_REQUIRED]}
  - {name: sql-6.5, path: settings.ipConfiguration.authorizedNetworks, lacks: {value: 0.0.0.0/0}}
  - name: sql-6.6-postgres
    when: [*postgres]
    path: settings.databaseFlags
    has: {name: cloudsql.iam_authentication, value: "on"}
  - name: sql-6.6-mysql
    when: [*mysql]
    path: settings.databaseFlags
    has: {name: cloudsql_iam_authentication, value: "on"}
  - {name: sql-6.7-public, path: settings.ipConfiguration.ipv4Enabled, equals: false}
  - {name: sql-6.7-private, path: settings.ipConfiguration.privateNetwork, set: true}
  - {name: sql-6.8, path: settings.backupConfiguration.enabled, equals: true}
  - {name: sql-6.9, path: settings.deletionProtectionEnabled, equals: true}
---
kind: Policy
name: cis-clusters
select: {kind: GKECluster}
rules:
  - {name: gke-5.2.2, path: workloadIdentityConfig.workloadPool, set: true}
  - {name: gke-5.3.1, path: databaseEncryption.state, equals: ENCRYPTED}
  - {name: gke-5.5.4, path: releaseChannel.channel, set: true}
  - {name: gke-5.5.5, path: shieldedNodes.enabled, equals: true}
  - {name: gke-5.6.1, path: networkConfig.enableIntraNodeVisibility, equals: true}
  - {name: gke-5.6.2, path: ipAllocationPolicy.useIpAliases, equals: true}
  - {name: gke-5.6.3, path: controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.enabled, equals: true}
  - {name: gke-5.6.4, path: controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint, equals: false}
  - {name: gke-5.6.5, path: networkConfig.defaultEnablePrivateNodes, equals: true}
  - {name: gke-5.8.3, path: legacyAbac.enabled, equals: false}
  - {name: gke-5.10.2, path: enableKubernetesAlpha, equals: false}
---
kind: Policy
name: cis-pools
select: {kind: GKENodePool}
rules:
  - {name: gke-5.2.1, path: config.serviceAccount, noneOf: [default]}
  - name: gke-5.2.1-address
    when: [{path: config.serviceAccount, matches: "*-compute@developer.gserviceaccount.com"}]
    path: config.serviceAccount
    set: false
  - {name: gke-5.4.1, path: config.workloadMetadataConfig.mode, equals: GKE_METADATA}
  - {name: gke-5.5.1, path: config.imageType, equals: COS_CONTAINERD}
  - {name: gke-5.5.2, path: management.autoRepair, equals: true}
  - {name: gke-5.5.3, path: management.autoUpgrade, equals: true}
  - {name: gke-5.5.6, path: config.shieldedInstanceConfig.enableIntegrityMonitoring, equals: true}
  - {name: gke-5.5.7, path: config.shieldedInstanceConfig.enableSecureBoot, equals: true}
