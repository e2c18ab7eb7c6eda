# These policies reach people through Cloud Monitoring alone, so they work while Holdfast does not.

locals {
  function_logs = "resource.type=\"cloud_run_revision\" AND resource.labels.service_name=~\"^holdfast-on-\""

  series = {
    heartbeat    = "resource.type=\"cloud_run_revision\" AND metric.type=\"logging.googleapis.com/user/${google_logging_metric.count["heartbeat"].name}\""
    errors       = "resource.type=\"cloud_run_revision\" AND metric.type=\"logging.googleapis.com/user/${google_logging_metric.count["errors"].name}\""
    alerts       = "resource.type=\"cloud_run_revision\" AND metric.type=\"logging.googleapis.com/user/${google_logging_metric.count["alerts"].name}\""
    requests     = "resource.type=\"cloud_run_revision\" AND metric.type=\"run.googleapis.com/request_count\" AND resource.labels.service_name=starts_with(\"holdfast-on-\")"
    backlog      = "resource.type=\"pubsub_subscription\" AND metric.type=\"pubsub.googleapis.com/subscription/oldest_unacked_message_age\" AND resource.labels.subscription_id=has_substring(\"-holdfast-on-\")"
    dead_letters = "resource.type=\"pubsub_subscription\" AND metric.type=\"pubsub.googleapis.com/subscription/num_undelivered_messages\" AND resource.labels.subscription_id=\"${google_pubsub_subscription.dead_letters.name}\""
  }

  channels = concat(tolist(var.notification_channels), [for channel in google_monitoring_notification_channel.email : channel.name])
}

resource "google_monitoring_notification_channel" "email" {
  for_each = var.notification_emails

  project      = var.project
  display_name = "Holdfast: ${each.key}"
  type         = "email"
  labels       = { email_address = each.key }
  # Terraform deletes a channel before it takes it out of the policies, which Google otherwise refuses.
  force_delete = true

  depends_on = [google_project_service.api]
}

resource "google_logging_metric" "count" {
  for_each = {
    heartbeat = "jsonPayload.message=\"heartbeat\""
    errors    = "severity=ERROR AND NOT log_id(\"run.googleapis.com/requests\")" # where Cloud Run logs the same failure again
    alerts    = "jsonPayload.alert:*"
  }

  project = var.project
  name    = "holdfast-${each.key}"
  filter  = "${local.function_logs} AND ${each.value}"

  metric_descriptor {
    metric_kind = "DELTA"
    value_type  = "INT64"
  }

  depends_on = [google_project_service.api]
}

resource "google_monitoring_alert_policy" "heartbeat" {
  project               = var.project
  display_name          = "Holdfast has stopped"
  severity              = "CRITICAL"
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = "No heartbeat for 15 minutes"
    condition_absent {
      filter = local.series.heartbeat
      # A log-based metric can be ten minutes late, which must not read as a stop.
      duration = "900s"

      # Summed over revisions, or each upgrade would leave a series that has gone silent.
      aggregations {
        alignment_period     = "60s"
        per_series_aligner   = "ALIGN_SUM"
        cross_series_reducer = "REDUCE_SUM"
      }
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = "No tick has succeeded, so deletions may go unreported. Run `holdfast doctor`, and read the logs of holdfast-on-tick."
  }

  # A new log-based metric takes minutes to become known to Monitoring, as the functions do to build.
  depends_on = [google_cloudfunctions2_function.function]
}

resource "google_monitoring_alert_policy" "threshold" {
  for_each = {
    errors = {
      title  = "Holdfast is failing", condition = "More than 10 errors in 10 minutes", above = 10, period = "600s", aligner = "ALIGN_SUM", reducer = "REDUCE_SUM"
      advice = "Read the functions' logs at severity ERROR. Failed events are being retried."
    }
    backlog = {
      title  = "Holdfast is falling behind", condition = "An event has waited 15 minutes", above = 900, period = "300s", aligner = "ALIGN_MAX", reducer = "REDUCE_MAX"
      advice = "An event keeps failing, or the functions are at max_instances. Alerts may be late."
    }
    dead_letters = {
      title  = "Holdfast gave up on an event", condition = "A dead letter is waiting", above = 0, period = "300s", aligner = "ALIGN_MAX", reducer = "REDUCE_MAX"
      advice = "Fix the cause, then run `scripts/redeliver --send ${var.project}`. Dead letters are kept for 7 days."
    }
  }

  project               = var.project
  display_name          = each.value.title
  severity              = "ERROR"
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = each.value.condition
    condition_threshold {
      filter          = local.series[each.key]
      comparison      = "COMPARISON_GT"
      threshold_value = each.value.above
      duration        = "60s"
      # A count of log lines has no data, not zero, once the errors stop.
      evaluation_missing_data = "EVALUATION_MISSING_DATA_INACTIVE"

      aggregations {
        alignment_period     = each.value.period
        per_series_aligner   = each.value.aligner
        cross_series_reducer = each.value.reducer
      }
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = each.value.advice
  }

  depends_on = [google_cloudfunctions2_function.function]
}
