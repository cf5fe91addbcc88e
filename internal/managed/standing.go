package managed

import (
	"cmp"
	"context"
	"path"
	"slices"
	"time"

	"cloud.google.com/go/config/apiv1/configpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/kiso-iac/kiso/internal/access"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/store"
)

const (
	// New is the status of a deployment that has no revision and no changes planned.
	New deploy.Status = "new"
	// Proposed is that of one whose planned changes are a pull request's.
	Proposed deploy.Status = "proposed"
)

// Standing is where a deployment stands, in a line.
type Standing struct {
	// ID is the pipeline's.
	Name, ID string
	// Stack is its stack's name, or else its own ID. Dir is that stack's folder.
	Stack, Dir string
	// Repository is its location, and below that its repository if it has one.
	Repository, Environment string
	Status                  deploy.Status
	// Revision is the name of its latest, and Updated when it last changed.
	Revision string
	Updated  time.Time
	// Plan is its latest preview that has one, or nil. It holds secrets.
	Plan *store.Preview
	// Drift counts the resources that Plan found changed outside Kiso, unless its apply has dealt with them.
	Drift int
	// Waiting is the run that waits for approval, or nil.
	Waiting *Report
	Lock    *Hold
}

// Hold says who has a deployment's lock.
type Hold struct {
	Who   string
	Since time.Time
	// Run names the revision that holds it for them, if one does.
	Run string
}

// Standings returns those of the deployments that a caller may read.
func (s *Service) Standings(ctx context.Context, c access.Caller) ([]*Standing, error) {
	records, err := s.store.RecordsLike(ctx, "projects/%/deployments")
	if err != nil {
		return nil, err
	}
	plans, err := s.store.LatestPlans(ctx)
	if err != nil {
		return nil, err
	}
	queued, err := s.store.Queued(ctx, "")
	if err != nil {
		return nil, err
	}
	heads := map[string]store.Record{}
	for _, r := range slices.Backward(queued) {
		heads[r.Queue] = r
	}
	var all []*Standing
	for _, r := range records {
		if CheckName(r.Name, "deployments") != nil {
			continue
		}
		d, err := decode[*configpb.Deployment, deploymentDetail](r)
		if err != nil {
			return nil, err
		}
		if c.RoleOn(r.Name) < access.Viewer && (len(d.detail.Bindings) == 0 || s.RoleOn(ctx, c, r.Name) < access.Viewer) {
			continue
		}
		st := standingOf(d, plans[d.detail.ID])
		if head, busy := heads[r.Name]; busy {
			if err := s.noteRun(ctx, st, head); err != nil {
				return nil, err
			}
		}
		all = append(all, st)
	}
	return all, nil
}

// Standing returns a deployment's.
func (s *Service) Standing(ctx context.Context, name string) (*Standing, error) {
	d, err := s.deployment(ctx, name)
	if err != nil {
		return nil, err
	}
	latest, err := store.Optional(s.store.LatestPreview(ctx, d.detail.ID, store.PreviewReady))
	if err != nil {
		return nil, err
	}
	st := standingOf(d, latest)
	queued, err := s.store.Queued(ctx, name)
	if len(queued) > 0 {
		err = s.noteRun(ctx, st, queued[0])
	}
	return st, err
}

func standingOf(d *deployment, latest *store.Preview) *Standing {
	name := d.view.GetName()
	st := &Standing{
		Name: name, ID: d.detail.ID, Stack: path.Base(name), Repository: locationOf(name), Environment: d.view.GetLabels()["environment"],
		Status: New, Revision: d.view.GetLatestRevision(), Updated: cmp.Or(d.view.GetUpdateTime(), d.view.GetCreateTime()).AsTime(), Plan: latest,
	}
	if m := d.detail.Member; m != nil {
		st.Stack, st.Dir, st.Repository, st.Environment = m.Name, m.Path, st.Repository+"/"+m.Repository, m.Environment
	}
	if l := d.detail.Lock; l != nil {
		st.Lock = &Hold{Who: l.Who, Since: l.Since}
	}
	if last := d.detail.Planned; latest != nil && (last == nil || last.Preview != latest.ID || d.view.GetState() != configpb.Deployment_ACTIVE) {
		st.Drift = latest.Summary.Drift
	}
	switch state := d.view.GetState(); {
	case state == configpb.Deployment_FAILED:
		st.Status = deploy.Failed
	case latest != nil && latest.Changes && !latest.Config.Mode.RefreshOnly && latest.Created.After(st.Updated):
		if st.Status = deploy.Planned; latest.PullRequest != "" {
			st.Status = Proposed
		}
	case state == configpb.Deployment_ACTIVE:
		st.Status = deploy.Applied
	}
	return st
}

// noteRun adds the operation at the head of a deployment's queue.
func (s *Service) noteRun(ctx context.Context, st *Standing, head store.Record) error {
	op, err := decode[*Operation, operationDetail](head)
	if err != nil {
		return err
	}
	j, r, err := s.job(ctx, op.detail.Job)
	if status.Code(err) == codes.NotFound || err == nil && r.Ended() {
		return nil // it ended meanwhile
	}
	if err != nil {
		return err
	}
	if st.Status, st.Lock = r.Status, (&Hold{Who: j.Authors[0], Since: r.Preview.Created, Run: r.Name}); r.Status == Awaiting {
		st.Waiting = r
		_, err = s.summarise(ctx, r, j)
	}
	return err
}
