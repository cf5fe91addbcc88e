package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kiso-iac/kiso/internal/api"
	"github.com/kiso-iac/kiso/internal/bucket"
	"github.com/kiso-iac/kiso/internal/cli/screen"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/gitops"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/server"
	"github.com/kiso-iac/kiso/internal/stack"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/web"
)

func (a *app) uiCommand() *cobra.Command {
	var (
		o      options
		port   uint16
		noOpen bool
	)
	cmd := &cobra.Command{
		Use:   "ui [PATH]",
		Short: "Open the console on this repository's plans and history",
		Long: `Serve the console over the data folder of the repository that holds PATH, to this
machine only. The link that it prints signs one browser in. Approving a plan there applies it.
It shows the history in kiso.yaml's bucket too, and adds to it.

An interrupt stops the console but not its runs: the next command picks them up.`,
		Example: `  kiso ui
  kiso ui --sandbox --no-open --port 8081`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if usesServer() {
				return errors.New("KISO_SERVER is set, and a server has its own console: open that address in a browser, or unset it for this machine's history")
			}
			if o.allowSideEffects && !o.sandbox {
				return errors.New("--allow-side-effects is for rehearsals; add --sandbox, or leave it out to act on real infrastructure")
			}
			p, err := findPlace(args)
			if err != nil {
				return err
			}
			// A data folder marks a repository's root, so a mistyped path must not leave one.
			if _, missing := os.Stat(string(p.data)); missing != nil {
				if repo, err := loadRepoAt(p.root, &o); err != nil || len(repo.Stacks) == 0 {
					return cmp.Or(err, fmt.Errorf("%s has no stacks and no history; run this in a repository, or set KISO_DATA_DIR", p.root))
				}
			}
			listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
			if err != nil {
				return fmt.Errorf("%w; choose another with --port", err)
			}
			defer listener.Close()
			// It is not closed: a run's job would then record a failure that did not happen.
			service, err := a.openService(cmd.Context(), p.root, p.data, &o)
			if err != nil {
				return err
			}
			handler, link := (&clone{a, p, o, service, newBuckets(cmd.Context(), "", p.data, o.sandbox)}).console(cmd.Context(), listener.Addr().String()).Handler()
			fmt.Fprintln(a.out, link)
			fmt.Fprintln(a.err, "That link signs one browser in. Interrupt to stop.")
			if !noOpen && screen.IsTerminal(a.out) {
				go openBrowser(link)
			}
			pages := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
			context.AfterFunc(cmd.Context(), func() { _ = pages.Close() })
			if err := pages.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.BoolVar(&o.sandbox, "sandbox", false, "show and make rehearsals")
	f.BoolVar(&o.allowSideEffects, "allow-side-effects", false, "let rehearsals run provisioners, external programs and other providers")
	f.Uint16Var(&port, "port", 0, "the `port` to listen on (default: a free one)")
	f.BoolVar(&noOpen, "no-open", false, "only print the link")
	return cmd
}

// clone acts for a console on a repository, whose files it reads as they are at each call.
type clone struct {
	*app
	here    place
	opts    options
	service *deploy.Service
	buckets buckets
}

func (c *clone) console(ctx context.Context, address string) *web.Local {
	// This also tells the console's own store where the files of shared revisions are.
	if repo, err := loadRepoAt(c.here.root, &c.opts); err != nil {
		printDiagnostic(c.err, "", run.Diagnostic{Warning: true, Summary: "The repository cannot be read, so only this machine's history is shown", Detail: err.Error()})
	} else {
		c.share(ctx, &session{local: c.service.Pipeline(repo, deploy.Options{}), repo: repo, opts: &c.opts, data: c.here.data})
	}
	return &web.Local{
		Deploy: c.service, Open: c.pipeline, Apply: c.apply, Pull: c.pull,
		Builds:  web.Builds{Repository: repositoryName(ctx, c.here.root, c.here.data), Ledger: c.ledger, Protected: c.protected, Fresh: 30 * time.Second},
		Address: address, User: author(), Info: api.Info{Version: version(), Sandbox: c.opts.sandbox}, Log: slog.New(slog.NewTextHandler(c.err, nil)),
	}
}

// unwatched is for runs that the terminal is not watching: the pages read their journals.
func unwatched(cfg *deploy.Config) { cfg.Observe = func(string, run.Event) {} }

func (c *clone) pipeline(ctx context.Context, mode run.Mode) (*deploy.Pipeline, error) {
	repo, err := loadRepoAt(c.here.root, &c.opts)
	if err != nil {
		return nil, err
	}
	policy, err := deploy.NewPolicy(repo, nil)
	if err != nil {
		return nil, err
	}
	now := c.service.With(unwatched).With(func(cfg *deploy.Config) { cfg.Commit = commit(ctx, c.here.root) })
	return now.Pipeline(repo, deploy.Options{Mode: mode, Env: envVars(), DataDir: string(c.here.data), Policy: policy}), nil
}

// apply has a session of its own, which like any command's reads the shared history first and adds to it last.
func (c *clone) apply(ctx context.Context, p *store.Preview, breakGlass string) (*deploy.Outcome, error) {
	o := c.opts
	o.applies, o.breakGlass, o.mode = true, breakGlass, p.Config.Mode
	s, err := c.open(ctx, c.here.root, &o)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	s.local.Service = s.local.With(unwatched)
	t, err := s.local.TargetOf(ctx, p)
	if err != nil {
		return nil, err
	}
	env := environmentNow(s.repo, t.Name, t.Deployment.Environment)
	if err := s.guard(env); err != nil {
		return nil, err
	}
	approved := deploy.Review(func([]*deploy.Outcome) error { return nil })
	if p.RollbackOf != "" {
		approved = c.freezing(ctx, s, env, p.RollbackOf, approved)
	}
	return s.ApplyPreview(ctx, p.ID, c.here.root, "", approved)
}

// environmentNow returns a stack's, or the one that it had if it has left the repository.
func environmentNow(repo *stack.Repo, name, former string) string {
	if i := slices.IndexFunc(repo.Stacks, func(st *stack.Stack) bool { return st.Name == name }); i >= 0 {
		return repo.Stacks[i].Environment
	}
	return former
}

func (c *clone) protected(st *managed.Standing) (bool, error) {
	repo, err := loadRepoAt(c.here.root, &c.opts)
	return err == nil && (&session{repo: repo, opts: &c.opts}).guard(environmentNow(repo, st.Stack, st.Environment)) != nil, err
}

func (c *clone) history() string { return stack.ReadGitOps(c.here.root).History.Value }

// pull opens a session, because a store cannot pull while pages use it.
func (c *clone) pull(ctx context.Context) error {
	if c.buckets.override+c.history() == "" {
		return nil
	}
	o := c.opts
	s, err := c.open(ctx, c.here.root, &o)
	if err != nil {
		return err
	}
	return s.Close()
}

func (c *clone) ledger(ctx context.Context, env string) (standing gitops.Standing, err error) {
	b, err := c.buckets.open(c.history(), env)
	if err == nil {
		standing, err = gitops.NewLedger(b, env).Standing(ctx)
	}
	if errors.Is(err, errNoHistory) || errors.Is(err, bucket.ErrNoBucket) {
		err = nil
	}
	return standing, err
}

// openBrowser may fail unnoticed, since the link is printed too.
func openBrowser(link string) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	_ = exec.Command(opener, link).Run()
}

// addSignInFlags gives `kiso serve` those of its console.
func addSignInFlags(cmd *cobra.Command, s *server.SignIn) {
	f := cmd.Flags()
	f.StringVar(&s.Issuer, "oidc-issuer", "", "let people sign in to the console at this OpenID Connect `URL`, such as https://accounts.google.com")
	f.StringVar(&s.ClientID, "oidc-client-id", "", "the server's client `ID` there; its secret is KISO_OIDC_CLIENT_SECRET")
	f.StringArrayVar(&s.Roles, "oidc-role", nil, "give a role, as `WHO=ROLE[:SCOPE]`, where WHO is an email address or *@DOMAIN; may be repeated")
	cmd.MarkFlagsRequiredTogether("oidc-issuer", "oidc-client-id", "oidc-role")
	// A first start shows the administrator's token only once, so it must not fail after making it.
	cmd.PreRunE = func(*cobra.Command, []string) error {
		s.ClientSecret = os.Getenv("KISO_OIDC_CLIENT_SECRET")
		_, err := s.Provider()
		return err
	}
}
