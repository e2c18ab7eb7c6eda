# An audit config replaces all that its owner has for the service. So the settings in force are read first, and are
# kept with their exemptions. Destroying one removes those too, which is why scripts/deploy refuses to.

locals {
  audited_service = "cloudsql.googleapis.com"

  policies = merge(
    { for id, policy in data.google_project_iam_policy.current : "projects/${id}" => policy.policy_data },
    { for id, policy in data.google_folder_iam_policy.current : "folders/${id}" => policy.policy_data },
    { for id, policy in data.google_organization_iam_policy.current : "organizations/${id}" => policy.policy_data },
  )

  # By owner: each log type, and the members exempt from it.
  log_types = {
    for owner, policy in local.policies : owner => merge({ DATA_WRITE = [] }, {
      for log in flatten([
        for config in lookup(jsondecode(policy), "auditConfigs", []) : lookup(config, "auditLogConfigs", [])
        if config.service == local.audited_service
      ]) : log.logType => lookup(log, "exemptedMembers", [])...
    })
  }
}

data "google_project_iam_policy" "current" {
  for_each = var.data_access_logs ? var.projects : toset([])

  project = each.key
}

data "google_folder_iam_policy" "current" {
  for_each = var.data_access_logs ? local.folders : toset([])

  folder = "folders/${each.key}"
}

data "google_organization_iam_policy" "current" {
  for_each = var.data_access_logs ? local.organizations : toset([])

  org_id = each.key
}

resource "google_project_iam_audit_config" "cloudsql" {
  for_each = data.google_project_iam_policy.current

  project = each.key
  service = local.audited_service

  dynamic "audit_log_config" {
    for_each = local.log_types["projects/${each.key}"]
    content {
      log_type         = audit_log_config.key
      exempted_members = flatten(audit_log_config.value)
    }
  }
}

resource "google_folder_iam_audit_config" "cloudsql" {
  for_each = data.google_folder_iam_policy.current

  folder  = "folders/${each.key}"
  service = local.audited_service

  dynamic "audit_log_config" {
    for_each = local.log_types["folders/${each.key}"]
    content {
      log_type         = audit_log_config.key
      exempted_members = flatten(audit_log_config.value)
    }
  }
}

resource "google_organization_iam_audit_config" "cloudsql" {
  for_each = data.google_organization_iam_policy.current

  org_id  = each.key
  service = local.audited_service

  dynamic "audit_log_config" {
    for_each = local.log_types["organizations/${each.key}"]
    content {
      log_type         = audit_log_config.key
      exempted_members = flatten(audit_log_config.value)
    }
  }
}
