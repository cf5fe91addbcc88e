# States and plans, the key that encrypts them, and the server's two secrets.

resource "google_storage_bucket" "store" {
  name                        = "${var.project}-kiso"
  location                    = var.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  versioning {
    enabled = true
  }

  # What Kiso removes stays as long as a database backup that may name it.
  lifecycle_rule {
    action {
      type = "Delete"
    }
    condition {
      days_since_noncurrent_time = 35
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_storage_bucket_iam_member" "server" {
  for_each = { store = google_storage_bucket.store.name, builds = google_storage_bucket.builds.name }

  bucket = each.value
  role   = "roles/storage.objectUser"
  member = google_service_account.server.member
}

resource "google_kms_key_ring" "kiso" {
  name     = "kiso"
  location = var.region

  depends_on = [google_project_service.this]
}

resource "google_kms_crypto_key" "store" {
  name            = "store"
  key_ring        = google_kms_key_ring.kiso.id
  rotation_period = "7776000s" # 90 days

  # Without it, neither the store nor its backups can be read.
  lifecycle {
    prevent_destroy = true
  }
}

resource "google_kms_crypto_key_iam_member" "server" {
  crypto_key_id = google_kms_crypto_key.store.id
  role          = "roles/cloudkms.cryptoKeyEncrypterDecrypter"
  member        = google_service_account.server.member
}

locals {
  # Each secret, and the variable in which the server gets it.
  secrets = { admin-token = "KISO_ADMIN_TOKEN", database-password = "PGPASSWORD" }
}

resource "random_password" "this" {
  for_each = local.secrets

  length  = 48
  special = false
}

resource "google_secret_manager_secret" "this" {
  for_each = local.secrets

  secret_id = "kiso-${each.key}"

  replication {
    user_managed {
      replicas {
        location = var.region
      }
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_secret_manager_secret_version" "this" {
  for_each = local.secrets

  secret      = google_secret_manager_secret.this[each.key].id
  secret_data = random_password.this[each.key].result

  # The running revision reads the old one until the next has started.
  lifecycle {
    create_before_destroy = true
  }
}

resource "google_secret_manager_secret_iam_member" "server" {
  for_each = local.secrets

  secret_id = google_secret_manager_secret.this[each.key].id
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.server.member
}
