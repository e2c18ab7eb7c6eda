# Every primary instance is hard to delete, and can be brought back if it is.
# It only reports. Narrow select, and add mode: enforce, to have it repaired. Switching logs on also needs allow: [restart].
kind: Policy
name: recoverable
select: {kind: SQLInstance}
rules:
  - {name: protected, path: settings.deletionProtectionEnabled, equals: true}
  - {name: daily-backups, path: settings.backupConfiguration.enabled, equals: true}
  - {name: backups-outlive-it, path: settings.retainBackupsOnDelete, equals: true}
  - {name: final-backup, path: settings.finalBackupConfig.enabled, equals: true}
  # Each of these is skipped for the engines that have the other.
  - {name: point-in-time, path: settings.backupConfiguration.pointInTimeRecoveryEnabled, equals: true}
  - {name: binary-log, path: settings.backupConfiguration.binaryLogEnabled, equals: true}
