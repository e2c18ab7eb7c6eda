# What the tests of recover --terraform lose and get back. Each instance is named for the way in which it returns.

terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

variable "sandbox" {
  type = object({ sqladmin = string, container = string, resourcemanager = string })
}

provider "google" {
  project                   = "acme-prod"
  sql_custom_endpoint       = "${var.sandbox.sqladmin}sql/v1beta4/"
  container_custom_endpoint = "${var.sandbox.container}v1/"
  compute_custom_endpoint   = "${var.sandbox.container}compute/v1/"
  access_token              = "terraform@acme-ci.iam.gserviceaccount.com"
}

resource "google_sql_database_instance" "kept" {
  name                = "kept"
  region              = "europe-west1"
  database_version    = "POSTGRES_16"
  deletion_protection = false

  settings {
    tier                     = "db-custom-2-7680"
    edition                  = "ENTERPRISE"
    retain_backups_on_delete = true
    backup_configuration {
      enabled = true
    }
  }
}

resource "google_sql_database" "kept" {
  instance = google_sql_database_instance.kept.name
  name     = "shop"
}

resource "google_sql_user" "kept" {
  instance = google_sql_database_instance.kept.name
  name     = "app"
  password = "only-for-the-sandbox"
}

resource "google_sql_database_instance" "renamed" {
  name                = "renamed"
  region              = "europe-west1"
  database_version    = "POSTGRES_16"
  deletion_protection = false

  settings {
    tier                     = "db-custom-2-7680"
    edition                  = "ENTERPRISE"
    retain_backups_on_delete = true
    backup_configuration {
      enabled = true
    }
  }
}

resource "google_sql_database" "renamed" {
  instance = google_sql_database_instance.renamed.name
  name     = "shop"
}

resource "google_sql_user" "renamed" {
  instance = google_sql_database_instance.renamed.name
  name     = "app"
  password = "only-for-the-sandbox"
}

resource "google_sql_database_instance" "keyed" {
  count               = 1
  name                = "keyed"
  region              = "europe-west1"
  database_version    = "MYSQL_8_0"
  deletion_protection = false

  settings {
    tier                     = "db-custom-2-7680"
    edition                  = "ENTERPRISE"
    retain_backups_on_delete = true
    backup_configuration {
      enabled = true
    }
  }
}

resource "google_sql_database" "keyed" {
  for_each = toset(["a $${b} %%{c} \"d\""])
  instance = google_sql_database_instance.keyed[0].name
  name     = "shop"
}

resource "google_sql_user" "keyed" {
  instance = google_sql_database_instance.keyed[0].name
  name     = "app"
  host     = "%"
  password = "only-for-the-sandbox"
}

resource "google_container_cluster" "shop" {
  name                     = "shop"
  location                 = "europe-west1-b"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "web" {
  cluster            = google_container_cluster.shop.id
  name               = "web"
  initial_node_count = 2

  autoscaling {
    min_node_count = 1
    max_node_count = 5
  }
}
