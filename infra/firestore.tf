resource "google_firestore_database" "store" {
  project                           = var.project
  name                              = var.database
  location_id                       = coalesce(var.database_location, var.region)
  type                              = "FIRESTORE_NATIVE"
  database_edition                  = "STANDARD"
  concurrency_mode                  = "PESSIMISTIC"
  point_in_time_recovery_enablement = "POINT_IN_TIME_RECOVERY_ENABLED"
  delete_protection_state           = "DELETE_PROTECTION_ENABLED"
  deletion_policy                   = "ABANDON"

  depends_on = [google_project_service.api]
}

# No query needs a composite index. An empty index_config takes away a field's automatic ones.
resource "google_firestore_field" "unindexed" {
  for_each = { for index in local.fields.unindexed : "${index.collection}.${index.field}" => index }

  project         = var.project
  database        = google_firestore_database.store.name
  collection      = each.value.collection
  field           = each.value.field
  deletion_policy = "ABANDON" # as the database is

  index_config {}
}

resource "google_firestore_field" "expiry" {
  project         = var.project
  database        = google_firestore_database.store.name
  collection      = local.fields.expiry.collection
  field           = local.fields.expiry.field
  deletion_policy = "ABANDON"

  ttl_config {}
  index_config {}

  # Turning expiry on takes ten minutes or more, and the provider allows 20.
  timeouts {
    create = "60m"
    update = "60m"
  }
}

resource "google_project_iam_member" "store" {
  for_each = toset(["reconciler", "alerter"])

  project = var.project
  role    = "roles/datastore.user"
  member  = local.member[each.key]

  # A named database has neighbours, which are none of Holdfast's business.
  dynamic "condition" {
    for_each = var.database == "(default)" ? [] : [var.database]
    content {
      title      = "holdfast-database"
      expression = "resource.name == \"projects/${var.project}/databases/${condition.value}\""
    }
  }
}
