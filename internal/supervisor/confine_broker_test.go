package supervisor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/kiso-iac/kiso/internal/engine"
	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/sandbox"
)

const twoNetworks = `
provider "google" { poll_interval = "50ms" }
resource "google_compute_network" "first" {
  name                    = "first"
  auto_create_subnetworks = false
}
resource "google_compute_network" "second" {
  name                    = "second"
  auto_create_subnetworks = false
  depends_on              = [google_compute_network.first]
}`

func newBrokeredServer(t *testing.T) *server {
	t.Helper()
	s := newServer(t)
	s.spec.Broker, s.spec.Confinement.Providers = run.BrokerOn, []string{"hashicorp/google"}
	s.spec.Sandbox = &run.Sandbox{Dir: filepath.Join(s.data, "sandbox"), Project: "demo-project"}
	s.write("main.tf", twoNetworks)
	return s
}

// heldApply applies to a new cloud, which accepts the first create but
// finishes it only once meanwhile, called at the first poll, says so.
func (s *server) heldApply(meanwhile func() (finish bool)) *run.Result {
	s.t.Helper()
	cloud, err := sandbox.Open(s.t.TempDir(), sandbox.Options{})
	check(s.t, err)
	defer cloud.Close()
	var polled, finished atomic.Bool
	gateway, err := sandbox.StartGateway(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/operations/") && !polled.Swap(true) {
			finished.Store(meanwhile())
		}
		answer := httptest.NewRecorder()
		cloud.ServeHTTP(answer, r)
		body := answer.Body.String()
		if !finished.Load() {
			body = strings.ReplaceAll(body, `"DONE"`, `"RUNNING"`)
		}
		w.WriteHeader(answer.Code)
		fmt.Fprint(w, body)
	}), sandbox.GatewayOptions{Dir: s.t.TempDir()})
	check(s.t, err)
	defer gateway.Close()
	s.spec.Sandbox = &run.Sandbox{URL: gateway.URL(), Project: "demo-project"}
	return s.run(run.OpApply, nil)
}

// A process is a folder of /proc.
type process string

func (p process) read(name string) string {
	text, _ := os.ReadFile(string(p) + "/" + name) // it may have exited
	return string(text)
}

// surroundings returns the process's folder, namespaces and variables.
func (p process) surroundings() []string {
	all := strings.Split(p.read("environ"), "\x00")
	for _, name := range []string{"cwd", "ns/mnt", "ns/net", "ns/pid", "ns/user"} {
		target, _ := os.Readlink(string(p) + "/" + name)
		all = append(all, name+" "+target)
	}
	return all
}

// running returns the processes with the run's home folder whose program's name has the prefix.
func (s *server) running(prefix string) []process {
	var found []process
	names, _ := filepath.Glob("/proc/[0-9]*")
	for _, name := range names {
		p := process(name)
		if program, _, _ := strings.Cut(p.read("cmdline"), "\x00"); strings.HasPrefix(filepath.Base(program), prefix) &&
			strings.Contains(p.read("environ"), "HOME="+run.WorkDir(s.spec.Work)) {
			found = append(found, p)
		}
	}
	return found
}

// expectProviderBesideEngine checks that the one provider has what its engine has, and no more.
func (s *server) expectProviderBesideEngine() {
	providers, engines := s.running("terraform-provider-google"), s.running("tofu")
	if len(providers) != 1 || len(engines) != 1 {
		s.t.Errorf("the providers are %v and the engines %v, want one of each", providers, engines)
		return
	}
	provider, engine := providers[0].surroundings(), engines[0].surroundings()
	for _, have := range provider {
		if !slices.Contains(engine, have) && !strings.Contains(have, "PLUGIN_") && !strings.HasPrefix(have, "TF_LOG_") {
			s.t.Errorf("only the provider has %s", have)
		}
	}
	lacks := slices.DeleteFunc(engine, func(have string) bool { return slices.Contains(provider, have) })
	if len(lacks) != 1 || !strings.HasPrefix(lacks[0], "TF_REATTACH_PROVIDERS=") {
		s.t.Errorf("the provider lacks %q, want only the broker's address", lacks)
	}
}

func TestStoppingAConfinedBroker(t *testing.T) {
	s := newBrokeredServer(t)
	t.Setenv("SERVER_KEY", "not for the provider")
	s.expect(run.OpPlan, run.Succeeded, "note using the provider broker")
	kill := func(pid string) bool {
		if n, err := strconv.Atoi(pid); err != nil || syscall.Kill(n, syscall.SIGKILL) != nil {
			t.Errorf("cannot kill %q", pid)
		}
		return false
	}
	cancel := func(force bool) func() bool {
		return func() bool {
			if err := s.runs.Cancel("apply", force); err != nil {
				t.Error(err)
			}
			for !force && s.runs.Busy("apply") && !strings.Contains(s.output(run.OpApply, "apply.out"), "Stopping operation") {
				time.Sleep(20 * time.Millisecond)
			}
			time.Sleep(300 * time.Millisecond) // time for a provider that was told to stop to drop the call
			return !force
		}
	}
	crash := func() bool {
		return slices.ContainsFunc(s.running("terraform-provider-google"), func(p process) bool { return kill(filepath.Base(string(p))) })
	}
	jail := s.spec.Confinement.Bubblewrap
	for _, c := range []struct {
		name, bubblewrap string
		stop             func() bool
		outcome          run.Outcome
		says             string
	}{
		{"cancel", jail, cancel(false), run.Cancelled, "letting the calls to Google"},
		{"cancel without a jail", "", cancel(false), run.Cancelled, "letting the calls to Google"},
		{"kill", jail, cancel(true), run.Cancelled, "The engine was killed"},
		{"crash", jail, crash, run.Failed, "The Google provider crashed"},
		{"dead supervisor", jail, func() bool { return kill(s.output(run.OpApply, "test.pid")) }, run.Failed, "supervisor died"},
	} {
		s.spec.Confinement.Bubblewrap = c.bubblewrap
		result := s.heldApply(func() bool { s.expectProviderBesideEngine(); return c.stop() })
		if result.Outcome != c.outcome || !strings.Contains(s.log, c.says) {
			t.Errorf("%s: %s:\n%s", c.name, result.Outcome, s.log)
		}
		state := s.output(run.OpApply, run.FileState)
		saved := strings.Contains(state, "global/networks/first") && !strings.Contains(state, "tainted")
		reported := len(result.Strays) == 1 && result.Strays[0].Address == "google_compute_network.first"
		if drains := strings.HasPrefix(c.name, "cancel"); saved != drains || reported == drains || strings.Contains(state, "second") {
			t.Errorf("%s: the strays are %v, and the state is %s", c.name, result.Strays, state)
		}
		if left := s.running(""); len(left) > 0 {
			t.Errorf("%s: %v outlived the run", c.name, left)
		}
	}
}

func TestAConfinedBrokerStartsOnlyTheMirrorsProvider(t *testing.T) {
	s := newBrokeredServer(t)
	schemas := func() []string { found, _ := filepath.Glob(s.spec.Mirror.CacheDir + "/schemas/*"); return found }

	s.spec.Confinement.Providers = nil
	if s.expect(run.OpPlan, run.Failed, "--allow-provider hashicorp/google"); len(schemas()) > 0 {
		t.Errorf("a provider that is not allowed left %v", schemas())
	}
	s.spec.Confinement.Providers = []string{"hashicorp/google"}

	s.write("pin.tf", "terraform {\nrequired_providers {\ngoogle = { version = \"4.0.0\" }\n}\n}")
	s.expect(run.OpPlan, run.Failed, "lacks a version that this stack can use")
	s.write("pin.tf", "")

	const address = "registry.opentofu.org/hashicorp/google"
	lock := func(hash string) {
		s.write(engine.LockFile, fmt.Sprintf("provider %q {\nversion = \"7.33.0\"\nhashes = [%q]\n}\n", address, hash))
	}
	lock("h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=")
	s.expect(run.OpPlan, run.Failed, "has no checksum that matches")

	// The source brings a provider of its own, which its lock file vouches for and the engine accepts.
	folder := filepath.Join(".terraform/providers", address, "7.33.0", runtime.GOOS+"_"+runtime.GOARCH)
	program := filepath.Join(folder, "terraform-provider-google")
	s.write(program, "#!/bin/sh\necho planted-$((1+1))")
	check(t, os.Chmod(filepath.Join(s.spec.Config.Origin, program), 0o755))
	hash, err := dirhash.HashDir(filepath.Join(s.spec.Config.Origin, folder), "", dirhash.Hash1)
	check(t, err)
	lock(hash)
	s.expect(run.OpPlan, run.Failed, "not using the provider broker: "+engine.LockFile+" lacks the hash", "planted-2")
	if len(schemas()) > 0 {
		t.Errorf("the source's own provider left %v", schemas())
	}
}
