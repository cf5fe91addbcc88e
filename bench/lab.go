//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/kiso-iac/kiso/internal/sandbox"
)

// tools are the programs under measurement.
type tools struct{ kiso, engine, mirror, terragrunt, postgres string }

// resolve makes the paths absolute, since commands run in other folders.
func (t *tools) resolve() (err error) {
	if t.engine, err = exec.LookPath(t.engine); err != nil {
		return fmt.Errorf("%w; run `make tools`, or pass -engine", err)
	}
	for flag, path := range map[string]*string{"-kiso": &t.kiso, "-engine": &t.engine, "-mirror": &t.mirror} {
		if _, err := os.Stat(*path); err != nil {
			return fmt.Errorf("%w; run `make build tools`, or pass %s", err, flag)
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	return nil
}

// A lab is one entry's folder and the environment that all its commands share.
//
// That environment leads to a sandbox in this process, which answers the
// provider's sign-in and metadata calls at once. Left unanswered, they make it
// idle for seconds, which would flatter any ratio.
type lab struct {
	tools
	runs    int
	dir     string
	env     []string
	cloud   *sandbox.Sandbox
	gateway *sandbox.Gateway
}

func newLab(tools tools, runs int) (l *lab, err error) {
	l = &lab{tools: tools, runs: runs}
	if l.dir, err = os.MkdirTemp("", "kiso-bench-"); err != nil {
		return nil, err
	}
	if l.cloud, err = sandbox.Open(l.path("cloud"), sandbox.Options{}); err != nil {
		return nil, errors.Join(err, os.RemoveAll(l.dir))
	}
	if l.gateway, err = sandbox.StartGateway(l.cloud, sandbox.GatewayOptions{Dir: l.dir, Mode: sandbox.ModeProxy}); err != nil {
		return nil, errors.Join(err, l.cloud.Close(), os.RemoveAll(l.dir))
	}
	l.env = append(l.gateway.Env(),
		"PATH="+os.Getenv("PATH"), "HOME="+l.dir, "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1",
		"KISO_ENGINE="+l.engine, "KISO_ENGINE_DOWNLOAD=off", "KISO_PROVIDER_MIRROR="+l.mirror, "KISO_DATA_DIR="+l.path("data"))
	return l, nil
}

func (l *lab) close() {
	if err := errors.Join(l.gateway.Close(), l.cloud.Close(), os.RemoveAll(l.dir)); err != nil {
		fmt.Fprintln(os.Stderr, "bench: cleaning up:", err)
	}
}

func (l *lab) path(parts ...string) string { return filepath.Join(l.dir, filepath.Join(parts...)) }

// generate writes a repository of five-resource stacks, named stacks/s000 and up.
func (l *lab) generate(ctx context.Context, name string, stacks int) error {
	if out, err := exec.CommandContext(ctx, "bench/gen-repo.sh", l.path(name), strconv.Itoa(stacks)).CombinedOutput(); err != nil {
		return fmt.Errorf("generate a repository: %w\n%s", err, out)
	}
	return nil
}

// A trial is the work that one run measures.
type trial struct {
	dir      string
	commands [][]string
	// stale lists what an earlier run may have left, besides Kiso's data folder.
	stale []string
	// keepData spares that folder, for work that is done again and not afresh.
	keepData bool
	env      []string // beyond the lab's
	// want must be in the output, times times if that is set, so that a run
	// which skipped the work cannot pass for a fast one.
	want  string
	times int
	// memory asks for Kiso's peak, whose sampling disturbs the clocks.
	memory bool
	// long work is not run an extra time to warm the caches.
	long bool
}

// run carries out a trial as on a fresh checkout.
func (l *lab) run(ctx context.Context, t trial) (total cost, err error) {
	if !t.keepData {
		t.stale = append(slices.Clone(t.stale), l.path("data"))
	}
	for _, path := range t.stale {
		if err := os.RemoveAll(path); err != nil {
			return total, err
		}
	}
	// A file, because draining a pipe would compete with the command.
	out, err := os.Create(l.path("output"))
	if err != nil {
		return total, err
	}
	defer out.Close()
	for _, args := range t.commands {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = t.dir, slices.Concat(l.env, t.env), out, out
		var c cost
		if c, err = measure(cmd, t.memory); err != nil {
			break
		}
		total.add(c)
	}
	text, readErr := os.ReadFile(out.Name())
	if n := bytes.Count(text, []byte(t.want)); err == nil && (n == 0 || t.times > 0 && n != t.times) {
		err = fmt.Errorf("the output has %q %d times", t.want, n)
	}
	if err = errors.Join(err, readErr); err != nil {
		return total, fmt.Errorf("%v: %w; it ends:\n%s", t.commands, err, text[max(0, len(text)-2000):])
	}
	return total, nil
}

// repeat returns each trial's costs. The trials take turns, in an order that
// reverses every round, after one round that warms the caches.
func (l *lab) repeat(ctx context.Context, trials ...trial) ([][]cost, error) {
	costs := make([][]cost, len(trials))
	for round := -1; round < l.runs; round++ {
		order := slices.All(trials)
		if round%2 == 0 {
			order = slices.Backward(trials)
		}
		for i, t := range order {
			if round < 0 && (t.memory || t.long) {
				continue // caches do not change memory
			}
			c, err := l.run(ctx, t)
			if err != nil {
				return nil, err
			}
			if round >= 0 {
				costs[i] = append(costs[i], c)
			}
		}
	}
	return costs, nil
}
