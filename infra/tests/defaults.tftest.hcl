mock_provider "google" {
  source = "./tests/mocks"
}

variables {
  project             = "sandbox"
  notification_emails = ["oncall@example.com"]
  source_archive      = "data/functions.json" # any file will do
  projects            = ["acme-prod", "acme-staging"]
}

run "the_default_is_read_only" {
  assert {
    condition     = keys(google_project_iam_member.watched) == ["acme-prod/Read", "acme-staging/Read"]
    error_message = "Only the read role may be granted."
  }
  assert {
    condition     = alltrue(flatten([for role in google_project_iam_custom_role.watched : [for name in role.permissions : can(regex("[.](get|list)$", name))]]))
    error_message = "The read role may only get and list."
  }
  assert {
    condition     = !anytrue(flatten([for function in google_cloudfunctions2_function.function : [for name in keys(function.service_config[0].environment_variables) : strcontains(name, "WRITE")]]))
    error_message = "No function may be told that it can write."
  }
  assert {
    condition     = length(google_secret_manager_secret_iam_member.password) == 0
    error_message = "No secret may be readable."
  }
  assert {
    condition     = keys(google_pubsub_topic_iam_member.sink) == ["projects/acme-prod", "projects/acme-staging"]
    error_message = "Each project's sink must be able to publish."
  }
  assert {
    condition = alltrue([for function in google_cloudfunctions2_function.function :
      function.event_trigger[0].retry_policy == "RETRY_POLICY_RETRY" && function.service_config[0].ingress_settings == "ALLOW_INTERNAL_ONLY" && function.service_config[0].max_instance_count == 20
    ])
    error_message = "Every function must retry, be internal, and be bounded."
  }
  assert {
    condition = alltrue([for name, function in google_cloudfunctions2_function.function :
      function.service_config[0].max_instance_request_concurrency == (name == "OnAuditEvent" ? 20 : 1) && (function.service_config[0].available_cpu == "1") == (name == "OnAuditEvent")
    ])
    error_message = "OnAuditEvent alone may take several events at once, and it needs a whole CPU for that."
  }
  assert {
    condition     = google_cloudfunctions2_function.function["OnTick"].service_config[0].available_cpu == "0.12"
    error_message = "The benchmark of a quiet month prices this share of a CPU."
  }
  assert {
    condition     = google_firestore_database.store.deletion_policy == "ABANDON" && google_firestore_database.store.delete_protection_state == "DELETE_PROTECTION_ENABLED"
    error_message = "The database must outlive the deployment."
  }
  assert {
    condition     = alltrue([for field in concat(values(google_firestore_field.unindexed), [google_firestore_field.expiry]) : field.deletion_policy == "ABANDON"]) && google_firestore_field.expiry.timeouts.create == "60m"
    error_message = "Expiry and index exemptions must stay with the database, and have time to be set."
  }
  assert {
    condition     = google_monitoring_notification_channel.email["oncall@example.com"].force_delete
    error_message = "An address must be removable while the policies name it."
  }
  assert {
    condition     = strcontains(google_logging_metric.count["errors"].filter, "NOT log_id(\"run.googleapis.com/requests\")")
    error_message = "A failure must count once."
  }
  assert {
    condition     = tonumber(trimsuffix(google_monitoring_alert_policy.heartbeat.conditions[0].condition_absent[0].duration, "s")) >= 900
    error_message = "The heartbeat must outwait a log-based metric that is ten minutes late."
  }
  assert {
    condition     = alltrue([for function in google_cloudfunctions2_function.function : function.service_config[0].environment_variables.HOLDFAST_HISTORY_DAYS == "400"])
    error_message = "Every function must be told how long history is kept."
  }
}

run "a_new_archive_is_built_under_an_organisations_policies" {
  variables {
    ingress   = "ALLOW_INTERNAL_AND_GCLB"
    hardening = { vpc_connector = "projects/sandbox/locations/us-central1/connectors/c", build_pool = "projects/sandbox/locations/us-central1/workerPools/p", binary_authorization = "default" }
    probe     = false
  }

  assert {
    condition = alltrue([for function in google_cloudfunctions2_function.function :
      function.service_config[0].ingress_settings == var.ingress && function.service_config[0].vpc_connector == var.hardening.vpc_connector &&
      function.service_config[0].binary_authorization_policy == "default" && function.build_config[0].worker_pool == var.hardening.build_pool
    ])
    error_message = "Every function must take the settings."
  }
  assert {
    condition     = google_cloudfunctions2_function.function["OnTick"].service_config[0].environment_variables.HOLDFAST_PROBE == "off"
    error_message = "The probe must be possible to turn off."
  }
  assert {
    condition     = google_cloudfunctions2_function.function["OnTick"].build_config[0].source[0].storage_source[0].generation == 7
    error_message = "The build must read the archive's own generation."
  }
}

run "existing_audit_settings_are_kept" {
  command = plan

  override_data {
    target = data.google_project_iam_policy.current["acme-prod"]
    values = { policy_data = <<-JSON
      {"auditConfigs": [
        {"service": "allServices", "auditLogConfigs": [{"logType": "ADMIN_READ"}]},
        {"service": "cloudsql.googleapis.com", "auditLogConfigs": [{"logType": "DATA_READ", "exemptedMembers": ["user:dev@example.com"]}, {"logType": "DATA_WRITE", "exemptedMembers": ["user:ci@example.com"]}]}]}
    JSON
    }
  }

  assert {
    condition = jsonencode({ for log in google_project_iam_audit_config.cloudsql["acme-prod"].audit_log_config : log.log_type => log.exempted_members }) == jsonencode({
      DATA_READ = ["user:dev@example.com"], DATA_WRITE = ["user:ci@example.com"]
    })
    error_message = "Cloud SQL's log types and exemptions must be carried over, and no other service's."
  }
  assert {
    condition     = [for log in google_project_iam_audit_config.cloudsql["acme-staging"].audit_log_config : log.log_type] == ["DATA_WRITE"]
    error_message = "A project with no settings gets DATA_WRITE alone."
  }
}

run "each_write_is_its_own_opt_in" {
  command = plan
  variables {
    writes           = { sql = ["acme-prod"], gke = ["acme-staging"] }
    data_access_logs = false
  }

  assert {
    condition     = keys(google_project_iam_member.watched) == ["acme-prod/Read", "acme-prod/SQLWrite", "acme-staging/GKEWrite", "acme-staging/Read"]
    error_message = "An opt-in must grant one role in one project."
  }
  assert {
    condition     = length(google_project_iam_audit_config.cloudsql) == 0
    error_message = "Audit settings must be left alone when asked."
  }
}

run "a_folder_takes_its_roles_from_the_organisation" {
  command = plan
  variables {
    projects     = []
    parent       = "folders/22"
    organization = "1"
  }

  assert {
    condition     = google_organization_iam_custom_role.watched["Discover"].org_id == "1" && keys(google_folder_iam_member.watched) == ["Discover", "Read"] && length(google_organization_iam_member.watched) == 0
    error_message = "The roles live on the organisation, and are granted on the folder alone."
  }
  assert {
    condition     = google_logging_folder_sink.audit["22"].include_children && keys(google_pubsub_topic_iam_member.sink) == ["folders/22"] && keys(google_folder_iam_audit_config.cloudsql) == ["22"]
    error_message = "One sink and one audit config must cover the folder."
  }
}

run "mistakes_are_refused" {
  command = plan
  variables {
    parent              = "folders/22"
    writes              = { sql = ["*"] }
    password_secrets    = ["projects/123456/secrets/holdfast-receiver-team"]
    receivers           = { team = { type = "email" } }
    notification_emails = []
    ingress             = "internal"
  }
  expect_failures = [var.ingress, var.organization, var.writes, var.password_secrets, var.receivers, var.notification_emails]
}

run "a_write_needs_a_watched_project" {
  command = plan
  variables {
    writes = { passwords = ["acme-other"] }
  }
  expect_failures = [var.writes]
}

run "each_alert_notifies_without_a_daily_cap" {
  command = plan

  assert {
    condition = alltrue([for name, policy in google_monitoring_alert_policy.notice :
      endswith(policy.conditions[0].condition_threshold[0].filter, "/${google_logging_metric.notice[name].name}\"") && policy.conditions[0].condition_threshold[0].threshold_value == 0
    ])
    error_message = "One line in a policy's own metric must be enough."
  }
  assert {
    condition     = contains(google_monitoring_alert_policy.notice["critical"].conditions[0].condition_threshold[0].aggregations[0].group_by_fields, "metric.label.key")
    error_message = "Each critical alert needs an incident of its own, or an open one would hide the next."
  }
  assert {
    condition     = google_monitoring_alert_policy.notice["critical"].documentation[0].subject == "Holdfast has a critical alert: $${metric.label.summary}"
    error_message = "The subject must say what happened."
  }
}

run "a_label_needs_a_value" {
  command = plan
  variables {
    receivers = { team = { type = "slack", labels = { team = [] } } }
  }
  expect_failures = [var.receivers]
}

run "a_labels_value_is_lowercase" {
  command = plan
  variables {
    receivers = { team = { type = "slack", labels = { team = ["Payments"] } } }
  }
  expect_failures = [var.receivers]
}

run "a_labels_key_is_lowercase" {
  command = plan
  variables {
    receivers = { team = { type = "slack", labels = { Team = ["payments"] } } }
  }
  expect_failures = [var.receivers]
}

run "a_secret_url_and_part_of_a_day_are_refused" {
  command = plan
  variables {
    receivers    = { team = { type = "slack", url = "https://hooks.example.com/services/T0" } }
    history_days = 1.5
  }
  expect_failures = [var.receivers, var.history_days]
}

run "half_a_url_and_no_history_are_refused" {
  command = plan
  variables {
    receivers    = { pager = { type = "pagerduty", url = "https://events.eu.pagerduty.com" } }
    history_days = 0
  }
  expect_failures = [var.receivers, var.history_days]
}

run "a_key_project_gets_a_sink_and_a_read_only_role" {
  command = plan

  variables {
    key_projects = ["acme-keys", "acme-prod"]
  }

  assert {
    condition     = keys(google_logging_project_sink.keys) == ["acme-keys"] && contains(keys(google_pubsub_topic_iam_member.sink), "projects/acme-keys")
    error_message = "Only a key project that is not watched needs a sink of its own, which must be able to publish."
  }
  assert {
    condition     = strcontains(google_logging_project_sink.keys["acme-keys"].filter, "cloudkms") && !strcontains(google_logging_project_sink.keys["acme-keys"].filter, "cloudsql")
    error_message = "The sink exports the keys' entries, and not the databases'."
  }
  assert {
    condition     = google_project_iam_custom_role.watched["acme-keys/KeyRead"].permissions == toset(["cloudkms.cryptoKeyVersions.list", "resourcemanager.projects.get"])
    error_message = "The role only reads states."
  }
}
