locals {
  # By entry point. The one with no topic listens to Firestore.
  # Only OnAuditEvent is registered so that its requests may overlap: see functions/register.go. Cloud Run allows that only on a whole vCPU.
  # OnTick runs all day and mostly waits, so it gets about an eighth of one. The others get the third that comes with their memory.
  functions = {
    OnAuditEvent    = { name = "holdfast-on-audit-event", account = "reconciler", topic = "audit", concurrency = 20, cpu = "1" }
    OnDesiredChange = { name = "holdfast-on-desired-change", account = "reconciler", topic = null, concurrency = 1, cpu = null }
    OnTick          = { name = "holdfast-on-tick", account = "reconciler", topic = "tick", concurrency = 1, cpu = "0.12" }
    OnAlert         = { name = "holdfast-on-alert", account = "alerter", topic = "alerts", concurrency = 1, cpu = null }
  }

  common_environment = {
    HOLDFAST_PROJECT      = var.project
    HOLDFAST_DATABASE     = google_firestore_database.store.name
    HOLDFAST_SELF         = google_service_account.account["reconciler"].email
    HOLDFAST_SINK         = local.sink_name
    HOLDFAST_TICK_TOPIC   = google_pubsub_topic.topic["tick"].name
    HOLDFAST_ALERTS_TOPIC = google_pubsub_topic.topic["alerts"].name
    HOLDFAST_PROJECTS     = join(",", var.projects)
    HOLDFAST_KEY_PROJECTS = join(",", local.key_projects)
    HOLDFAST_PARENT       = var.parent
    HOLDFAST_PROBE        = var.probe ? "" : "off"
    HOLDFAST_HISTORY_DAYS = tostring(var.history_days)

    # Only OnAlert can read these secrets. OnTick records their names for holdfast doctor.
    HOLDFAST_RECEIVERS = jsonencode([
      for name, receiver in var.receivers : {
        name        = name
        type        = receiver.type
        secret      = "projects/${var.project}/secrets/${google_secret_manager_secret.receiver[name].secret_id}/versions/latest"
        minSeverity = receiver.min_severity
        url         = receiver.url
        projects    = receiver.projects
        labels      = receiver.labels
      }
    ])
  }
  account_environment = {
    reconciler = {
      HOLDFAST_SQL_WRITE_PROJECTS      = join(",", var.writes.sql)
      HOLDFAST_PASSWORD_WRITE_PROJECTS = join(",", var.writes.passwords)
      HOLDFAST_GKE_WRITE_PROJECTS      = join(",", var.writes.gke)
    }
    alerter = {}
  }
}

resource "google_cloudfunctions2_function" "function" {
  for_each = local.functions

  project  = var.project
  location = var.region
  name     = each.value.name
  labels   = local.labels

  build_config {
    runtime           = local.limits.runtime
    entry_point       = each.key
    service_account   = google_service_account.account["builder"].name
    docker_repository = google_artifact_registry_repository.images.id
    worker_pool       = var.hardening.build_pool

    source {
      storage_source {
        bucket = google_storage_bucket.source.name
        object = google_storage_bucket_object.source.name
        # Left out, it would stay that of the first archive.
        generation = google_storage_bucket_object.source.generation
      }
    }
  }

  service_config {
    service_account_email            = google_service_account.account[each.value.account].email
    ingress_settings                 = var.ingress
    vpc_connector                    = var.hardening.vpc_connector
    vpc_connector_egress_settings    = var.hardening.vpc_connector == null ? null : var.hardening.vpc_egress
    binary_authorization_policy      = var.hardening.binary_authorization
    timeout_seconds                  = local.limits.timeoutSeconds
    available_memory                 = "512Mi"
    available_cpu                    = each.value.cpu
    max_instance_count               = var.max_instances
    max_instance_request_concurrency = each.value.concurrency
    environment_variables = {
      for name, value in merge(local.common_environment, local.account_environment[each.value.account]) : name => value if value != ""
    }
  }

  dynamic "event_trigger" {
    for_each = compact([each.value.topic])
    content {
      event_type            = "google.cloud.pubsub.topic.v1.messagePublished"
      pubsub_topic          = google_pubsub_topic.topic[event_trigger.value].id
      trigger_region        = var.region
      retry_policy          = "RETRY_POLICY_RETRY"
      service_account_email = google_service_account.account["trigger"].email
    }
  }

  dynamic "event_trigger" {
    for_each = each.value.topic == null ? ["desired/{id}"] : []
    content {
      event_type            = "google.cloud.firestore.document.v1.written.withAuthContext"
      trigger_region        = google_firestore_database.store.location_id
      retry_policy          = "RETRY_POLICY_RETRY"
      service_account_email = google_service_account.account["trigger"].email

      event_filters {
        attribute = "database"
        value     = google_firestore_database.store.name
      }
      event_filters {
        attribute = "document"
        operator  = "match-path-pattern"
        value     = event_trigger.value
      }
    }
  }

  depends_on = [
    google_artifact_registry_repository_iam_member.builder,
    google_project_iam_member.builder_logs,
    google_project_iam_member.builder_source,
    google_project_iam_member.store,
    google_project_iam_member.trigger,
    google_pubsub_topic_iam_member.publisher,
    google_secret_manager_secret_iam_member.receiver,
  ]
}

resource "google_project_iam_member" "trigger" {
  project = var.project
  role    = "roles/eventarc.eventReceiver"
  member  = local.member.trigger
}

# It is the function's Cloud Run service that checks the caller; the Cloud Functions invoker role would do nothing.
resource "google_cloud_run_service_iam_member" "trigger" {
  for_each = local.functions

  project  = var.project
  location = var.region
  service  = basename(google_cloudfunctions2_function.function[each.key].service_config[0].service)
  role     = "roles/run.invoker"
  member   = local.member.trigger
}
