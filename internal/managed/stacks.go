package managed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cloud.google.com/go/config/apiv1/configpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/store"
)

var errMember = unmet("the deployment is a stack of a repository; plan and apply it with `kiso`, from that repository")

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// StackDeployment returns the name of a stack's deployment in a location.
func StackDeployment(location string, key store.Key) string {
	words := strings.Trim(notInID.ReplaceAllString(strings.ToLower(key.Path), "-"), "-")
	words = strings.TrimLeft(words[max(len(words)-27, 0):], "-0123456789")
	return fmt.Sprintf("%s/deployments/%s-%.6x", location, cmp.Or(words, "stack"), sha256.Sum256(fmt.Appendf(nil, "%q", key)))
}

// StackRequest asks for a preview of one stack of a repository.
type StackRequest struct {
	deploy.Work
	// Source is the whole repository, as a gcsSource.
	Source         string `json:"source"`
	Commit         string `json:"commit,omitempty"`
	ServiceAccount string `json:"service_account,omitempty"`
	PullRequest    string `json:"pull_request,omitempty"`
	// Upstream names the previews of the stacks that it needs, from the same command.
	Upstream []string `json:"upstream,omitempty"`
	ForApply bool     `json:"for_apply,omitempty"`
}

// PlanStack queues a preview and returns its name. The source decides which other
// stacks' outputs it reads, so the caller must have been checked against the whole location.
func (s *Service) PlanStack(ctx context.Context, r Request, location string, req StackRequest) (string, error) {
	// A caller who may not plan must not leave a deployment behind.
	if _, err := s.newJob(ctx, r, location, &configpb.Preview{ServiceAccount: req.ServiceAccount, TfVersionConstraint: &req.Version}, false); err != nil {
		return "", err
	}
	d, err := s.EnsureStack(ctx, location, req.Member)
	if err != nil {
		return "", err
	}
	blueprint := &configpb.TerraformBlueprint{Source: &configpb.TerraformBlueprint_GcsSource{GcsSource: req.Source}}
	spec := &configpb.Preview{Deployment: d, ServiceAccount: req.ServiceAccount, Blueprint: &configpb.Preview_TerraformBlueprint{TerraformBlueprint: blueprint}}
	if req.Mode.Destroy {
		spec.PreviewMode = configpb.Preview_DELETE
	}
	id := store.NewID("p")
	_, err = s.createPreview(ctx, r, location, id, spec, func(j *job, _ *deployment) (err error) {
		j.Work, j.ForApply, j.PullRequest = req.Work, req.ForApply, req.PullRequest
		for _, name := range req.Upstream {
			p, err := s.preview(ctx, name)
			if store.IsOutage(err) {
				return err
			}
			if err != nil || locationOf(name) != location || p.detail.Member == nil || p.detail.Member.Repository != req.Member.Repository {
				return invalid("upstream: %q is not a preview of this repository", name)
			}
			j.Upstream = append(j.Upstream, deploy.Upstream{Name: p.detail.Member.Name, Status: p.detail.Result.Status, Preview: p.detail.Preview})
		}
		j.Source, err = s.fetch(ctx, location, j.Planner, blueprint)
		j.Source.Dir, j.Source.Commit = req.Member.Path, req.Commit
		return err
	})
	return location + "/previews/" + id, err
}

// EnsureStack returns the name of a stack's deployment, which it creates on first use.
func (s *Service) EnsureStack(ctx context.Context, location string, m *deploy.Member) (string, error) {
	switch err := CheckName(location); {
	case err != nil:
		return "", err
	case m == nil || m.Repository == "" || m.Name == "" || m.Workspace == "" || !filepath.IsLocal(m.Path):
		return "", invalid("member needs a repository, a name, a workspace and a path inside the repository")
	case !store.ValidName(m.Repository) || !store.ValidName(m.Path) || !store.ValidName(m.Environment) || !store.ValidName(m.Workspace):
		return "", invalid("member's repository, path, environment or workspace is too long, or is not text")
	case slices.ContainsFunc(slices.Concat(m.BackendConfig, m.BackendArgs), func(arg string) bool { return !strings.Contains(arg, "=") || filepath.IsAbs(arg) }):
		return "", invalid("a server takes --backend-config only as K=V")
	}
	name := StackDeployment(location, m.Key)
	ctx, unlock, err := s.lock(ctx, name)
	if err != nil {
		return "", err
	}
	defer unlock()
	d, err := s.deployment(ctx, name)
	if err == nil && (d.detail.Member == nil || d.detail.Member.Key != m.Key) {
		return "", status.Errorf(codes.AlreadyExists, "%s, which would hold that stack, is another deployment", name)
	}
	if status.Code(err) != codes.NotFound {
		return name, err
	}
	project, err := s.ProjectSettings(ctx, name)
	if err != nil {
		return "", err
	}
	root, err := s.artifactsRoot(name, "")
	if err != nil {
		return "", err
	}
	key := m.Key
	key.Repository = location + "/" + key.Repository
	held, err := s.store.EnsureDeployment(ctx, key, m.Name)
	if err != nil {
		return "", err
	}
	return name, s.write(ctx, nil, &deployment{
		view: &configpb.Deployment{
			Name: name, CreateTime: timestamppb.Now(), State: configpb.Deployment_CREATING, StateDetail: "Not applied yet",
			LockState: configpb.Deployment_UNLOCKED, ArtifactsGcsBucket: &root,
			Annotations: map[string]string{"kiso.dev/repository": m.Repository, "kiso.dev/stack": m.Name, "kiso.dev/environment": m.Environment},
		},
		owner:  key.Repository,
		detail: deploymentDetail{ID: held.ID, Member: &deploy.Member{Key: m.Key, Name: m.Name}, Settings: project.Defaults},
	})
}

// Stack is a deployment that comes from a repository.
type Stack struct {
	Name      string         `json:"name"`
	Member    *deploy.Member `json:"member"`
	Resources int            `json:"resources"`
	// StateID identifies its state in a backend of its own, which a renamed stack may have taken over.
	StateID string `json:"state_id,omitempty"`
}

// Stacks lists a repository's deployments in a location.
func (s *Service) Stacks(ctx context.Context, location, repository string) ([]Stack, error) {
	stacks := []Stack{}
	err := each(s.ownedBy(ctx, location+"/"+repository), func(d *deployment) error {
		st := Stack{Name: d.view.GetName(), Member: d.detail.Member}
		v, err := store.Optional(s.store.LatestState(ctx, d.detail.ID))
		if v != nil {
			st.Resources = v.Resources
		}
		if last := d.detail.Planned; last != nil && err == nil {
			var p *store.Preview
			if p, err = store.Optional(s.store.Preview(ctx, last.Preview)); p != nil && p.Config.Backend.Kind == run.BackendOwn {
				st.StateID = p.StateID
			}
		}
		stacks = append(stacks, st)
		return err
	})
	return stacks, err
}
