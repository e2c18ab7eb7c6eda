# Values that the provider checks the form of, or that the module decodes.

mock_data "google_project" {
  defaults = { number = "123456" }
}

mock_data "google_project_iam_policy" {
  defaults = { policy_data = "{}" }
}

mock_resource "google_logging_project_sink" {
  defaults = { writer_identity = "serviceAccount:service-project-1@gcp-sa-logging.iam.gserviceaccount.com" }
}

mock_data "google_folder_iam_policy" {
  defaults = { policy_data = "{}" }
}

mock_resource "google_logging_folder_sink" {
  defaults = { writer_identity = "serviceAccount:service-folder-1@gcp-sa-logging.iam.gserviceaccount.com" }
}

mock_data "google_organization_iam_policy" {
  defaults = { policy_data = "{}" }
}

mock_resource "google_logging_organization_sink" {
  defaults = { writer_identity = "serviceAccount:service-organization-1@gcp-sa-logging.iam.gserviceaccount.com" }
}

override_resource {
  target = google_service_account.account["reconciler"]
  values = {
    email = "holdfast-reconciler@sandbox.iam.gserviceaccount.com"
    name  = "projects/sandbox/serviceAccounts/holdfast-reconciler@sandbox.iam.gserviceaccount.com"
  }
}

override_resource {
  target = google_service_account.account["alerter"]
  values = {
    email = "holdfast-alerter@sandbox.iam.gserviceaccount.com"
    name  = "projects/sandbox/serviceAccounts/holdfast-alerter@sandbox.iam.gserviceaccount.com"
  }
}

override_resource {
  target = google_service_account.account["trigger"]
  values = {
    email = "holdfast-trigger@sandbox.iam.gserviceaccount.com"
    name  = "projects/sandbox/serviceAccounts/holdfast-trigger@sandbox.iam.gserviceaccount.com"
  }
}

override_resource {
  target = google_service_account.account["builder"]
  values = {
    email = "holdfast-builder@sandbox.iam.gserviceaccount.com"
    name  = "projects/sandbox/serviceAccounts/holdfast-builder@sandbox.iam.gserviceaccount.com"
  }
}

mock_resource "google_storage_bucket_object" {
  defaults = { generation = 7 }
}
