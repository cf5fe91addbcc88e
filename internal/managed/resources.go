package managed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/inventory"
	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// assets are the names by which Cloud Asset Inventory knows resource types.
var assets = map[string]string{
	"google_compute_network":    "compute.googleapis.com/Network",
	"google_compute_subnetwork": "compute.googleapis.com/Subnetwork",
	"google_compute_firewall":   "compute.googleapis.com/Firewall",
	"google_compute_route":      "compute.googleapis.com/Route",
	"google_compute_router":     "compute.googleapis.com/Router",
	"google_compute_address":    "compute.googleapis.com/Address",
	"google_compute_instance":   "compute.googleapis.com/Instance",
	"google_compute_disk":       "compute.googleapis.com/Disk",
	"google_container_cluster":  "container.googleapis.com/Cluster",
	"google_dns_managed_zone":   "dns.googleapis.com/ManagedZone",
	"google_storage_bucket":     "storage.googleapis.com/Bucket",
	"google_service_account":    "iam.googleapis.com/ServiceAccount",
	"google_project":            "cloudresourcemanager.googleapis.com/Project",
}

// plannedIDs returns the IDs that a plan's resources of those types will have, by address.
func (r *runner) plannedIDs(o *deploy.Outcome) map[string]string {
	ids := map[string]string{}
	inv, err := r.s.Deploy.InventoryOf(o.Preview)
	if err != nil {
		inv = &inventory.Inventory{}
	}
	for _, item := range inv.Resources {
		if id := item.ImportID(); id != "" && assets[item.Type] != "" {
			ids[item.Address] = id
		}
	}
	return ids
}

// Resource is an entry of planned-resources.json, and of a revision's resources.
type Resource struct {
	Address string `json:"tfAddress"`
	Type    string `json:"tfType"`
	ID      string `json:"tfId,omitempty"`
	// Assets holds its full name by asset type, where Kiso knows that.
	Assets map[string]AssetName `json:"cai,omitempty"`
	Intent string               `json:"intent"`
	State  string               `json:"state"`
}

// AssetName is a full resource name.
type AssetName struct {
	ID string `json:"id"`
}

// IntentOf returns the API's word for an action.
func IntentOf(action plan.Action) string {
	return cmp.Or(map[plan.Action]string{plan.Create: "CREATE", plan.Update: "UPDATE", plan.Delete: "DELETE", plan.Replace: "RECREATE"}[action], "UNCHANGED")
}

// IDOf returns the last part of the API name of the resource at an address, such as "compute-network-1a2b3c4d".
func IDOf(address string) string {
	return fmt.Sprintf("%s-%.4x", strings.ReplaceAll(strings.TrimPrefix(plan.TypeOf(address), "google_"), "_", "-"), sha256.Sum256([]byte(address)))
}

// resources lists what a plan touches and what the state holds. Without a state, they are only planned.
func (r *runner) resources(o *deploy.Outcome, state *tfstate.State) []Resource {
	intents, ids, mask := map[string]string{}, map[string]string{}, func(text string) string { return text }
	if o.Plan != nil {
		for _, c := range o.Plan.Changes() {
			if c.Action != plan.Lookup && c.Action != plan.Invoke {
				intents[c.Address] = IntentOf(c.Action)
			}
		}
		ids, mask = r.plannedIDs(o), o.Plan.Mask
	}
	var existing map[string]string
	if state != nil {
		existing = state.IDs()
		maps.Copy(ids, existing)
		mask = state.Masker().Mask
	}
	for address := range ids {
		intents[mask(address)] = cmp.Or(intents[mask(address)], "UNCHANGED")
	}
	list := []Resource{}
	for _, address := range slices.Sorted(maps.Keys(intents)) {
		item := Resource{Address: address, Type: plan.TypeOf(address), Intent: intents[address], State: "PLANNED"}
		_, exists := existing[address]
		switch {
		case state == nil:
		case slices.ContainsFunc(faults(o), func(d run.Diagnostic) bool { return d.Address == address }):
			item.State = "FAILED"
		case o.Done(), item.Intent == "UNCHANGED", exists && item.Intent == "CREATE", !exists && item.Intent == "DELETE":
			item.State = "RECONCILED"
		}
		if kind := assets[item.Type]; kind != "" && ids[address] != "" {
			service, _, _ := strings.Cut(kind, "/")
			item.Assets = map[string]AssetName{kind: {"//" + service + "/" + mask(ids[address])}}
		}
		item.ID = mask(existing[address])
		list = append(list, item)
	}
	return list
}

// importConflicts turns the creates that Google refused as duplicates into
// imports, in a copy of the source, and reports whether there is a plan to make again.
func (r *runner) importConflicts(ctx context.Context, o *deploy.Outcome) bool {
	if o.Revision == nil || o.Plan == nil {
		return false
	}
	ids := r.plannedIDs(o)
	var blocks []byte
	for _, d := range faults(o) {
		if httpCode(d) == http.StatusConflict && ids[d.Address] != "" && !slices.Contains(r.Imports, d.Address) {
			r.Imports = append(r.Imports, d.Address)
			block, _ := run.Import{Address: d.Address, ID: ids[d.Address]}.Block() // the address is the engine's own
			blocks = append(blocks, block...)
		}
	}
	if blocks == nil {
		return false
	}
	source, err := r.s.extend(ctx, r.Source, fmt.Sprintf("kiso_import_%d.tf", len(r.Imports)), blocks)
	if err != nil {
		r.s.Log.Error("cannot import existing resources", "run", r.name, "error", err)
		return false
	}
	r.Replaced, r.Source, r.Preview = append(r.Replaced, r.Source), source, ""
	return true
}
