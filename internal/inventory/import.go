package inventory

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/kiso-iac/kiso/internal/maybe"
)

// importIDs are what Google's provider imports by, for the types that identifiers lacks.
var importIDs = map[string]string{
	"google_compute_address":        "projects/{project}/regions/{region}/addresses/{name}",
	"google_compute_disk":           "projects/{project}/zones/{zone}/disks/{name}",
	"google_compute_firewall":       "projects/{project}/global/firewalls/{name}",
	"google_compute_global_address": "projects/{project}/global/addresses/{name}",
	"google_compute_instance":       "projects/{project}/zones/{zone}/instances/{name}",
	"google_compute_route":          "projects/{project}/global/routes/{name}",
	"google_compute_router_nat":     "{project}/{region}/{router}/{name}",
	"google_dns_record_set":         "projects/{project}/managedZones/{managed_zone}/rrsets/{name}/{type}",
	"google_project_service":        "{project}/{service}",
}

var (
	placeholder = regexp.MustCompile(`\{\w+\}`)
	networkLink = regexp.MustCompile(`projects/([^/]+)/global/networks/`)
)

// ImportID returns the ID by which the resource can be imported once it exists, or "" if the plan does not tell.
func (r *Resource) ImportID() string {
	after, pattern := r.After(), cmp.Or(importIDs[r.Type], identifiers[r.Type])
	switch r.Type {
	case "google_compute_network_peering":
		if link := networkLink.FindStringSubmatch(known(after.Get("network").Text())); link != nil {
			pattern = link[1] + "/{network}/{name}"
		}
	case "google_container_node_pool":
		pattern = "projects/{project}/locations/{location}/clusters/{cluster}/nodePools/{name}"
		if strings.HasPrefix(string(after.Get("cluster").Text()), "projects/") {
			return known(after.Get("cluster").Text() + "/nodePools/" + cmp.Or(after.Get("name").Text(), maybe.Anything))
		}
	}
	if r.Data {
		return ""
	}
	return known(maybe.Text(placeholder.ReplaceAllStringFunc(pattern, func(name string) string {
		text := cmp.Or(after.Get(strings.Trim(name, "{}")).Text(), maybe.Anything)
		if !text.Known() {
			return string(text)
		}
		return path.Base(string(text)) // a project, region or parent may be given by its link
	})))
}

func known(id maybe.Text) string {
	if !id.Known() {
		return ""
	}
	return string(id)
}
