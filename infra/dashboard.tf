locals {
  charts = [
    { title = "Heartbeats", series = "heartbeat", aligner = "ALIGN_SUM", by = "service_name" },
    { title = "Alerts", series = "alerts", aligner = "ALIGN_SUM", by = "service_name" },
    { title = "Events", series = "requests", aligner = "ALIGN_SUM", by = "service_name" },
    { title = "Errors", series = "errors", aligner = "ALIGN_SUM", by = "service_name" },
    { title = "Age of the oldest waiting event", series = "backlog", aligner = "ALIGN_MAX", by = "subscription_id" },
    { title = "Dead letters", series = "dead_letters", aligner = "ALIGN_MAX", by = "subscription_id" },
  ]
}

resource "google_monitoring_dashboard" "holdfast" {
  project = var.project
  dashboard_json = jsonencode({
    displayName = "Holdfast"
    gridLayout = {
      columns = "2"
      widgets = [for chart in local.charts : {
        title = chart.title
        xyChart = { dataSets = [{
          plotType   = "LINE"
          targetAxis = "Y1"
          timeSeriesQuery = { timeSeriesFilter = {
            filter = local.series[chart.series]
            aggregation = {
              alignmentPeriod    = "300s"
              perSeriesAligner   = chart.aligner
              crossSeriesReducer = "REDUCE_SUM"
              groupByFields      = ["resource.label.\"${chart.by}\""]
            }
          } }
        }] }
      }]
    }
  })
}
