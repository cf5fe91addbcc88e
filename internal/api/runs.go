package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/kiso-iac/kiso/internal/access"
	"github.com/kiso-iac/kiso/internal/check"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/managed"
	"github.com/kiso-iac/kiso/internal/run"
)

// Welcome is the answer of GET server.
type Welcome struct {
	Info
	access.Caller
}

// Named is the answer of a route that makes a preview, a revision or a deployment.
type Named struct {
	Name string `json:"name"`
}

// Decision is the body of approve and reject.
type Decision struct {
	Comment string `json:"comment,omitempty"`
}

// RollbackRequest is the body of rollback.
type RollbackRequest struct {
	SkipChecks []string `json:"skip_checks,omitempty"`
}

// EventStream is the type of a log as one JSON event a line.
const EventStream = "application/x-ndjson"

func (x exchange) server() (any, error) { return Welcome{x.Info, callOf(x.r.Context()).Caller}, nil }

func (x exchange) report() (any, error) { return x.Managed.Report(x.r.Context(), x.name) }

func (x exchange) history() (any, error) { return x.Managed.History(x.r.Context(), x.name) }

func (x exchange) plan() (any, error) {
	report, err := x.Managed.Planned(x.r.Context(), x.name)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if report.Status == managed.Awaiting {
		fmt.Fprintf(&text, "This plan is waiting for approval:\n\n  kiso approve %[1]s\n  kiso reject %[1]s\n\n", x.name)
	}
	err = managed.WritePlan(&text, report.Plan, report.Report)
	return text.Bytes(), err
}

func (x exchange) findings() (any, error) {
	report, err := x.Managed.Planned(x.r.Context(), x.name)
	if err != nil {
		return nil, err
	}
	return struct {
		Findings []check.Finding    `json:"findings"`
		Paths    []check.PathChange `json:"paths"`
	}{append([]check.Finding{}, report.Findings...), append([]check.PathChange{}, report.Paths...)}, nil
}

// logs sends a run's events as they happen, until it ends.
func (x exchange) logs() (any, error) {
	write := func(e run.Event) { fmt.Fprintln(x.w, e) }
	x.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if strings.Contains(x.r.Header.Get("Accept"), EventStream) {
		write = func(e run.Event) { _ = json.NewEncoder(x.w).Encode(e) } // the caller has gone
		x.w.Header().Set("Content-Type", EventStream)
	}
	return nil, x.Managed.Follow(x.r.Context(), x.name, write, func() { _ = http.NewResponseController(x.w).Flush() })
}

func (x exchange) cancel() (any, error) {
	return done{}, x.Managed.CancelRun(x.r.Context(), callOf(x.r.Context()).Caller, x.name)
}

func (x exchange) giveUp() (any, error) {
	return done{}, x.Managed.GiveUp(x.r.Context(), callOf(x.r.Context()).Caller, x.name)
}

func decide(approve bool) func(exchange) (any, error) {
	return func(x exchange) (any, error) {
		var d Decision
		if err := x.decode(&d); err != nil {
			return nil, err
		}
		return done{}, x.Managed.Decide(x.r.Context(), callOf(x.r.Context()).Caller, x.name, approve, d.Comment)
	}
}

func (x exchange) rollback() (any, error) {
	var req RollbackRequest
	if err := x.decode(&req); err != nil {
		return nil, err
	}
	return named(x.Managed.Rollback(x.r.Context(), requestOf(x.r.Context(), ""), x.name, req.SkipChecks))
}

// ApplyRequest is the body of apply.
type ApplyRequest struct {
	BreakGlass string `json:"break_glass,omitempty"`
}

func (x exchange) apply() (any, error) {
	var req ApplyRequest
	if err := x.decode(&req); err != nil {
		return nil, err
	}
	r := requestOf(x.r.Context(), "")
	r.BreakGlass = req.BreakGlass
	return named(x.Managed.ApplyPreview(x.r.Context(), r, x.name))
}

func (x exchange) planStack() (any, error) {
	var req managed.StackRequest
	if err := x.decode(&req); err != nil {
		return nil, err
	}
	return named(x.Managed.PlanStack(x.r.Context(), requestOf(x.r.Context(), ""), x.name, req))
}

func (x exchange) ensureStack() (any, error) {
	var member deploy.Member
	if err := x.decode(&member); err != nil {
		return nil, err
	}
	return named(x.Managed.EnsureStack(x.r.Context(), x.name, &member))
}

// StackList is the answer of stacks.
type StackList struct {
	Stacks []managed.Stack `json:"stacks"`
}

func (x exchange) stacks() (any, error) {
	stacks, err := x.Managed.Stacks(x.r.Context(), x.name, x.r.URL.Query().Get("repository"))
	return StackList{stacks}, err
}

func (x exchange) planDestroy() (any, error) {
	return named(x.Managed.PlanDestroy(x.r.Context(), requestOf(x.r.Context(), ""), x.name))
}

func named(name string, err error) (any, error) { return Named{name}, err }
