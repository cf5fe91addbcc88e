package managed

import (
	"context"
	"fmt"

	"cloud.google.com/go/config/apiv1/configpb"
)

// settle gives a deployment the outcome of its newest revision that was not
// withdrawn, now that one has ended. The caller holds the lock, and stores both.
func (s *Service) settle(ctx context.Context, d *deployment, ended *revision) error {
	standing := ended
	for number := d.detail.Revisions - 1; number >= 0; number-- {
		rev := ended
		if name := fmt.Sprintf("%s/revisions/r-%d", d.view.GetName(), number); name != ended.view.GetName() {
			var err error
			if rev, err = s.revision(ctx, name); err != nil {
				return err
			}
		}
		if !rev.detail.Withdrawn {
			standing = rev
			break
		}
	}
	if ended.detail.Withdrawn && !standing.detail.Withdrawn {
		restore(d, standing)
	}
	showOutcome(d.view, standing.view)
	d.view.UpdateTime = ended.view.GetUpdateTime()
	return nil
}

// restore keeps a change that was turned down from coming back with the next request that leaves a field out.
func restore(d *deployment, to *revision) {
	d.detail.Latest = to.detail.Source
	if len(to.detail.Replaced) > 0 {
		d.detail.Latest = to.detail.Replaced[0]
	}
	d.view.Blueprint = &configpb.Deployment_TerraformBlueprint{TerraformBlueprint: to.view.GetTerraformBlueprint()}
	d.view.ServiceAccount, d.view.TfVersionConstraint = unlessZero(to.view.GetServiceAccount()), unlessZero(to.view.GetTfVersionConstraint())
	d.view.ImportExistingResources = unlessZero(to.view.GetImportExistingResources())
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func showOutcome(d *configpb.Deployment, rev *configpb.Revision) {
	if rev.GetState() == configpb.Revision_APPLYING {
		d.State = stateDuring[rev.GetAction()]
		return
	}
	d.StateDetail, d.TfErrors, d.ErrorLogs = rev.GetStateDetail(), rev.GetTfErrors(), rev.GetErrorLogs()
	switch {
	case rev.GetState() == configpb.Revision_APPLIED:
		d.State, d.ErrorCode = configpb.Deployment_ACTIVE, configpb.Deployment_ERROR_CODE_UNSPECIFIED
	case rev.GetAction() == configpb.Revision_DELETE:
		d.State, d.ErrorCode, d.DeleteLogs = configpb.Deployment_FAILED, configpb.Deployment_DELETE_BUILD_RUN_FAILED, rev.GetLogs()
	default:
		d.State, d.ErrorCode = configpb.Deployment_FAILED, configpb.Deployment_REVISION_FAILED
	}
}
