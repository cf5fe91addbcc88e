# PostgreSQL with a private address only, in a network that holds nothing else.

resource "google_compute_network" "kiso" {
  name                    = "kiso"
  auto_create_subnetworks = false

  depends_on = [google_project_service.this]
}

resource "google_compute_subnetwork" "kiso" {
  name                     = "kiso"
  region                   = var.region
  network                  = google_compute_network.kiso.id
  ip_cidr_range            = "10.0.0.0/24"
  private_ip_google_access = true
}

resource "google_compute_global_address" "database" {
  name          = "kiso-database"
  network       = google_compute_network.kiso.id
  purpose       = "VPC_PEERING"
  address_type  = "INTERNAL"
  address       = "10.0.16.0"
  prefix_length = 20
}

resource "google_service_networking_connection" "database" {
  network                 = google_compute_network.kiso.id
  service                 = "servicenetworking.googleapis.com"
  reserved_peering_ranges = [google_compute_global_address.database.name]
}

resource "google_sql_database_instance" "kiso" {
  name                = "kiso"
  region              = var.region
  database_version    = "POSTGRES_17"
  deletion_protection = var.deletion_protection

  settings {
    edition                     = "ENTERPRISE"
    tier                        = "db-custom-1-3840"
    availability_type           = "REGIONAL"
    deletion_protection_enabled = var.deletion_protection

    ip_configuration {
      ipv4_enabled    = false
      private_network = google_service_networking_connection.database.network
      ssl_mode        = "ENCRYPTED_ONLY"
    }

    backup_configuration {
      enabled                        = true
      point_in_time_recovery_enabled = true
      transaction_log_retention_days = 7

      backup_retention_settings {
        retained_backups = 30
      }
    }

    database_flags {
      name  = "max_connections"
      value = "200"
    }
  }
}

resource "google_sql_database" "kiso" {
  name            = "kiso"
  instance        = google_sql_database_instance.kiso.name
  deletion_policy = "ABANDON" # it goes with the instance, whose protection then covers it
}

resource "google_sql_user" "kiso" {
  name            = "kiso"
  instance        = google_sql_database_instance.kiso.name
  password        = random_password.this["database-password"].result
  deletion_policy = "ABANDON" # PostgreSQL drops no user who owns tables
}
