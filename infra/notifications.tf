# These policies pass single log lines on to people. Each counts its lines in a metric, since a policy that matches
# them directly stops after 20 notifications a day.

locals {
  # Each set of label values is a time series with an incident of its own, so one that is open hides no other.
  # The functions set notify on an alert's first line only, and on a warning's only if no receiver takes it.
  notices = {
    critical = {
      title  = "Holdfast has a critical alert", severity = "CRITICAL", filter = "severity=CRITICAL AND jsonPayload.notify=true"
      labels = { key = "EXTRACT(jsonPayload.alert.key)", summary = "REGEXP_EXTRACT(jsonPayload.message, \"^(.{1,250})\")" }
      about  = "summary", advice = "`holdfast alerts` has the details."
    }
    warning = {
      title  = "Holdfast has a warning that no receiver takes", severity = "WARNING", filter = "severity=WARNING AND jsonPayload.notify=true"
      labels = { incident = "EXTRACT(jsonPayload.alert.incident)" }
      about  = "incident", advice = "`holdfast alerts` has the details. To have warnings sent elsewhere, add a receiver that takes them."
    }
    receiver = {
      title  = "Holdfast could not deliver an alert", severity = "WARNING", filter = "jsonPayload.message=\"a receiver did not take an alert\""
      labels = { receiver = "EXTRACT(jsonPayload.receiver)" }
      about  = "receiver", advice = "Check the receiver's secret, then run `holdfast alerts test`."
    }
    discarded = {
      title  = "Holdfast discarded an event", severity = "WARNING", filter = "jsonPayload.message=\"discarded\""
      labels = { source = "EXTRACT(jsonPayload.source)" }
      about  = "source", advice = "An event could not be read, and will not be retried. The log line says why."
    }
  }
}

resource "google_logging_metric" "notice" {
  for_each = local.notices

  project          = var.project
  name             = "holdfast-notice-${each.key}"
  filter           = "${local.function_logs} AND ${each.value.filter}"
  label_extractors = each.value.labels

  metric_descriptor {
    metric_kind = "DELTA"
    value_type  = "INT64"

    dynamic "labels" {
      for_each = each.value.labels
      content {
        key        = labels.key
        value_type = "STRING"
      }
    }
  }

  depends_on = [google_project_service.api]
}

resource "google_monitoring_alert_policy" "notice" {
  for_each = local.notices

  project               = var.project
  display_name          = each.value.title
  severity              = each.value.severity
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = each.value.title
    condition_threshold {
      filter                  = "resource.type=\"cloud_run_revision\" AND metric.type=\"logging.googleapis.com/user/${google_logging_metric.notice[each.key].name}\""
      comparison              = "COMPARISON_GT"
      threshold_value         = 0
      duration                = "60s" # the least that evaluation_missing_data allows
      evaluation_missing_data = "EVALUATION_MISSING_DATA_INACTIVE"

      aggregations {
        # A log-based metric can be ten minutes late, and its one point must still be in the window.
        alignment_period     = "900s"
        per_series_aligner   = "ALIGN_SUM"
        cross_series_reducer = "REDUCE_SUM"
        group_by_fields      = [for label in keys(each.value.labels) : "metric.label.${label}"]
      }
    }
  }

  # The incident closes when the line leaves the window, which must not read as a recovery.
  alert_strategy {
    notification_prompts = ["OPENED"]
  }

  documentation {
    mime_type = "text/markdown"
    subject   = "${each.value.title}: $${metric.label.${each.value.about}}"
    content   = each.value.advice
  }

  depends_on = [google_cloudfunctions2_function.function]
}

# This one does not wait for a metric, so the first 20 critical alerts of a day are told twice, and sooner.
resource "google_monitoring_alert_policy" "critical" {
  project               = var.project
  display_name          = "Holdfast raised a critical alert"
  severity              = "CRITICAL"
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = "Holdfast raised a critical alert"
    condition_matched_log {
      # It does not ask for notify=true, since the functions of the release before write no such field until they are replaced.
      filter           = "${local.function_logs} AND severity=CRITICAL AND jsonPayload.alert:* AND NOT jsonPayload.notify=false"
      label_extractors = local.notices.critical.labels
    }
  }

  alert_strategy {
    auto_close = "1800s"
    notification_rate_limit {
      period = "300s"
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = local.notices.critical.advice
  }

  depends_on = [google_project_service.api]
}

moved {
  from = google_monitoring_alert_policy.log["critical"]
  to   = google_monitoring_alert_policy.critical
}
