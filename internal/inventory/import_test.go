package inventory_test

import (
	"encoding/json"
	"testing"

	"github.com/kiso-iac/kiso/internal/inventory"
	"github.com/kiso-iac/kiso/internal/maybe"
)

func TestImportID(t *testing.T) {
	const pool = "projects/p/locations/l/clusters/c/nodePools/n"
	for _, c := range []struct {
		typ   string
		after map[string]maybe.Text
		want  string
	}{
		{"google_container_node_pool", map[string]maybe.Text{"cluster": "c", "project": "p", "location": "l", "name": "n"}, pool},
		{"google_container_node_pool", map[string]maybe.Text{"cluster": "projects/p/locations/l/clusters/c", "name": "n"}, pool},
		{"google_compute_router_nat", map[string]maybe.Text{"router": "projects/p/regions/r/routers/x", "project": "p", "region": "r", "name": "n"}, "p/r/x/n"},
		{"google_compute_network", map[string]maybe.Text{"project": "p", "name": "n-" + maybe.Symbol("s", "random_id.a/b.hex")}, ""},
		{"google_compute_network", map[string]maybe.Text{"name": "n"}, ""},
		{"google_compute_network_peering", map[string]maybe.Text{"network": "https://www.googleapis.com/compute/v1/projects/p/global/networks/a", "name": "n"}, "p/a/n"},
		{"google_folder", map[string]maybe.Text{"display_name": "n"}, ""},
	} {
		after, _ := json.Marshal(c.after)
		if got := (&inventory.Resource{Type: c.typ, New: after}).ImportID(); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.typ, after, got, c.want)
		}
	}
}
