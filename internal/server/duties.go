package server

import (
	"context"
	"time"

	"github.com/kiso-iac/kiso/internal/pause"
	"github.com/kiso-iac/kiso/internal/store"
)

// every returns a loop that does something now, and again at an interval.
func (s *Server) every(interval time.Duration, what string, do func(context.Context, time.Time) error) func(context.Context) {
	return func(ctx context.Context) {
		for {
			if err := do(ctx, time.Now()); err != nil && ctx.Err() == nil {
				s.cfg.Log.Error("cannot "+what, "error", err)
			}
			if !pause.For(ctx, interval) {
				return
			}
		}
	}
}

// lead has one of a store's servers at a time run a duty's loop. Nudged, which may be nil, is called there when any server nudges the duty.
func (s *Server) lead(duty string, loop func(context.Context), nudged func()) {
	s.loops = append(s.loops, s.every(s.store.Lease()/4, "lead "+duty, func(ctx context.Context, _ time.Time) error {
		lease, err := s.store.Lead(ctx, duty)
		if lease == nil {
			return err
		}
		leading, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			defer stop()
			attend(leading, lease, nudged)
		}()
		loop(leading)
		return lease.Resign(context.WithoutCancel(ctx))
	}))
}

// attend returns when a lease is lost.
func attend(ctx context.Context, lease *store.Lease, nudged func()) {
	var look <-chan time.Time
	if nudged != nil {
		look = time.Tick(time.Second)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-lease.Lost():
			return
		case <-look:
			if wanted, _ := lease.Nudged(ctx); wanted { // after an error, the next look sees it
				nudged()
			}
		}
	}
}
