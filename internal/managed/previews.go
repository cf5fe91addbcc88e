package managed

import (
	"cmp"
	"context"
	"path"

	"cloud.google.com/go/config/apiv1/configpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

// inherit fills in what a preview leaves to its deployment.
func inherit(p *configpb.Preview, d *configpb.Deployment) {
	p.ServiceAccount = cmp.Or(p.GetServiceAccount(), d.GetServiceAccount())
	p.TfVersionConstraint, p.ArtifactsGcsBucket = cmp.Or(p.TfVersionConstraint, d.TfVersionConstraint), cmp.Or(p.ArtifactsGcsBucket, d.ArtifactsGcsBucket)
	p.WorkerPool = cmp.Or(p.WorkerPool, d.WorkerPool)
	if hasSource(p.GetTerraformBlueprint()) {
		return
	}
	blueprint := cmp.Or(proto.CloneOf(d.GetTerraformBlueprint()), &configpb.TerraformBlueprint{})
	if own := p.GetTerraformBlueprint(); len(own.GetInputValues())+len(own.GetExternalValues()) > 0 {
		blueprint.InputValues, blueprint.ExternalValues = own.GetInputValues(), own.GetExternalValues()
	}
	p.Blueprint = &configpb.Preview_TerraformBlueprint{TerraformBlueprint: blueprint}
}

// CreatePreview accepts a preview, of a deployment or of a new one. Without an ID it gets one.
func (s *Service) CreatePreview(ctx context.Context, r Request, parent, id string, spec *configpb.Preview) (*Operation, error) {
	return s.createPreview(ctx, r, parent, id, cmp.Or(spec, &configpb.Preview{}), func(j *job, d *deployment) (err error) {
		switch own := spec.GetTerraformBlueprint(); {
		case d != nil && d.detail.Member != nil && (hasSource(own) || len(own.GetInputValues()) > 0 || d.detail.Planned == nil):
			return errMember
		case d != nil && d.detail.Member != nil:
			return s.repeat(j, *d.detail.Planned)
		case d != nil && !hasSource(own):
			j.Source, err = s.duplicate(d.detail.Latest)
		default:
			j.Source, err = s.fetch(ctx, parent, j.Planner, own)
		}
		return err
	})
}

// PlanDestroy makes a preview that destroys a deployment's resources, and returns its name.
func (s *Service) PlanDestroy(ctx context.Context, r Request, name string) (string, error) {
	id := store.NewID("p")
	_, err := s.CreatePreview(ctx, r, locationOf(name), id, &configpb.Preview{Deployment: name, PreviewMode: configpb.Preview_DELETE})
	return locationOf(name) + "/previews/" + id, err
}

// repeat gives a job the files and inputs of an earlier one.
func (s *Service) repeat(j *job, earlier job) (err error) {
	j.Member, j.Vars, j.Env = earlier.Member, earlier.Vars, earlier.Env
	j.Source, err = s.duplicate(earlier.Source)
	return err
}

// Rollback makes a preview of an old revision's source and inputs, and returns its name.
func (s *Service) Rollback(ctx context.Context, r Request, name string, skipChecks []string) (string, error) {
	old, err := s.revision(ctx, name)
	if err != nil {
		return "", err
	}
	if old.detail.Mode.Destroy {
		return "", unmet("%s destroyed everything; roll back to an earlier revision", path.Base(name))
	}
	id := store.NewID("p")
	spec := &configpb.Preview{Deployment: prefix(name, 3), Blueprint: &configpb.Preview_TerraformBlueprint{TerraformBlueprint: old.view.GetTerraformBlueprint()}}
	_, err = s.createPreview(ctx, r, locationOf(name), id, spec, func(j *job, _ *deployment) error {
		j.RollbackOf, j.ForApply, j.SkipChecks = path.Base(name), true, skipChecks
		return s.repeat(j, old.detail)
	})
	return locationOf(name) + "/previews/" + id, err
}

// createPreview leaves the job's source, and whatever else is particular, to fill.
func (s *Service) createPreview(ctx context.Context, r Request, parent, id string, spec *configpb.Preview, fill func(*job, *deployment) error) (accepted *Operation, err error) {
	id = cmp.Or(id, store.NewID("p"))
	if err := cmp.Or(CheckName(parent), checkID("previewId", id)); err != nil {
		return nil, err
	}
	name := parent + "/previews/" + id
	p := &preview{view: &configpb.Preview{
		Name: name, CreateTime: timestamppb.Now(), State: configpb.Preview_CREATING, Blueprint: spec.GetBlueprint(), Deployment: spec.GetDeployment(),
		PreviewMode: cmp.Or(spec.GetPreviewMode(), configpb.Preview_DEFAULT), Labels: spec.GetLabels(), Annotations: spec.GetAnnotations(),
		ServiceAccount: spec.GetServiceAccount(), ProviderConfig: spec.GetProviderConfig(),
		ArtifactsGcsBucket: spec.ArtifactsGcsBucket, WorkerPool: spec.WorkerPool, TfVersionConstraint: spec.TfVersionConstraint,
	}}
	if op, err := s.repeated(ctx, r, name); op != nil || err != nil {
		return op, err
	}
	owner, folder := parent, "new-previews/"+id
	var d *deployment
	if spec.GetDeployment() != "" {
		// Otherwise a role on one project would read another's state.
		if owner = spec.GetDeployment(); locationOf(owner) != parent {
			return nil, invalid("deployment must be the name of one in %s, not %q", parent, owner)
		}
		if d, err = s.deployment(ctx, owner); err != nil {
			return nil, err
		}
		inherit(p.view, d.view)
		folder = path.Base(owner) + "/previews/" + id
	} else if p.view.GetPreviewMode() == configpb.Preview_DELETE {
		return nil, invalid("previewMode DELETE needs a deployment")
	}
	j, err := s.newJob(ctx, r, owner, p.view, false)
	if err != nil {
		return nil, err
	}
	j.Mode.Destroy = p.view.GetPreviewMode() == configpb.Preview_DELETE
	if err := fill(&j, d); err != nil {
		return nil, err
	}
	kept := false
	defer s.discardUnless(&kept, j.Source)

	ctx, unlock, err := s.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if op, err := s.repeated(ctx, r, name); op != nil || err != nil {
		return op, err
	}
	if _, err := s.preview(ctx, name); status.Code(err) != codes.NotFound {
		return nil, cmp.Or(err, status.Errorf(codes.AlreadyExists, "Resource '%s' already exists", name))
	}
	root, err := s.artifactsRoot(name, p.view.GetArtifactsGcsBucket())
	if err != nil {
		return nil, err
	}
	op := newOperation(name, "create")
	if op.queue, op.detail.Job = name, name; d != nil {
		op.queue, j.Deployment, p.owner = owner, d.detail.ID, d.detail.ID
	} else if j.Deployment, err = s.Deploy.NewHosted(ctx, name); err != nil {
		return nil, err
	}
	j.Artifacts, j.Operation = root+"/"+folder, op.view.GetName()
	p.detail, p.view.ArtifactsGcsBucket, p.view.Logs = j, &root, j.Artifacts+"/logs"
	accepted, err = s.accept(ctx, r, op, nil, p)
	kept = !refused(err)
	return accepted, err
}

func (s *Service) runPreview(ctx context.Context, name string, detach <-chan struct{}) error {
	keep := context.WithoutCancel(ctx)
	p, err := s.preview(keep, name)
	if err != nil {
		return err
	}
	r, err := s.newRunner(keep, name, p.detail, detach)
	if err != nil {
		return err
	}
	defer r.close()
	if owner := p.view.GetDeployment(); owner != "" {
		settings, _ := s.Settings(keep, owner) // one that is gone has none
		r.openNetwork = settings.OpenNetwork
	}
	o, err := r.plan(ctx, r.ForApply)
	if err != nil {
		return err
	}
	artifacts, err := r.publish(keep, o, "preview_results", nil)
	if err != nil {
		return err
	}

	keep, unlock, err := s.lock(keep, name)
	if err != nil {
		return err
	}
	defer unlock()
	op, err := s.operation(keep, p.detail.Operation)
	if err != nil {
		return err
	}
	p.view.State, p.view.PreviewArtifacts = configpb.Preview_SUCCEEDED, &configpb.PreviewArtifacts{Artifacts: artifacts}
	p.view.Build = r.buildID()
	step, failure := configpb.PreviewOperationMetadata_SUCCEEDED, error(nil)
	// A plan with error findings is still a plan; they stop its apply.
	if p.detail = r.job; o.Plan == nil || o.Status == deploy.Failed {
		failure = r.failure(ctx, o)
		p.view.State, p.view.ErrorCode, p.view.ErrorStatus = configpb.Preview_FAILED, configpb.Preview_PREVIEW_BUILD_RUN_FAILED, status.Convert(failure).Proto()
		p.view.TfErrors, p.view.ErrorLogs, step = tfErrors(o), artifacts+"/"+errorsFile, configpb.PreviewOperationMetadata_FAILED
	} else {
		p.detail.Preview, p.view.TfVersion = o.Preview.ID, o.Preview.Config.Engine.Version
		// The state may have been replaced while this was planned.
		latest, err := store.Optional(s.store.LatestState(keep, r.Deployment))
		if err != nil {
			return err
		}
		if latest != nil && o.Preview.Config.Backend.Kind == run.BackendHosted && latest.Hash != o.Preview.StateHash {
			p.view.State = configpb.Preview_STALE
		}
	}
	describe(op, func(m *configpb.OperationMetadata) {
		m.ResourceMetadata = &configpb.OperationMetadata_PreviewMetadata{PreviewMetadata: &configpb.PreviewOperationMetadata{Step: step, Logs: p.view.GetLogs(), Build: p.view.GetBuild(), PreviewArtifacts: p.view.GetPreviewArtifacts()}}
	})
	finish(op, p.view, failure)
	s.count(failure)
	return s.write(keep, nil, p, op)
}

// DeletePreview forgets a preview that is not being made.
func (s *Service) DeletePreview(ctx context.Context, r Request, name string) (*Operation, error) {
	var forgotten []job
	defer func() { s.removeFiles(forgotten) }()
	ctx, unlock, err := s.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if op, err := s.repeated(ctx, r, name); op != nil || err != nil {
		return op, err
	}
	p, err := s.preview(ctx, name)
	if err != nil {
		return nil, err
	}
	if p.view.GetState() == configpb.Preview_CREATING {
		return nil, status.Errorf(codes.Aborted, "%s is still making this preview; wait for it, or cancel it", p.detail.Operation)
	}
	op := newOperation(name, "delete")
	p.view.State = configpb.Preview_DELETED
	finish(op, p.view, nil)
	// With the preview gone, its deployment's callers could not read the operation.
	op.detail.Target = cmp.Or(p.view.GetDeployment(), name)
	accepted, err := s.accept(ctx, r, op, []string{name})
	if err == nil {
		forgotten = []job{p.detail}
	}
	return accepted, err
}

// outdated returns a deployment's previews that a change of its state makes stale. The caller holds the lock.
func (s *Service) outdated(ctx context.Context, d *deployment) ([]storable, error) {
	var stale []storable
	err := each(s.ownedBy(ctx, d.detail.ID), func(p *preview) error {
		if p.view.GetState() == configpb.Preview_SUCCEEDED {
			p.view.State, stale = configpb.Preview_STALE, append(stale, p)
		}
		return nil
	})
	return stale, err
}
