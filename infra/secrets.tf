# Secrets are granted one by one, so that neither account can read the other's, whichever project holds them.

# Versions are added by hand, which keeps URLs and keys out of Terraform's state.
resource "google_secret_manager_secret" "receiver" {
  for_each = var.receivers

  project   = var.project
  secret_id = "holdfast-receiver-${each.key}"
  labels    = local.labels

  replication {
    user_managed {
      replicas {
        location = var.region
      }
    }
  }

  depends_on = [google_project_service.api]
}

resource "google_secret_manager_secret_iam_member" "receiver" {
  for_each = var.receivers

  project   = var.project
  secret_id = google_secret_manager_secret.receiver[each.key].secret_id
  role      = local.roles.secret["secretmanager.versions.access"]
  member    = local.member.alerter
}

resource "google_secret_manager_secret_iam_member" "password" {
  for_each = {
    for pair in setproduct(var.password_secrets, values(local.roles.secret)) :
    join(" ", pair) => { path = split("/", pair[0]), role = pair[1] }
  }

  project   = each.value.path[1]
  secret_id = each.value.path[3]
  role      = each.value.role
  member    = local.member.reconciler
}
