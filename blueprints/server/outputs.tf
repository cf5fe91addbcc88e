output "url" {
  description = "KISO_SERVER, and the console's address."
  value       = local.url
}

output "admin_token_command" {
  description = "Prints the first administrator's KISO_TOKEN."
  value       = "gcloud secrets versions access latest --project ${var.project} --secret ${google_secret_manager_secret.this["admin-token"].secret_id}"
}
