package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"github.com/kiso-iac/kiso/internal/pause"
)

// ErrFenced refuses a write by a process whose lease has passed to another.
var ErrFenced = errors.New("this worker's lease has passed to another")

// Lease is one process's right to a queue or a duty. It is renewed until it is given back.
// It says nothing of engines: only a revision's status locks a deployment.
type Lease struct {
	Name string

	store       *Store
	token       string
	lost        chan struct{}
	stopRenewal context.CancelFunc
}

// Lease returns how long one lasts without renewal.
func (s *Store) Lease() time.Duration { return s.lease }

func (s *Store) newLease(name, token string) *Lease {
	ctx, stop := context.WithCancel(context.Background())
	l := &Lease{Name: name, store: s, token: token, lost: make(chan struct{}), stopRenewal: stop}
	go l.renew(ctx)
	return l
}

func (l *Lease) renew(ctx context.Context) {
	s := l.store
	for pause.For(ctx, s.lease/4) {
		// After an error it tries again: one that has run out is still good until somebody takes it.
		try, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.lease)
		now, err := s.now(try)
		var renewed int64
		if err == nil {
			renewed, err = s.change(try, `UPDATE leases SET expires = $3 WHERE name = $1 AND token = $2`, l.Name, l.token, now+int64(s.lease))
		}
		if cancel(); err == nil && renewed == 0 {
			close(l.lost)
			return
		}
	}
}

// Lost is closed soon after another process has taken the lease.
func (l *Lease) Lost() <-chan struct{} { return l.lost }

type leaseKey struct{}

// Fence returns a context whose writes succeed only while the lease is held.
func (l *Lease) Fence(ctx context.Context) context.Context {
	return context.WithValue(ctx, leaseKey{}, l)
}

// Unfenced undoes Fence.
func Unfenced(ctx context.Context) context.Context {
	return context.WithValue(ctx, leaseKey{}, (*Lease)(nil))
}

func leaseOf(ctx context.Context) *Lease {
	l, _ := ctx.Value(leaseKey{}).(*Lease)
	return l
}

// checkFence also keeps the lease from being taken until the transaction ends.
func (s *Store) checkFence(ctx context.Context) error {
	l := leaseOf(ctx)
	if l == nil {
		return nil
	}
	err := s.on(ctx).QueryRowContext(ctx, `SELECT 1 FROM leases WHERE name = $1 AND token = $2`+s.rowLock("FOR KEY SHARE"), l.Name, l.token).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return ErrFenced
	}
	return outage(err)
}

// Lead takes the lease on a duty, such as watching a repository. It returns nil if another process has it.
func (s *Store) Lead(ctx context.Context, duty string) (*Lease, error) {
	now, err := s.now(ctx)
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	taken, err := s.change(ctx, `INSERT INTO leases (name, project, turn, since, wanted, place, token, expires) VALUES ($1, '', 0, $2, 0, '', $3, $4)
		ON CONFLICT (name) DO UPDATE SET token = excluded.token, expires = excluded.expires WHERE leases.expires < excluded.since`,
		duty, now, token, now+int64(s.lease))
	if taken == 0 {
		return nil, err
	}
	return s.newLease(duty, token), nil
}

// Nudge asks whoever leads a duty to look at it soon.
func (s *Store) Nudge(ctx context.Context, duty string) error {
	_, err := s.change(ctx, `UPDATE leases SET wanted = 1 WHERE name = $1`, duty)
	return err
}

// Nudged reports whether the duty was nudged since the last call.
func (l *Lease) Nudged(ctx context.Context) (bool, error) {
	n, err := l.store.change(ctx, `UPDATE leases SET wanted = 0 WHERE name = $1 AND token = $2 AND wanted = 1`, l.Name, l.token)
	return n > 0, err
}

// Resign gives a duty back.
func (l *Lease) Resign(ctx context.Context) error {
	l.stopRenewal()
	_, err := l.store.change(ctx, `DELETE FROM leases WHERE name = $1 AND token = $2`, l.Name, l.token)
	return err
}

// FreeLeases ends all leases. Only a process that has the store to itself may.
func (s *Store) FreeLeases(ctx context.Context) error {
	_, err := s.change(ctx, `UPDATE leases SET token = '', expires = 0`)
	return err
}
