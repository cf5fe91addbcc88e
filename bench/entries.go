//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

func measureVersion(ctx context.Context, l *lab) ([]figure, error) {
	return l.timed(ctx, "start", 50, trial{dir: l.dir, commands: [][]string{{l.kiso, "version"}}, want: "kiso "})
}

func measureStacks(ctx context.Context, l *lab) ([]figure, error) {
	const stacks = 1000
	if err := l.generate(ctx, "repo", stacks); err != nil {
		return nil, err
	}
	return l.timed(ctx, "find and order 1,000 stacks", 1000,
		trial{dir: l.path("repo"), commands: [][]string{{l.kiso, "stacks"}}, want: "stacks/s", times: stacks})
}

func (l *lab) timed(ctx context.Context, what string, limit float64, t trial) ([]figure, error) {
	costs, err := l.repeat(ctx, t)
	if err != nil {
		return nil, err
	}
	detail := "CPU " + milliseconds.format(median(each(costs[0], cost.cpuMillis)))
	return []figure{{what, milliseconds, limit, each(costs[0], cost.wallMillis), detail}}, nil
}

// measurePlan plans one folder both ways. The bare engine's first run leaves
// the lock file that both then use, as if it were committed.
func measurePlan(ctx context.Context, l *lab) ([]figure, error) {
	if err := l.generate(ctx, "repo", 1); err != nil {
		return nil, err
	}
	stale, saved := []string{l.path("repo", firstStack, ".terraform")}, l.path("saved.tfplan")
	bare := trial{dir: l.path("repo", firstStack), stale: stale, want: "5 to add", commands: [][]string{
		{l.engine, "init", "-input=false", "-plugin-dir=" + l.mirror},
		{l.engine, "plan", "-input=false", "-out=" + saved},
		{l.engine, "show", "-json", saved},
	}}
	kiso := trial{dir: l.path("repo"), stale: stale, want: "5 to add", commands: [][]string{{l.kiso, "plan", firstStack}}}
	costs, err := l.repeat(ctx, bare, kiso)
	if err != nil {
		return nil, err
	}
	return compare("one stack / bare engine", 1.15, costs[1], costs[0]), nil
}

func measureExampleMemory(ctx context.Context, l *lab) ([]figure, error) {
	if err := os.CopyFS(l.path("repo"), os.DirFS("examples/private-gke")); err != nil {
		return nil, err
	}
	return l.peak(ctx, "apply the example", 100, "r-0: 4 added", "apply", "--sandbox", "--yes")
}

const largeStack = `terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

resource "google_service_account" "many" {
  count        = 10000
  account_id   = "account-${count.index}"
  display_name = "Account ${count.index}"
}
`

func (l *lab) writeLarge() error {
	return errors.Join(os.Mkdir(l.path("repo"), 0o700), os.WriteFile(l.path("repo", "main.tf"), []byte(largeStack), 0o600))
}

func measureLargeMemory(ctx context.Context, l *lab) ([]figure, error) {
	if err := l.writeLarge(); err != nil {
		return nil, err
	}
	text, err := l.peak(ctx, "plan 10,000 resources", 400, "10000 to add", "plan")
	if err != nil {
		return nil, err
	}
	document, err := l.peak(ctx, "the same, with --json", 400, `"add": 10000`, "plan", "--json")
	return append(text, document...), err
}

// peak measures Kiso's own memory during one command in the lab's repository.
func (l *lab) peak(ctx context.Context, what string, limit float64, want string, args ...string) ([]figure, error) {
	costs, err := l.repeat(ctx, trial{dir: l.path("repo"), commands: [][]string{append([]string{l.kiso}, args...)}, want: want, memory: true})
	if err != nil {
		return nil, err
	}
	of := func(part func(memory) float64) []float64 {
		return each(costs[0], func(c cost) float64 { return part(c.peak) })
	}
	supervisors := of(func(m memory) float64 { return m.supervisors })
	if slices.Contains(supervisors, 0) {
		return nil, errors.New("no supervisor was found, so the figure would be too low")
	}
	detail := fmt.Sprintf("command %s, supervisor %s",
		mebibytes.format(median(of(func(m memory) float64 { return m.command }))), mebibytes.format(median(supervisors)))
	return []figure{
		{what, mebibytes, limit, of(memory.total), detail},
		{"  with shared pages counted once", mebibytes, limit, of(func(m memory) float64 { return m.proportional }), ""},
	}, nil
}
