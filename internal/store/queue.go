package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"
)

// Queues are served by turn. One that wakes goes a turn behind its project's last, but no earlier than the
// turn now being served, so projects alternate however much work each has.

const nextTurn = `SELECT MAX(turn) FROM (
	SELECT COALESCE((SELECT MIN(turn) FROM leases WHERE expires = 0 AND place = '' AND project <> ''), (SELECT MAX(turn) FROM leases), 0) AS turn
	UNION ALL SELECT MAX(turn) + 1 FROM leases WHERE project = $1) AS turns`

// Wake notes that a project's queue has work. A worker that holds it will look again.
func (s *Store) Wake(ctx context.Context, queue, project string) error {
	now, err := s.now(ctx)
	if err != nil {
		return err
	}
	_, err = s.change(ctx, `INSERT INTO leases (name, project, turn, since, wanted, place, token, expires) VALUES ($2, $1, (`+nextTurn+`), $3, 1, '', '', 0)
		ON CONFLICT (name) DO UPDATE SET wanted = 1, place = '', expires = CASE WHEN leases.token = '' THEN 0 ELSE leases.expires END`,
		project, queue, now)
	return err
}

const available = `FROM leases WHERE project <> '' AND expires < $1 AND place = $2`

// Take leases the queue whose turn it is, among those that wait for a place, or with "" for none. It returns nil if there is none.
func (s *Store) Take(ctx context.Context, place string) (*Lease, error) {
	now, err := s.now(ctx)
	if err != nil {
		return nil, err
	}
	var name string
	token := rand.Text()
	err = s.on(ctx).QueryRowContext(ctx, `UPDATE leases SET token = $3, expires = $4, wanted = 0, place = ''
		WHERE name = (SELECT name `+available+` ORDER BY turn, since LIMIT 1`+s.rowLock("FOR UPDATE SKIP LOCKED")+`) RETURNING name`,
		now, place, token, now+int64(s.lease)).Scan(&name)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return s.newLease(name, token), nil
}

// Available returns how many times Take would succeed, up to a limit.
func (s *Store) Available(ctx context.Context, place string, limit int) (n int, err error) {
	now, err := s.now(ctx)
	if err == nil {
		err = s.on(ctx).QueryRowContext(ctx, `SELECT COUNT(*) FROM (SELECT 1 `+available+` LIMIT $3) AS some_queues`, now, place, limit).Scan(&n)
	}
	return n, outage(err)
}

// Awaited reports whether a queue waits for a place, as it does while no worker there answers.
func (s *Store) Awaited(ctx context.Context, place string) (bool, error) {
	n, err := s.Available(ctx, place, 1)
	return n > 0, err
}

// Rest says what is left in a queue that is given back. The zero value means nothing until the next Wake.
type Rest struct {
	More bool
	// After delays the next turn, and Place keeps it for the workers there. A Wake undoes both.
	After time.Duration
	Place string
}

// Release gives a queue back, and reports whether it can be taken again at once.
func (l *Lease) Release(ctx context.Context, rest Rest) (ready bool, err error) {
	l.stopRenewal()
	s := l.store
	err = s.Atomically(Unfenced(ctx), func(ctx context.Context) error {
		var (
			project string
			wanted  bool
		)
		err := s.on(ctx).QueryRowContext(ctx, `SELECT project, wanted = 1 FROM leases WHERE name = $1 AND token = $2`+s.rowLock("FOR UPDATE"), l.Name, l.token).Scan(&project, &wanted)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if wanted {
			rest = Rest{More: true}
		}
		if !rest.More {
			_, err = s.change(ctx, `DELETE FROM leases WHERE name = $1`, l.Name)
			return err
		}
		now, err := s.now(ctx)
		if err != nil {
			return err
		}
		var expires int64
		if ready = rest == (Rest{More: true}); rest.After > 0 {
			expires = now + int64(rest.After)
		}
		_, err = s.change(ctx, `UPDATE leases SET turn = (`+nextTurn+`), since = $3, token = '', expires = $4, place = $5 WHERE name = $2`, project, l.Name, now, expires, rest.Place)
		return err
	})
	return ready && err == nil, err
}

// Attended reports whether a worker holds a queue.
func (s *Store) Attended(ctx context.Context, queue string) (bool, error) {
	now, err := s.now(ctx)
	if err != nil {
		return false, err
	}
	held, err := column[int](ctx, s, `SELECT 1 FROM leases WHERE name = $1 AND token <> '' AND expires >= $2`, queue, now)
	return len(held) > 0, err
}

// Seize leases one queue out of turn. It returns nil if a worker holds it.
func (s *Store) Seize(ctx context.Context, queue string) (*Lease, error) {
	now, err := s.now(ctx)
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	// A plain UPDATE would not wait for a write that has passed checkFence.
	taken, err := s.change(ctx, `UPDATE leases SET token = $2, expires = $3
		WHERE name = (SELECT name FROM leases WHERE name = $1 AND (token = '' OR expires < $4)`+s.rowLock("FOR UPDATE")+`)`, queue, token, now+int64(s.lease), now)
	if taken == 0 {
		return nil, err
	}
	return s.newLease(queue, token), nil
}
