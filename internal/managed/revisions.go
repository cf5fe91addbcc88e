package managed

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"cloud.google.com/go/config/apiv1/configpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// runRevision takes a revision from where it is to its end, or to the wait for an approval.
func (s *Service) runRevision(ctx context.Context, name string, detach <-chan struct{}) error {
	keep := context.WithoutCancel(ctx)
	rev, err := s.revision(keep, name)
	if err != nil {
		return err
	}
	settings, err := s.Settings(keep, prefix(name, 3))
	if err != nil {
		return err
	}
	r, err := s.newRunner(keep, name, rev.detail, detach)
	if err != nil {
		return err
	}
	defer r.close()
	r.openNetwork = settings.OpenNetwork
	if begun, err := s.applying(keep, r.job); err != nil {
		return err
	} else if begun != nil && begun.Place != r.service.Place() {
		return s.awaitPlace(keep, r, begun.Place)
	}
	for {
		if r.Preview == "" {
			o, err := r.plan(ctx, true)
			if err != nil {
				return err
			}
			if o.Broken() || o.Status == deploy.Waiting {
				return s.endRevision(keep, r, o, r.failure(ctx, o))
			}
			r.Preview = o.Preview.ID
		}
		if err := s.notePlanned(keep, r, ctx.Err() != nil); err != nil {
			return err
		}
		if a := r.Approval; a != nil && a.By != "" && !a.Approved {
			r.Result.Status, r.Result.Reason = deploy.Skipped, strings.TrimSuffix(a.By+" rejected the plan: "+a.Comment, ": ")
			return s.endRevision(keep, r, &deploy.Outcome{}, status.Error(codes.Aborted, r.Result.Reason))
		}
		o, err := r.apply(ctx)
		if err != nil {
			return err
		}
		if o.Done() {
			return s.endRevision(keep, r, o, nil)
		}
		if !rev.view.GetImportExistingResources() || ctx.Err() != nil || !r.importConflicts(keep, o) {
			return s.endRevision(keep, r, o, r.failure(ctx, o))
		}
	}
}

// notePlanned stores a job's plan, and returns errAwaitingApproval if it needs one that it lacks.
func (s *Service) notePlanned(ctx context.Context, r *runner, cancelled bool) error {
	ctx, unlock, err := s.lock(ctx, r.name)
	if err != nil {
		return err
	}
	defer unlock()
	rev, err := s.revision(ctx, r.name)
	if err != nil {
		return err
	}
	// A decision holds only for the plan that it was made on.
	if r.Approval = nil; rev.detail.Preview == r.Preview {
		r.Approval = rev.detail.Approval
	}
	// They may have changed while the plan was made.
	settings, err := s.Settings(ctx, prefix(r.name, 3))
	if err != nil {
		return err
	}
	p, err := s.store.Preview(ctx, r.Preview)
	if r.Approval == nil && (r.Proposed || settings.needsApproval()) && (err != nil || p.Changes) && !r.begun(ctx) {
		r.Approval = &Approval{}
	}
	rev.detail = r.job
	if r.Approval == nil || r.Approval.By != "" || cancelled {
		rev.view.StateDetail = ""
		return s.write(ctx, nil, rev)
	}
	op, err := s.operation(ctx, r.Operation)
	if err != nil {
		return err
	}
	if rev.view.GetStateDetail() == "" {
		r.note("waiting for approval of %s", r.link("plan"))
	}
	rev.view.StateDetail = "Waiting for approval"
	describe(op, func(m *configpb.OperationMetadata) {
		m.StatusMessage = rev.view.GetStateDetail()
		m.ResourceMetadata = deploymentStep(configpb.DeploymentOperationMetadata_RUNNING_TF_PLAN, r.link("plan"))
	})
	if err := s.write(ctx, nil, rev, op); err != nil {
		return err
	}
	return errAwaitingApproval
}

func deploymentStep(step configpb.DeploymentOperationMetadata_DeploymentStep, logs string) *configpb.OperationMetadata_DeploymentMetadata {
	return &configpb.OperationMetadata_DeploymentMetadata{DeploymentMetadata: &configpb.DeploymentOperationMetadata{Step: step, Logs: logs}}
}

// endRevision records how a revision ended on it, its deployment and its operation, as one step.
func (s *Service) endRevision(ctx context.Context, r *runner, o *deploy.Outcome, failure error) error {
	state, err := s.Deploy.HostedState(ctx, r.Deployment, 0)
	if errors.Is(err, store.ErrDamaged) { // the revision must end, or no other state could be pushed
		state = &tfstate.State{}
	} else if err != nil {
		return err
	}
	version, err := store.Optional(s.store.LatestState(ctx, r.Deployment))
	if err != nil {
		return err
	}
	results := &configpb.ApplyResults{Outputs: outputs(state)}
	if results.Artifacts, err = r.publish(ctx, o, "apply_results", state); err != nil {
		return err
	}

	var forgotten []job
	defer func() { s.removeFiles(forgotten) }()
	ctx, unlock, err := s.lock(ctx, r.name)
	if err != nil {
		return err
	}
	defer unlock()
	rev, err := s.revision(ctx, r.name)
	if err != nil {
		return err
	}
	d, err := s.deployment(ctx, prefix(r.name, 3))
	if err != nil {
		return err
	}
	op, err := s.operation(ctx, r.Operation)
	if err != nil {
		return err
	}
	if version != nil {
		r.StateVersion = version.Number
	}
	if o.Plan != nil {
		r.Preview, rev.view.TfVersion, d.view.TfVersion = o.Preview.ID, o.Preview.Config.Engine.Version, o.Preview.Config.Engine.Version
	}
	if !r.Mode.Destroy && (o.Revision != nil || o.Done()) {
		d.detail.Planned = &r.job
	}
	rejected := r.Approval != nil && r.Approval.By != "" && !r.Approval.Approved
	r.Withdrawn = (rejected || status.Code(failure) == codes.Canceled) && o.Revision == nil && len(r.Imports) == 0
	rev.detail, rev.view.ApplyResults, rev.view.UpdateTime, rev.view.StateDetail = r.job, results, timestamppb.Now(), ""
	rev.view.State, rev.view.Build = configpb.Revision_APPLIED, r.buildID()
	step := configpb.DeploymentOperationMetadata_SUCCEEDED
	if failure != nil {
		rev.view.State, rev.view.ErrorCode, rev.view.StateDetail = configpb.Revision_FAILED, configpb.Revision_APPLY_BUILD_RUN_FAILED, status.Convert(failure).Message()
		rev.view.TfErrors, rev.view.ErrorLogs, step = tfErrors(o), results.GetArtifacts()+"/"+errorsFile, configpb.DeploymentOperationMetadata_FAILED
	}
	describe(op, func(m *configpb.OperationMetadata) {
		metadata := deploymentStep(step, rev.view.GetLogs())
		metadata.DeploymentMetadata.ApplyResults, metadata.DeploymentMetadata.ApplyResultsAvailable = results, true
		metadata.DeploymentMetadata.Build, m.ResourceMetadata = rev.view.GetBuild(), metadata
	})
	s.count(failure)
	var changed []storable
	if o.Revision != nil {
		if changed, err = s.outdated(ctx, d); err != nil {
			return err
		}
	}
	if rev.view.GetAction() == configpb.Revision_DELETE && failure == nil {
		d.view.DeleteResults, d.view.DeleteLogs = results, rev.view.GetLogs()
		forgotten, err = s.forget(ctx, d, op, func() error { return s.write(ctx, []string{d.view.GetName()}, append(changed, op)...) })
		return err
	}
	if err := s.settle(ctx, d, rev); err != nil {
		return err
	}
	finish(op, d.view, failure)
	return s.write(ctx, nil, append(changed, rev, d, op, plain{r.name + "/resources", r.resources(o, state)})...)
}

// outputs leaves out the values of sensitive ones, which are in the exported state.
func outputs(state *tfstate.State) map[string]*configpb.TerraformOutput {
	all := map[string]*configpb.TerraformOutput{}
	for name, out := range state.MaskedOutputs() {
		all[name] = &configpb.TerraformOutput{Sensitive: out.Sensitive}
		if value := new(structpb.Value); !out.Sensitive && value.UnmarshalJSON(out.Value) == nil {
			all[name].Value = value
		}
	}
	return all
}

// maxErrors is how many errors a message holds; errorLogs has them all.
const maxErrors = 10

func tfErrors(o *deploy.Outcome) []*configpb.TerraformError {
	var errs []*configpb.TerraformError
	for _, d := range faults(o) {
		errs = append(errs, &configpb.TerraformError{ResourceAddress: asUTF8(d.Address), ErrorDescription: asUTF8(d.Error()), HttpResponseCode: httpCode(d)})
	}
	return slices.Clip(errs[:min(len(errs), maxErrors)])
}

// asUTF8 makes a text fit for a message, which could otherwise never be stored. A file's name may be in any encoding.
func asUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// failure words why an outcome is not a success.
func (r *runner) failure(ctx context.Context, o *deploy.Outcome) error {
	lines := []string{cmp.Or(faults(o).Error(), o.Reason)}
	for _, stray := range r.Result.Strays {
		lines = append(lines, stray.String()+".")
	}
	if len(r.Result.Strays) > 0 {
		lines = append(lines, "Before you apply again, run `kiso recover "+prefix(r.name, 3)+"`.")
	}
	text := asUTF8(strings.Join(lines, "\n"))
	switch {
	case ctx.Err() != nil:
		return status.Error(codes.Canceled, "The operation was cancelled.\n"+text)
	case o.Status == deploy.Blocked:
		return unmet("%s\nTo accept a finding, add the annotation %s=RULE, or a waiver to kiso.yaml.", text, skipChecksAnnotation)
	}
	return status.Error(codes.Aborted, text)
}
