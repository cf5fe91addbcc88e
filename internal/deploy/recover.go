package deploy

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// planRecovery plans the import of a deployment's strays. Only an import tells whether an object
// exists, and one that does not fails the plan, so it plans again without those until the rest pass.
func (p *Pipeline) planRecovery(ctx context.Context, o *Outcome, d *draft, held holdings, forget []string) error {
	strays, err := p.unsettled(ctx, o.target.Deployment.ID)
	if err != nil {
		return err
	}
	strays = slices.DeleteFunc(strays, held.has)
	for _, address := range forget {
		if !slices.ContainsFunc(strays, func(stray store.Stray) bool { return stray.Address == address }) {
			return fmt.Errorf("%s is not a stray, so it cannot be forgotten", address)
		}
	}
	predicted, err := p.predictIDs(ctx, strays)
	if err != nil {
		return err
	}
	imports := triage(strays, predicted, held, forget)
	for {
		d.preview.Strays = slices.Clone(strays)
		obstacles, err := p.planImports(ctx, o, d, imports)
		if len(obstacles) == 0 {
			return err
		}
		imports = slices.DeleteFunc(slices.Clone(imports), func(i run.Import) bool { return obstacles[i.Address].fate != "" })
		for i := range strays {
			if found, ok := obstacles[strays[i].Address]; ok && strays[i].Fate == store.FateImport {
				strays[i].Fate, strays[i].Needs, strays[i].Detail = found.fate, found.needs, found.detail
			}
		}
		p.note(o.Name, "planning again, without %d that cannot be imported", len(obstacles))
	}
}

// prediction is the ID that a stray has if it exists, and that ID with secrets masked.
// Without one, settings are what a person can know it by.
type prediction struct{ id, shown, settings string }

// predictIDs works out the strays' import IDs from the plans that it was applying.
func (s *Service) predictIDs(ctx context.Context, strays []store.Stray) (map[store.StrayKey]prediction, error) {
	predicted, read := map[store.StrayKey]prediction{}, map[string]bool{}
	wanted := map[store.StrayKey]bool{}
	for _, stray := range strays {
		wanted[stray.Key()] = true
	}
	for _, stray := range strays {
		if read[stray.Preview] {
			continue
		}
		read[stray.Preview] = true
		p, err := s.store.Preview(ctx, stray.Preview)
		if err != nil {
			return nil, err
		}
		inv, err := s.InventoryOf(p)
		if err != nil {
			return nil, err
		}
		parsed, err := s.PlanOf(p)
		if err != nil {
			return nil, err
		}
		ids := map[string]string{}
		for _, r := range inv.Resources {
			ids[r.Address] = r.ImportID()
		}
		for c := range parsed.All() {
			if key := (store.StrayKey{Preview: p.ID, Address: c.Address}); wanted[key] {
				predicted[key] = prediction{ids[c.Address], parsed.Mask(ids[c.Address]), settingsOf(c)}
			}
		}
	}
	return predicted, nil
}

// settingsOf lists the first few plain values that a change gives a resource.
func settingsOf(c plan.Change) string {
	var lines []string
	for _, a := range c.Diff {
		if strings.HasPrefix(a.After, `"`) && len(lines) < 8 {
			lines = append(lines, a.Name+" = "+a.After)
		}
	}
	return strings.Join(lines, "\n")
}

// restorable are the state-only types whose ID is all that an import needs to bring back their value.
var restorable = []string{"random_id", "random_string", "random_uuid", "terraform_data", "time_static"}

// triage gives each stray the fate that needs no plan, and returns the imports to try, in the order of creation.
func triage(strays []store.Stray, predicted map[store.StrayKey]prediction, held holdings, forget []string) (imports []run.Import) {
	claimed := map[string]string{} // several applies may have left the same address
	for i := range strays {
		stray := &strays[i]
		typ, id, guess := plan.TypeOf(stray.Address), stray.ID, predicted[stray.Key()]
		if !identified(id) {
			id, stray.ID = guess.id, guess.shown
		}
		_, taken := held.ids[stray.Address]
		rival, contested := claimed[stray.Address]
		switch {
		case slices.Contains(forget, stray.Address):
			stray.Fate = store.FateForgotten
		case id != "" && held.objects[[2]string{typ, id}]:
			stray.Fate = store.FateRecorded
		case contested && (id == "" || id == rival):
			stray.Fate = store.FateImport
		case stateOnly.MatchString(typ) && (id == "" || taken || contested || !slices.Contains(restorable, typ)):
			stray.Fate = store.FateStateOnly
		case id == "":
			stray.Fate, stray.Detail = store.FateUnidentified, guess.settings
		case taken || contested:
			stray.Fate = store.FateOccupied
		default:
			stray.Fate, claimed[stray.Address] = store.FateImport, id
			imports = append(imports, run.Import{Address: stray.Address, ID: importID(typ, id, guess.id)})
		}
	}
	return imports
}

var (
	grantType = regexp.MustCompile(`^google_.*_iam_(member|binding)$`)
	grantID   = regexp.MustCompile(`^(.+?)/((?:(?:projects|organizations)/[^/]+/)?roles/[^/]+)/?(.*)$`)
)

// importID turns an object's ID into what its provider imports by. For nearly every type they are the same.
func importID(typ, id, predicted string) string {
	if strings.HasSuffix(predicted, "/"+id) { // a peering's lacks its project
		return predicted
	}
	if parts := grantID.FindStringSubmatch(id); parts != nil && grantType.MatchString(typ) {
		return strings.TrimSpace(strings.Join(parts[1:], " "))
	}
	return id
}
