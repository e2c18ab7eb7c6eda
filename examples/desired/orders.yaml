# The spec has the shape of the Cloud SQL Admin API. Only the fields named here are managed.
kind: SQLInstance
project: acme-prod
name: orders
mode: enforce # without this, drift is only reported
allow: [restart] # a change of tier restarts the instance...
window: {days: [sun], start: "02:00", hours: 4, timeZone: Europe/Paris} # ...so it waits for Sunday night
managedBy: [terraform@acme-ci.iam.gserviceaccount.com] # its changes are reported, never reverted
spec:
  region: europe-west1
  settings:
    tier: db-custom-2-7680
    deletionProtectionEnabled: true
    backupConfiguration: {enabled: true, startTime: "03:00"}
    ipConfiguration:
      privateNetwork: default # equals projects/acme-prod/global/networks/default
    userLabels:
      team: payments # other labels are left alone
