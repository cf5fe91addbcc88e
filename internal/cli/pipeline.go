package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/kiso-iac/kiso/internal/api"
	"github.com/kiso-iac/kiso/internal/check"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/remote"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/stack"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// pipeline is deploy's on this machine, or remote's on a server.
type pipeline interface {
	Plan(context.Context, []*stack.Stack) []*deploy.Outcome
	Apply(context.Context, []*stack.Stack, deploy.Review) ([]*deploy.Outcome, error)
	ApplyPreview(ctx context.Context, id, dir, env string, review deploy.Review) (*deploy.Outcome, error)
	Rollback(ctx context.Context, t *deploy.Target, revision string, review deploy.Review) (*deploy.Outcome, error)
	DestroyRemoved(context.Context, *deploy.Target, deploy.Review) (*deploy.Outcome, error)
	Adopt(context.Context, *deploy.Target, deploy.Adoption, deploy.Review) (*deploy.Outcome, error)

	Target(context.Context, *stack.Stack) (*deploy.Target, error)
	FormerTarget(ctx context.Context, dir, env, workspace string) (*deploy.Target, error)
	Removed(ctx context.Context, dir, env string) ([]deploy.Removed, error)

	History(context.Context, *deploy.Target) (deploy.History, error)
	Revision(ctx context.Context, t *deploy.Target, id string) (*store.Revision, *store.Preview, error)
	EntryOf(ctx context.Context, preview string) (deploy.Entry, error)
	Details(context.Context, deploy.Entry) (*plan.Plan, check.Report, error)
	Log(context.Context, deploy.Entry, func(run.Event)) error

	State(context.Context, *deploy.Target) (*tfstate.State, error)
	Outputs(ctx context.Context, t *deploy.Target, reveal bool) (map[string]tfstate.Output, error)
	StateVersion(ctx context.Context, t *deploy.Target, number int) (*tfstate.State, error)
	StateVersions(context.Context, *deploy.Target) ([]*store.StateVersion, error)
	PushState(ctx context.Context, t *deploy.Target, next *tfstate.State, force bool) (*store.StateVersion, error)
	EditState(ctx context.Context, t *deploy.Target, edit run.Edit, confirm func(*deploy.StateEdit) error) (*deploy.StateEdit, error)
	Strays(context.Context, *deploy.Target) ([]store.Stray, error)
	Unlock(ctx context.Context, t *deploy.Target, confirm func(holder string) error) (bool, error)

	Close() error
}

func usesServer() bool { return os.Getenv("KISO_SERVER") != "" }

// serverClient is for the commands that make sense only with a server.
func serverClient() (*remote.Client, error) {
	if !usesServer() {
		return nil, errors.New("this command needs a server; set KISO_SERVER to its address, and KISO_TOKEN")
	}
	return remote.NewClient(os.Getenv("KISO_SERVER"), os.Getenv("KISO_TOKEN"))
}

func (a *app) openRemote(ctx context.Context, repo *stack.Repo, settings deploy.Options, o *options) (*remote.Pipeline, error) {
	for flag, given := range map[string]bool{
		"--allow-side-effects": o.allowSideEffects, "--parallelism": o.parallelism != 0, "--upgrade": o.mode.Upgrade,
		"--impersonate": o.impersonate != "", "--broker": o.broker,
	} {
		if given {
			o.localOnly = flag
		}
	}
	if o.localOnly != "" {
		return nil, fmt.Errorf("%s does not work with a server; unset KISO_SERVER to use it on this machine", o.localOnly)
	}
	client, location, err := greetServer(ctx, o)
	if err != nil {
		return nil, err
	}
	return remote.Open(ctx, remote.Config{
		Client: client, Location: location, ServiceAccount: os.Getenv("KISO_SERVICE_ACCOUNT"), Rehearsal: o.sandbox,
		Repository: cmp.Or(os.Getenv("KISO_REPOSITORY"), originName(ctx, repo.Root), filepath.Base(repo.Root)), Commit: commit(ctx, repo.Root),
		Repo: repo, Options: settings, Workspace: cmp.Or(o.workspace, os.Getenv("TF_WORKSPACE")), BackendConfig: o.backendConfig, SkipChecks: o.skipChecks,
		BreakGlass: o.breakGlass, Observe: a.progress.Observe,
	}), nil
}

// greetServer returns the client and the location, and sets o.sandbox if the server is one.
func greetServer(ctx context.Context, o *options) (*remote.Client, string, error) {
	client, err := serverClient()
	if err != nil {
		return nil, "", err
	}
	var server api.Welcome
	if err := client.Call(ctx, http.MethodGet, "server", nil, &server); err != nil {
		return nil, "", err
	}
	if o.sandbox && !server.Sandbox {
		return nil, "", fmt.Errorf("%s is not a sandbox, so --sandbox would act on real infrastructure; unset KISO_SERVER to rehearse on this machine", client.URL)
	}
	if o.sandbox = server.Sandbox; o.location != "" {
		return client, o.location, nil
	}
	location, err := serverLocation(server.Sandbox)
	return client, location, err
}

// serverLocation names where a server keeps a repository's deployments.
func serverLocation(rehearsal bool) (string, error) {
	project := os.Getenv("GOOGLE_PROJECT")
	if rehearsal {
		project = cmp.Or(project, "demo-project")
	}
	location := "projects/" + project + "/locations/" + cmp.Or(os.Getenv("KISO_LOCATION"), "global")
	if managed.CheckName(location) != nil {
		return "", errors.New("a server keeps deployments by project; set GOOGLE_PROJECT to its ID, and KISO_LOCATION to a location or to nothing")
	}
	return location, nil
}
