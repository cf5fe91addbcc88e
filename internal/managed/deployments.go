package managed

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"cloud.google.com/go/config/apiv1/configpb"
	"go.einride.tech/aip/fieldmask"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/kiso-iac/kiso/internal/access"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// settable are the fields of a deployment that callers give; the others are the server's.
var settable = []string{
	"terraform_blueprint", "labels", "annotations", "artifacts_gcs_bucket", "service_account", "import_existing_resources",
	"worker_pool", "tf_version_constraint", "quota_validation", "provider_config",
}

// copySettable sets those fields of to from from.
func copySettable(to, from *configpb.Deployment) {
	dst, src := to.ProtoReflect(), proto.Clone(from).ProtoReflect()
	for i := range dst.Descriptor().Fields().Len() {
		if field := dst.Descriptor().Fields().Get(i); slices.Contains(settable, string(field.Name())) {
			if dst.Clear(field); src.Has(field) {
				dst.Set(field, src.Get(field))
			}
		}
	}
}

func sameSettable(a, b *configpb.Deployment) bool {
	like := proto.CloneOf(a)
	copySettable(like, b)
	return proto.Equal(like, a)
}

func (s *Service) deploymentJob(ctx context.Context, r Request, name string, spec *configpb.Deployment, settings Settings) (job, error) {
	if spec.GetQuotaValidation() != configpb.QuotaValidation_QUOTA_VALIDATION_UNSPECIFIED {
		return job{}, invalid("quotaValidation is not supported")
	}
	return s.newJob(ctx, r, name, spec, !settings.needsApproval())
}

// CreateDeployment accepts a new deployment and its first revision.
func (s *Service) CreateDeployment(ctx context.Context, r Request, parent, id string, spec *configpb.Deployment) (accepted *Operation, err error) {
	if err := cmp.Or(CheckName(parent), checkID("deploymentId", id)); err != nil {
		return nil, err
	}
	name := parent + "/deployments/" + id
	vacant := func() (*Operation, error) {
		if op, err := s.repeated(ctx, r, name); op != nil || err != nil {
			return op, err
		}
		if _, err := s.deployment(ctx, name); status.Code(err) != codes.NotFound {
			return nil, cmp.Or(err, status.Errorf(codes.AlreadyExists, "Resource '%s' already exists", name))
		}
		return nil, nil
	}
	if op, err := vacant(); op != nil || err != nil {
		return op, err
	}
	project, err := s.ProjectSettings(ctx, name)
	if err != nil {
		return nil, err
	}
	j, err := s.deploymentJob(ctx, r, name, spec, project.Defaults)
	if err != nil {
		return nil, err
	}
	if j.Source, err = s.fetch(ctx, name, j.Planner, spec.GetTerraformBlueprint()); err != nil {
		return nil, err
	}
	kept := false
	defer s.discardUnless(&kept, j.Source)
	ctx, unlock, err := s.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if op, err := vacant(); op != nil || err != nil {
		return op, err
	}
	d := &deployment{view: &configpb.Deployment{Name: name, CreateTime: timestamppb.Now(), LockState: configpb.Deployment_UNLOCKED}}
	copySettable(d.view, spec)
	root, err := s.artifactsRoot(name, spec.GetArtifactsGcsBucket())
	if err != nil {
		return nil, err
	}
	d.view.ArtifactsGcsBucket, d.detail.Settings = &root, project.Defaults
	if d.detail.ID, err = s.Deploy.NewHosted(ctx, name); err != nil {
		return nil, err
	}
	accepted, err = s.addRevision(ctx, r, d, j, configpb.Revision_CREATE)
	kept = !refused(err)
	return accepted, err
}

// addRevision queues a job as a deployment's next revision. The caller holds the lock.
func (s *Service) addRevision(ctx context.Context, r Request, d *deployment, j job, action configpb.Revision_Action) (*Operation, error) {
	name, now := d.view.GetName(), timestamppb.Now()
	op := newOperation(name, strings.ToLower(action.String()))
	rev := &revision{view: &configpb.Revision{
		Name: fmt.Sprintf("%s/revisions/r-%d", name, d.detail.Revisions), CreateTime: now, UpdateTime: now, Action: action, State: configpb.Revision_APPLYING,
		Blueprint:      &configpb.Revision_TerraformBlueprint{TerraformBlueprint: d.view.GetTerraformBlueprint()},
		ServiceAccount: d.view.GetServiceAccount(), ImportExistingResources: d.view.GetImportExistingResources(), TfVersionConstraint: j.Version, WorkerPool: j.Pool,
	}}
	j.Deployment, j.Operation, j.Approval = d.detail.ID, op.view.GetName(), nil
	j.Proposed = s.RoleOn(ctx, r.Caller, name) < access.Approver
	j.Artifacts = d.view.GetArtifactsGcsBucket() + "/" + path.Base(name) + "/" + path.Base(rev.view.GetName())
	rev.detail, rev.view.Logs = j, j.Artifacts+"/logs"
	op.queue, op.detail.Job = name, rev.view.GetName()
	d.detail.Revisions++
	d.detail.Latest = j.Source
	d.view.UpdateTime, d.view.LatestRevision, d.view.StateDetail = now, rev.view.GetName(), ""
	d.view.State = stateDuring[action]
	return s.accept(ctx, r, op, nil, d, rev)
}

var stateDuring = map[configpb.Revision_Action]configpb.Deployment_State{
	configpb.Revision_CREATE: configpb.Deployment_CREATING, configpb.Revision_UPDATE: configpb.Deployment_UPDATING, configpb.Revision_DELETE: configpb.Deployment_DELETING,
}

// changeable returns a deployment that can take another operation, or the operation of a request that is being repeated.
func (s *Service) changeable(ctx context.Context, r Request, name string) (*deployment, *Operation, error) {
	if op, err := s.repeated(ctx, r, name); op != nil || err != nil {
		return nil, op, err
	}
	d, err := s.deployment(ctx, name)
	switch {
	case err != nil:
		return nil, nil, err
	case d.detail.Lock != nil:
		return nil, nil, unmet("the deployment is locked by %s; unlock it first", d.detail.Lock.Who)
	case d.view.GetState() == configpb.Deployment_DELETING:
		return nil, nil, unmet("the deployment is being deleted")
	}
	return d, nil, nil
}

// merge returns a deployment with an update made to it, and what that changes.
func merge(old, update *configpb.Deployment, mask *fieldmaskpb.FieldMask) (merged *configpb.Deployment, runs, refetch bool, err error) {
	merged, paths := proto.CloneOf(old), mask.GetPaths()
	if len(paths) == 0 || fieldmask.IsFullReplacement(mask) {
		// gcloud leaves out what its flags do not mention.
		copySettable(merged, update)
		merged.TfVersionConstraint = cmp.Or(merged.TfVersionConstraint, old.TfVersionConstraint)
		merged.ServiceAccount = cmp.Or(merged.ServiceAccount, old.ServiceAccount)
		runs, refetch = true, hasSource(update.GetTerraformBlueprint())
	} else {
		if err := fieldmask.Validate(mask, update); err != nil {
			return nil, false, false, invalid("updateMask: %v", err)
		}
		for _, path := range paths {
			top, below, _ := strings.Cut(path, ".")
			if !slices.Contains(settable, top) {
				return nil, false, false, invalid("updateMask: %s cannot be set", path)
			}
			runs = runs || top != "labels" && top != "annotations"
			refetch = refetch || top == "terraform_blueprint" && !strings.HasSuffix(below, "_values")
		}
		fieldmask.Update(mask, merged, update)
	}
	if bucket := strings.TrimSuffix(merged.GetArtifactsGcsBucket(), "/"); bucket != "" && bucket != old.GetArtifactsGcsBucket() {
		return nil, false, false, invalid("artifactsGcsBucket cannot change from %s", old.GetArtifactsGcsBucket())
	}
	if merged.ArtifactsGcsBucket = old.ArtifactsGcsBucket; !refetch {
		blueprint := cmp.Or(merged.GetTerraformBlueprint(), &configpb.TerraformBlueprint{})
		blueprint.Source = old.GetTerraformBlueprint().GetSource()
		merged.Blueprint = &configpb.Deployment_TerraformBlueprint{TerraformBlueprint: blueprint}
	}
	return merged, runs, refetch, nil
}

// UpdateDeployment accepts a change. One of labels and annotations alone makes no revision.
func (s *Service) UpdateDeployment(ctx context.Context, r Request, update *configpb.Deployment, mask *fieldmaskpb.FieldMask) (*Operation, error) {
	name := update.GetName()
	d, op, err := s.changeable(ctx, r, name)
	if d == nil {
		return op, err
	}
	merged, runs, refetch, err := merge(d.view, update, mask)
	if err != nil {
		return nil, err
	}
	if runs && d.detail.Member != nil {
		return nil, errMember
	}
	j, err := s.deploymentJob(ctx, r, name, merged, d.detail.Settings)
	if err != nil {
		return nil, err
	}
	kept := !refetch
	if j.Source = d.detail.Latest; refetch {
		if j.Source, err = s.fetch(ctx, name, j.Planner, merged.GetTerraformBlueprint()); err != nil {
			return nil, err
		}
	}
	defer s.discardUnless(&kept, j.Source)
	ctx, unlock, err := s.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	before := d.detail
	if d, op, err = s.changeable(ctx, r, name); d == nil {
		return op, err
	}
	// The job was made from the deployment as it was, and must not undo what came since.
	again, _, _, err := merge(d.view, update, mask)
	if err != nil || d.detail.ID != before.ID || !refetch && d.detail.Latest != before.Latest || !sameSettable(again, merged) {
		return nil, status.Error(codes.Aborted, "another request changed the deployment meanwhile; try again")
	}
	if !runs {
		d.view.Labels, d.view.Annotations, d.view.UpdateTime = merged.GetLabels(), merged.GetAnnotations(), timestamppb.Now()
		op := newOperation(name, "update")
		finish(op, d.view, nil)
		return s.accept(ctx, r, op, nil, d)
	}
	copySettable(d.view, merged)
	op, err = s.addRevision(ctx, r, d, j, configpb.Revision_UPDATE)
	kept = kept || !refused(err)
	return op, err
}

// DeleteDeployment destroys a deployment's resources and then forgets it, or with abandon only forgets it.
func (s *Service) DeleteDeployment(ctx context.Context, r Request, name string, force, abandon bool) (*Operation, error) {
	var forgotten []job
	defer func() { s.removeFiles(forgotten) }()
	ctx, unlock, err := s.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	d, repeat, err := s.changeable(ctx, r, name)
	if d == nil {
		return repeat, err
	}
	if !force {
		return nil, unmet("the deployment has revisions; set force to delete them with it")
	}
	if err := s.checkIdle(ctx, name); err != nil {
		return nil, err
	}
	if err := s.Deploy.CheckRecorded(ctx, d.detail.ID); err != nil {
		return nil, refusal(err)
	}
	state, err := s.Deploy.HostedState(ctx, d.detail.ID, 0)
	if err != nil {
		return nil, err
	}
	// An encrypted state does not say what it holds.
	if abandon || state.Count() == 0 && !state.Encrypted {
		op := newOperation(name, "delete")
		forgotten, err = s.forget(ctx, d, op, func() error { _, err := s.accept(ctx, r, op, []string{name}); return err })
		return op.view, err
	}
	if d.detail.Planned == nil {
		return nil, unmet("no configuration of this deployment was ever planned, so Kiso cannot destroy its resources; apply one, or set deletePolicy to ABANDON")
	}
	last := *d.detail.Planned
	j := job{ID: store.NewID("j"), Source: last.Source, Work: last.Work, Pool: d.view.GetWorkerPool(), Authors: []string{r.Subject}, Server: r.Server}
	if j.Account, j.Planner, _, err = s.accounts(ctx, r.Caller, name, last.Account); err != nil {
		return nil, err
	}
	j.Mode, j.Adopt = run.Mode{Destroy: true}, nil
	return s.addRevision(ctx, r, d, j, configpb.Revision_DELETE)
}

func (s *Service) checkIdle(ctx context.Context, name string) error {
	queued, err := s.queuedRevisions(ctx, name)
	if len(queued) > 0 {
		return status.Errorf(codes.Aborted, "%s is still under way on this deployment; wait for it, or cancel it", queued[0].view.GetName())
	}
	return err
}

// forget finishes a deployment's delete operation, has commit remove its records,
// and returns the jobs whose files are left. Its state versions stay in the store.
func (s *Service) forget(ctx context.Context, d *deployment, op *operation, commit func() error) ([]job, error) {
	var jobs []job
	if err := each(s.revisionsOf(ctx, d), func(rev *revision) error { jobs = append(jobs, rev.detail); return nil }); err != nil {
		return nil, err
	}
	d.view.State = configpb.Deployment_DELETED
	finish(op, d.view, nil)
	if err := commit(); err != nil {
		return nil, err
	}
	return jobs, nil
}
