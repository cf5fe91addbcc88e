variable "project" {
  description = "The ID of a project for Kiso alone. Its owners can act as every account that Kiso runs as."
  type        = string
}

variable "region" {
  description = "Where the server and its data are."
  type        = string
  default     = "asia-northeast1"
}

variable "image" {
  description = "Kiso's image in Artifact Registry, which the server and its builds both run."
  type        = string

  validation {
    condition     = can(regex("^[a-z0-9-]+-docker\\.pkg\\.dev/[^/]+/[^/]+/.+$", var.image))
    error_message = "Write REGION-docker.pkg.dev/PROJECT/REPOSITORY/IMAGE:TAG."
  }
}

variable "run_accounts" {
  description = "The existing service accounts that plans and applies may run as. Builds happen in each one's own project."
  type        = set(string)
  default     = []

  validation {
    condition     = alltrue([for email in var.run_accounts : can(regex("^[a-z0-9-]+@[a-z0-9-]+\\.iam\\.gserviceaccount\\.com$", email))])
    error_message = "Write each as NAME@PROJECT.iam.gserviceaccount.com."
  }
}

variable "instances" {
  description = "How many servers run at once."
  type        = number
  default     = 1

  # Each holds up to 16 connections, and a rollout doubles their number.
  validation {
    condition     = contains([1, 2, 3, 4, 5], var.instances)
    error_message = "Give 1 to 5, or also raise max_connections in database.tf."
  }
}

variable "url" {
  description = "The https:// address of your own load balancer for the service, which then takes no requests from the internet but through it."
  type        = string
  default     = null

  validation {
    condition     = var.url == null || can(regex("^https://[^/]+/?$", var.url))
    error_message = "Write https://HOST."
  }
}

variable "extra_args" {
  description = "More flags for `kiso serve`, such as [\"--drift-interval=24h\"]."
  type        = list(string)
  default     = []
}

variable "deletion_protection" {
  description = "Refuse to destroy the database and the service. Apply with false before you do."
  type        = bool
  default     = true
}
