resource "google_pubsub_topic" "topic" {
  for_each = toset(["audit", "tick", "alerts", "dead-letters"])

  project = var.project
  name    = "holdfast-${each.key}"
  labels  = local.labels

  depends_on = [google_project_service.api]
}

resource "google_pubsub_topic_iam_member" "publisher" {
  for_each = {
    "reconciler tick"   = { account = "reconciler", topic = "tick" }
    "reconciler alerts" = { account = "reconciler", topic = "alerts" }
    "alerter alerts"    = { account = "alerter", topic = "alerts" }
  }

  project = var.project
  topic   = google_pubsub_topic.topic[each.value.topic].name
  role    = "roles/pubsub.publisher"
  member  = local.member[each.value.account]
}

resource "google_cloud_scheduler_job" "tick" {
  project     = var.project
  region      = var.region
  name        = "holdfast-tick"
  description = "Has Holdfast take up whatever is due"
  schedule    = "* * * * *"
  time_zone   = "Etc/UTC"

  pubsub_target {
    topic_name = google_pubsub_topic.topic["tick"].id
    data       = base64encode("{}")
  }

  # The first sweep should find its permissions in place.
  depends_on = [
    google_cloud_run_service_iam_member.trigger,
    google_project_iam_member.watched,
    google_folder_iam_member.watched,
    google_organization_iam_member.watched,
  ]
}

# Eventarc makes the functions' subscriptions, so it is scripts/subscriptions that points them at this topic.
resource "google_pubsub_subscription" "dead_letters" {
  project                    = var.project
  name                       = "holdfast-dead-letters"
  topic                      = google_pubsub_topic.topic["dead-letters"].id
  labels                     = local.labels
  ack_deadline_seconds       = 120
  message_retention_duration = "604800s"

  expiration_policy {
    ttl = ""
  }
}

# Google creates this agent on first use, so its grants wait for the functions' triggers.
locals {
  pubsub_agent = "serviceAccount:service-${data.google_project.home.number}@gcp-sa-pubsub.iam.gserviceaccount.com"
}

resource "google_pubsub_topic_iam_member" "dead_letters" {
  project = var.project
  topic   = google_pubsub_topic.topic["dead-letters"].name
  role    = "roles/pubsub.publisher"
  member  = local.pubsub_agent

  depends_on = [google_cloudfunctions2_function.function]
}

# In projects from before April 2021, the agent cannot sign its pushes without this.
resource "google_service_account_iam_member" "push_tokens" {
  service_account_id = google_service_account.account["trigger"].name
  role               = "roles/iam.serviceAccountTokenCreator"
  member             = local.pubsub_agent

  depends_on = [google_cloudfunctions2_function.function]
}
