// Package worker serves a store's queues from River jobs. A job is only a ticket to take the queue whose
// turn it is: what is to be done, and in which order, is in the store, so a job may be lost or repeated.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/kiso-iac/kiso/internal/pause"
	"github.com/kiso-iac/kiso/internal/store"
)

// Config is what a Pool works with.
type Config struct {
	Store *store.Store
	// Database is the store's PostgreSQL address. Without one, the jobs are in File.
	Database, File string
	// Size is how many queues are served at once. With 0 the pool only wakes those of other processes.
	Size int
	// Place is this machine, whose applies no other can take up.
	Place string
	// Advance carries out a queue's next operation. Once detach is closed it returns soon, and leaves an apply going.
	Advance func(ctx context.Context, queue string, detach <-chan struct{}) (store.Rest, error)
	Log     *slog.Logger
}

// Pool is the workers of this process.
type Pool struct {
	Config
	jobs *jobs
	busy atomic.Int64
	// stopping ends the taking of queues, and leaving the wait for their runs.
	stopping, leaving context.Context
	stop, leave       context.CancelFunc
	sweeper           sync.WaitGroup
}

type ticket struct {
	// Place is set on a ticket for the queues that wait for one.
	Place string `json:"place,omitempty"`
}

func (ticket) Kind() string { return "turn" }

// maxAdopted bounds the applies that a machine takes up again. They need no place among Size, as their engines are already running.
const maxAdopted = 1000

// Start begins to serve.
func Start(ctx context.Context, cfg Config) (_ *Pool, err error) {
	p := &Pool{Config: cfg}
	p.stopping, p.stop = context.WithCancel(context.Background())
	p.leaving, p.leave = context.WithCancel(context.Background())
	settings := &river.Config{Logger: slog.New(warnings{cfg.Log.Handler()}), JobTimeout: -1, MaxAttempts: 1, FetchCooldown: 10 * time.Millisecond, CompletedJobRetentionPeriod: time.Minute}
	if cfg.Size > 0 {
		settings.Workers, settings.Queues = river.NewWorkers(), map[string]river.QueueConfig{riverQueue(""): {MaxWorkers: cfg.Size}}
		if cfg.Place != "" {
			settings.Queues[riverQueue(cfg.Place)] = river.QueueConfig{MaxWorkers: maxAdopted}
		}
		river.AddWorker(settings.Workers, river.WorkFunc(func(_ context.Context, job *river.Job[ticket]) error {
			p.serve(job.Args.Place)
			return nil
		}))
	}
	if p.jobs, err = openJobs(ctx, cfg, settings); err != nil {
		return nil, fmt.Errorf("start the workers: %w", err)
	}
	if cfg.Size > 0 {
		p.sweeper.Go(p.sweep)
	}
	return p, nil
}

// warnings keeps River's routine messages out of the log.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Wake has some worker take a queue soon. A failure is only logged, since the next sweep finds the queue.
func (p *Pool) Wake(ctx context.Context) { p.issue(ctx, "") }

func (p *Pool) issue(ctx context.Context, place string) {
	if err := p.jobs.insert(context.WithoutCancel(ctx), ticket{place}); err != nil {
		p.Log.Warn("cannot queue a job", "error", err)
	}
}

// serve gives one queue one turn.
func (p *Pool) serve(place string) {
	ctx := context.Background()
	if p.stopping.Err() != nil {
		return
	}
	if place == "" {
		p.busy.Add(1)
		defer p.busy.Add(-1)
	}
	lease, err := p.Store.Take(ctx, place)
	if lease == nil {
		if err != nil {
			p.Log.Warn("cannot take a queue", "error", err)
		}
		return
	}
	attended, detach := context.WithCancel(p.leaving)
	defer detach()
	go func() {
		select {
		case <-lease.Lost():
			p.Log.Warn("the lease has passed to another worker", "queue", lease.Name)
			detach()
		case <-attended.Done():
		}
	}()
	rest, err := p.Advance(lease.Fence(ctx), lease.Name, attended.Done())
	if err != nil {
		if rest = (store.Rest{More: true}); attended.Err() == nil && !errors.Is(err, store.ErrFenced) {
			p.Log.Error("an operation was held up, and will be taken up again", "queue", lease.Name, "error", err)
			rest.After = p.Store.Lease() / 4
		}
	}
	if ready, err := lease.Release(ctx, rest); err != nil {
		p.Log.Warn("cannot give a queue back; its lease will run out", "queue", lease.Name, "error", err)
	} else if ready {
		p.Wake(ctx)
	}
}

// sweep issues tickets for the queues that have none: those whose lease ran out, or whose job was lost.
func (p *Pool) sweep() {
	for {
		free := map[string]int{p.Place: maxAdopted}
		free[""] = p.Size - int(p.busy.Load())
		for place, limit := range free {
			n, err := p.Store.Available(p.stopping, place, limit)
			if err != nil && p.stopping.Err() == nil {
				p.Log.Warn("cannot look for work", "error", err)
			}
			for range n {
				p.issue(p.stopping, place)
			}
		}
		if !pause.For(p.stopping, min(p.Store.Lease()/4, time.Second)) {
			return
		}
	}
}

// leaveGrace is how long workers get to give their queues back.
const leaveGrace = 5 * time.Second

// Stop takes no more queues, and waits for the operations under way until ctx ends. Then it
// stops their plans, which any worker can repeat, and leaves their applies going.
func (p *Pool) Stop(ctx context.Context) error {
	p.stop()
	p.sweeper.Wait()
	defer p.leave()
	limit, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() {
		p.leave()
		time.AfterFunc(leaveGrace, func() { cancel(context.DeadlineExceeded) })
	})()
	if err := p.jobs.stop(limit); err != nil {
		return errors.Join(context.Cause(limit), err)
	}
	return nil
}
