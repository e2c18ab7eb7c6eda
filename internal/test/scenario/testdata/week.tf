# Goes beside the example that has a cluster and a provider.

variable "day" {
  type = number
}

resource "google_sql_database_instance" "main" {
  for_each            = toset(var.day < 3 ? ["orders", "campaign"] : ["orders"])
  name                = each.key
  region              = var.day >= 3 ? "europe-west4" : "europe-west1"
  database_version    = "MYSQL_8_0"
  root_password       = "planted-password"
  deletion_protection = false

  settings {
    tier = var.day < 2 ? "db-custom-2-7680" : "db-custom-4-15360"
    backup_configuration {
      enabled            = true
      binary_log_enabled = true
    }
  }
}

resource "google_sql_database" "shop" {
  for_each = google_sql_database_instance.main
  instance = each.value.name
  name     = "shop"
}

resource "google_sql_user" "leaver" {
  count    = var.day < 2 ? 1 : 0
  instance = google_sql_database_instance.ledger.name
  name     = "leaver"
  host     = "%"
  password = "planted-password"
}

resource "google_sql_database_instance" "replica" {
  name                 = "ledger-replica"
  region               = var.day < 2 ? "europe-west1" : "europe-west4"
  database_version     = "MYSQL_8_0"
  master_instance_name = google_sql_database_instance.ledger.name
  deletion_protection  = false

  settings {
    tier = "db-custom-2-7680"
  }
}

resource "google_container_node_pool" "batch" {
  cluster            = google_container_cluster.shop.id
  name               = var.day < 2 ? "batch-1" : "batch-2"
  initial_node_count = 1
}
