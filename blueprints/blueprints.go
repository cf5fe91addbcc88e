// Package blueprints holds the Terraform that `kiso init` writes.
package blueprints

import "embed"

// Files holds the modules, the landing zone's templates, and the stack that deploys Kiso's server.
//
//go:embed modules landing-zone server/*.tf server/README.md
var Files embed.FS
