package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiso-iac/kiso/internal/inventory"
	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// Adoption asks for a preview that only puts existing objects into state: those
// that Imports names, or without any the deployment's strays.
type Adoption struct {
	Imports []run.Import `json:"imports,omitempty"`
	// Forget has the addresses of strays that the user has dealt with.
	Forget []string `json:"forget,omitempty"`
}

// Check returns the adoption with its addresses as the engine prints them, or says what is wrong with it.
func (a Adoption) Check() (checked Adoption, err error) {
	seen := map[string]bool{}
	for _, i := range a.Imports {
		switch i.Address, err = run.ParseAddress(i.Address); {
		case err != nil:
			return a, err
		case !managedBlock(plan.BlockAddress(i.Address)):
			return a, fmt.Errorf("%s is not a resource; only those can be imported, and not modules or data sources", i.Address)
		case strings.TrimSpace(i.ID) == "":
			return a, fmt.Errorf("the ID for %s is empty", i.Address)
		case seen[i.Address]:
			return a, fmt.Errorf("%s is named twice, but an address takes one object", i.Address)
		}
		seen[i.Address], checked.Imports = true, append(checked.Imports, i)
	}
	for _, address := range a.Forget {
		if address, err = run.ParseAddress(address); err != nil {
			return a, err
		}
		checked.Forget = append(checked.Forget, address)
	}
	return checked, nil
}

// managedBlock reports whether an address without keys is a type and a name, after any modules.
func managedBlock(address string) bool {
	parts := strings.Split(address, ".")
	for len(parts) >= 2 && parts[0] == "module" {
		parts = parts[2:]
	}
	return len(parts) == 2 && parts[0] != "data"
}

// Adopt plans an adoption, and applies that once reviewed. Imports go by the stack's present
// files, and strays by the source and inputs of its last revision, as the apply that left them did.
func (p *Pipeline) Adopt(ctx context.Context, t *Target, a Adoption, review Review) (*Outcome, error) {
	o := &Outcome{Name: t.Name, stack: t.Stack, target: t}
	o.Finish(p.planAdoption(ctx, o, a))
	return o, p.reviewAndApply(ctx, o, review)
}

func (p *Pipeline) planAdoption(ctx context.Context, o *Outcome, a Adoption) error {
	a, err := a.Check()
	if err != nil {
		return err
	}
	state, err := p.State(ctx, o.target)
	if err != nil {
		return err
	}
	d, err := p.draftAdoption(ctx, o.target, a)
	if _, waiting := errors.AsType[*waitingError](err); waiting {
		return errors.New(err.Error()) // nothing that this command does will end the wait
	} else if err != nil {
		return err
	}
	if d.forApply = true; len(a.Imports) == 0 {
		return p.planRecovery(ctx, o, d, holdingsOf(state), a.Forget)
	}
	held := holdingsOf(state)
	for _, i := range a.Imports {
		if _, taken := held.ids[i.Address]; taken {
			return &run.Diagnostic{Summary: i.Address + " is already in state", Next: fmt.Sprintf("To import another object there, first run `%s`.", run.Hint(p.cfg.Sandbox, "state rm PATH ADDRESS"))}
		}
	}
	obstacles, err := p.planImports(ctx, o, d, a.Imports)
	var errs run.Errors
	for _, i := range a.Imports {
		if found, ok := obstacles[i.Address]; ok {
			errs = append(errs, p.explainObstacle(i.Address, found))
		}
	}
	if errs != nil {
		*o = Outcome{Name: o.Name, stack: o.stack, target: o.target}
		return errs
	}
	return err
}

func (p *Pipeline) draftAdoption(ctx context.Context, t *Target, a Adoption) (*draft, error) {
	last, err := p.lastApplied(ctx, t.Deployment)
	switch {
	case err != nil:
		return nil, err
	case p.hosted != nil, t.Stack != nil && (len(a.Imports) > 0 || last == nil): // a server has put that source in place
		return p.draftPlan(ctx, t, nil, "")
	case last == nil:
		return nil, errNoSource
	}
	for _, layer := range p.opts.Vars {
		if !slices.Contains(last.Config.Inputs.Ephemeral, layer.Name) {
			return nil, fmt.Errorf("the last revision's inputs are used again, so only an ephemeral variable can be set; %s is not one", cmp.Or(layer.Name, layer.File))
		}
	}
	d, err := p.draftPreview(ctx, t, last)
	if err != nil {
		return nil, err
	}
	return d, p.resolveRemoteStates(ctx, d, nil)
}

// obstacle is why an import cannot be made.
type obstacle struct {
	fate   store.Fate
	needs  []string
	detail string
}

func (p *Pipeline) explainObstacle(address string, found obstacle) run.Diagnostic {
	switch found.fate {
	case store.FateAbsent:
		return run.Diagnostic{Summary: "Nothing with that ID exists to import as " + address, Next: "Check the ID, and its project and region. The provider's page for the type gives its form."}
	case store.FateWaiting:
		return run.Diagnostic{
			Summary: fmt.Sprintf("Importing %s would also apply the changes to %s", address, strings.Join(found.needs, ", ")),
			Next:    fmt.Sprintf("Import those too if they exist. Otherwise apply them first, with `%s`.", run.Hint(p.cfg.Sandbox, "apply PATH --target ADDRESS")),
		}
	default:
		return run.Diagnostic{Summary: address + " cannot be imported", Detail: found.detail}
	}
}

// planImports plans a draft that only imports. The preview is not fit to apply if there
// are obstacles, which are by address. There may be more behind them.
func (p *Pipeline) planImports(ctx context.Context, o *Outcome, d *draft, imports []run.Import) (map[string]obstacle, error) {
	*o = Outcome{Name: o.Name, stack: o.stack, target: o.target}
	d.preview.Config.Mode = run.ImportOnly(imports)
	err := p.planDraft(ctx, o, d)
	if errors.Is(err, errOtherEngine) {
		if d, err = p.draftPlan(ctx, o.target, nil, otherKind(o.Preview.Config.Engine.Kind)); err != nil {
			return nil, err
		}
		d.forApply = true
		return p.planImports(ctx, o, d, imports)
	}
	if err != nil {
		return refusals(err, imports), err
	}
	return p.surprises(o, imports)
}

// refusals returns the imports that a plan failed on.
func refusals(err error, imports []run.Import) map[string]obstacle {
	found := map[string]obstacle{}
	for _, d := range run.Diagnose(err) {
		switch i := slices.IndexFunc(imports, func(i run.Import) bool { return i.Address == d.Address }); {
		case i < 0:
		case d.Summary == "Cannot import non-existent remote object", imports[i].NotFound(d.Error()):
			found[d.Address] = obstacle{fate: store.FateAbsent}
		default: // whether the object exists is still open
			found[d.Address] = obstacle{fate: store.FateRefused, detail: strings.TrimSpace(found[d.Address].detail + "\n" + d.Error())}
		}
	}
	return found
}

// surprises returns the imports that make an outcome's plan change something real. The engine
// plans all that a target depends on, and so would create what is not in state.
func (p *Pipeline) surprises(o *Outcome, imports []run.Import) (map[string]obstacle, error) {
	found, imported := map[string]obstacle{}, map[string]bool{}
	var others []string
	for c := range o.Plan.All() {
		switch imported[c.Address] = c.ImportID != ""; {
		case c.Action == plan.Import, c.Action == plan.Move, c.Action == plan.Lookup:
		case c.Action == plan.Update && c.ImportID != "": // the provider insists, and the review shows it
		default:
			others = append(others, c.Address)
		}
	}
	inv, err := p.InventoryOf(o.Preview)
	if err != nil {
		return nil, err
	}
	order := inv.Order()
	block := func(address string) *inventory.Resource {
		return &inventory.Resource{Block: plan.BlockAddress(address)}
	}
	for _, i := range imports {
		shown := o.Plan.Mask(i.Address)
		needs := slices.DeleteFunc(slices.Clone(others), func(other string) bool { return order != nil && !order.Waits(block(i.Address), block(other)) })
		switch {
		case !imported[shown]:
			found[i.Address] = obstacle{fate: store.FateRefused, detail: "The configuration has no such instance, or the state already has one."}
		case slices.Contains(others, shown):
			found[i.Address] = obstacle{fate: store.FateRefused, detail: "The engine would replace it at once. Write an import block for it, and review that plan."}
		case len(needs) > 0:
			found[i.Address] = obstacle{fate: store.FateWaiting, needs: needs}
		}
	}
	if len(found) == 0 && len(others) > 0 {
		return nil, fmt.Errorf("the plan would do more than import: it changes %s; apply that first, with --target", strings.Join(others, ", "))
	}
	return found, nil
}
