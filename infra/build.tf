locals {
  archive = coalesce(var.source_archive, "${path.module}/../dist/holdfast.zip")
}

resource "google_storage_bucket" "source" {
  project                     = var.project
  name                        = "holdfast-source-${data.google_project.home.number}"
  location                    = upper(var.region)
  labels                      = local.labels
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  force_destroy               = true

  depends_on = [google_project_service.api]
}

# Named by its content, so the functions are rebuilt when their code changes and only then.
resource "google_storage_bucket_object" "source" {
  bucket       = google_storage_bucket.source.name
  name         = "holdfast-${filesha256(local.archive)}.zip"
  source       = local.archive
  content_type = "application/zip"
}

resource "google_artifact_registry_repository" "images" {
  project       = var.project
  location      = var.region
  repository_id = "holdfast"
  format        = "DOCKER"
  labels        = local.labels

  depends_on = [google_project_service.api]
}

resource "google_artifact_registry_repository_iam_member" "builder" {
  project    = var.project
  location   = var.region
  repository = google_artifact_registry_repository.images.repository_id
  role       = "roles/artifactregistry.writer"
  member     = local.member.builder
}

resource "google_project_iam_member" "builder_logs" {
  project = var.project
  role    = "roles/logging.logWriter"
  member  = local.member.builder
}

# The build reads a copy of the archive, in a bucket that Cloud Functions makes during the first deployment.
resource "google_project_iam_member" "builder_source" {
  project = var.project
  role    = "roles/storage.objectViewer"
  member  = local.member.builder

  condition {
    title = "holdfast-function-sources"
    expression = join(" || ", [
      for prefix in ["gcf-v2-sources-", "gcf-v2-uploads-", "run-sources-", "holdfast-source-"] :
      "resource.name.startsWith(\"projects/_/buckets/${prefix}\")"
    ])
  }
}
