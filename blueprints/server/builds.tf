# What lets the server start a build as each run account, and the build return
# its results. An account's rights over your infrastructure are not set here.

locals {
  project_of = { for email in var.run_accounts : email => regex("@([^.]+)", email)[0] }
  repository = regex("^(?P<location>[^/]+)-docker\\.pkg\\.dev/(?P<project>[^/]+)/(?P<name>[^/]+)/", var.image)
}

resource "google_storage_bucket" "builds" {
  name                        = "${var.project}-kiso-builds"
  location                    = var.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  # Each run leaves two small objects, which must outlast any outage.
  lifecycle_rule {
    action {
      type = "Delete"
    }
    condition {
      age = 90
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_project_iam_member" "start_builds" {
  for_each = toset(values(local.project_of))

  project = each.key
  role    = "roles/cloudbuild.builds.editor"
  member  = google_service_account.server.member
}

resource "google_service_account_iam_member" "act_as" {
  for_each = local.project_of

  service_account_id = "projects/${each.value}/serviceAccounts/${each.key}"
  role               = "roles/iam.serviceAccountUser"
  member             = google_service_account.server.member
}

# An account can read and add objects in its own folder, and change none.
resource "google_storage_managed_folder" "account" {
  for_each = var.run_accounts

  bucket        = google_storage_bucket.builds.name
  name          = "accounts/${each.key}/"
  force_destroy = true # the objects stay
}

resource "google_storage_managed_folder_iam_member" "account" {
  for_each = {
    for pair in setproduct(var.run_accounts, ["objectCreator", "objectViewer"]) : join(" ", pair) => { email = pair[0], role = pair[1] }
  }

  bucket         = google_storage_bucket.builds.name
  managed_folder = google_storage_managed_folder.account[each.value.email].name
  role           = "roles/storage.${each.value.role}"
  member         = "serviceAccount:${each.value.email}"
}

resource "google_project_iam_member" "write_logs" {
  for_each = local.project_of

  project = each.value
  role    = "roles/logging.logWriter"
  member  = "serviceAccount:${each.key}"
}

resource "google_artifact_registry_repository_iam_member" "pull" {
  for_each = var.run_accounts

  project    = local.repository.project
  location   = local.repository.location
  repository = local.repository.name
  role       = "roles/artifactregistry.reader"
  member     = "serviceAccount:${each.key}"
}
