package store

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func take(t *testing.T, s *Store, place string) *Lease {
	t.Helper()
	l, err := s.Take(t.Context(), place)
	must(t, err)
	if l != nil {
		t.Cleanup(l.stopRenewal)
	}
	return l
}

func release(t *testing.T, l *Lease, rest Rest) {
	t.Helper()
	_, err := l.Release(t.Context(), rest)
	must(t, err)
}

// runOut does to a lease what time does while its holder is paused.
func runOut(t *testing.T, l *Lease) {
	t.Helper()
	l.stopRenewal()
	_, err := l.store.change(t.Context(), `UPDATE leases SET expires = 1 WHERE name = $1`, l.Name)
	must(t, err)
}

func fairTurns(t *testing.T, cfg Config) {
	s, _ := open(t, cfg)
	wake := func(project string, queues int) {
		for i := range queues {
			must(t, s.Wake(t.Context(), fmt.Sprint(project, i), project))
		}
	}
	var order strings.Builder
	serve := func(turns int) {
		for range turns {
			l := take(t, s, "")
			order.WriteString(l.Name[:1])
			// The one queue of "c" always has more to do.
			release(t, l, Rest{More: l.Name == "c0"})
		}
		order.WriteString(" ")
	}
	wake("a", 30)
	serve(10)
	wake("b", 3) // a late project neither waits for the rest of a busy one, nor makes up for the turns that it missed
	serve(8)
	wake("c", 1)
	serve(6)
	if got := order.String(); got != "aaaaaaaaaa abababaa acacac " {
		t.Errorf("served %s", got)
	}
}

func pinnedQueue(t *testing.T, cfg Config) {
	s, _ := open(t, cfg)
	ctx := t.Context()
	must(t, s.Wake(ctx, "q", "p"))
	l := take(t, s, "")
	if seized, err := s.Seize(ctx, "q"); seized != nil || err != nil || take(t, s, "") != nil {
		t.Fatalf("a held queue was taken again (%v)", err)
	}
	must(t, s.Wake(ctx, "q", "p"))
	release(t, l, Rest{}) // work that came meanwhile is not forgotten
	release(t, take(t, s, ""), Rest{More: true, Place: "m1"})
	if awaited, err := s.Awaited(ctx, "m1"); !awaited || err != nil || take(t, s, "") != nil || take(t, s, "m2") != nil {
		t.Fatalf("the queue does not wait for its place (%v)", err)
	}
	release(t, take(t, s, "m1"), Rest{More: true, After: time.Hour})
	if take(t, s, "") != nil {
		t.Fatal("the queue did not wait")
	}
	must(t, s.Wake(ctx, "q", "p"))
	if release(t, take(t, s, ""), Rest{}); take(t, s, "") != nil {
		t.Fatal("an empty queue was taken")
	}
}

func fencing(t *testing.T, cfg Config) {
	s, d := open(t, cfg)
	must(t, s.Wake(t.Context(), "q", "p"))
	old := take(t, s, "")
	ctx := old.Fence(t.Context())
	r := &Revision{Deployment: d.ID, Preview: addPreview(t, s, d, PreviewReady, time.Now()).ID}
	must(t, s.BeginRevision(ctx, r))
	runOut(t, old)
	current, err := s.AddAppliedState(ctx, r, stateWith(t, 1, ""), false) // nobody has taken it yet
	must(t, err)

	next := take(t, s, "").Fence(t.Context())
	r.Status = RevisionFailed
	for what, err := range map[string]error{
		"a record": s.WriteRecords(ctx, nil, Record{Name: "a/b"}), "a log": s.AppendLog(ctx, "j", []byte("x")),
		"the end of a revision": s.FinishRevision(ctx, r, strings.NewReader("")),
	} {
		if !errors.Is(err, ErrFenced) {
			t.Errorf("%s: %v", what, err)
		}
	}
	if s.BeginRevision(next, &Revision{Deployment: d.ID, Preview: addPreview(t, s, d, PreviewReady, time.Now()).ID}) == nil {
		t.Fatal("the deployment's lock went with the lease")
	}
	fenced, err := s.AddAppliedState(ctx, r, stateWith(t, 2, ""), false)
	must(t, errors.Join(err, s.FinishRevision(next, r, strings.NewReader(""))))
	late, err := s.AddAppliedState(t.Context(), r, stateWith(t, 3, ""), false)
	must(t, err)
	again, err := s.AddAppliedState(t.Context(), r, stateWith(t, 3, ""), false)
	must(t, err)
	latest, err := s.LatestState(next, d.ID)
	must(t, err)
	if current.Aside || !fenced.Aside || !late.Aside || again.Number != late.Number || latest.Number != current.Number {
		t.Errorf("current %+v\nfenced %+v\nlate %+v\nlatest %+v", current, fenced, late, latest)
	}
	if kept, err := s.ReadState(late); err != nil || kept.Serial != 3 {
		t.Errorf("the late state reads as %v, %v", kept, err)
	}
	if release(t, old, Rest{}); s.WriteRecords(next, nil, Record{Name: "a/b"}) != nil {
		t.Error("the old holder gave back the new one's lease")
	}
}

func duties(t *testing.T, cfg Config) {
	s, _ := open(t, cfg)
	cfg.Lease = time.Second
	hasty, _ := open(t, cfg)
	ctx := t.Context()
	first, err := hasty.Lead(ctx, "watch")
	must(t, errors.Join(err, s.Nudge(ctx, "watch")))
	for _, want := range []bool{true, false} {
		if nudged, err := first.Nudged(ctx); nudged != want || err != nil {
			t.Errorf("nudged is %t, %v", nudged, err)
		}
	}
	if take(t, s, "") != nil {
		t.Error("a duty was taken as a queue")
	}
	must(t, s.FreeLeases(ctx))
	second, err := s.Lead(ctx, "watch")
	must(t, err)
	<-first.Lost()
	if third, err := s.Lead(ctx, "watch"); third != nil || err != nil {
		t.Errorf("two lead at once (%v)", err)
	}
	must(t, second.Resign(ctx))
}

func locks(t *testing.T, cfg Config) {
	first, _ := open(t, cfg)
	second := first
	if first.Shared() {
		second, _ = open(t, cfg)
	}
	must(t, first.WriteRecords(t.Context(), nil, Record{Name: "n/1", Detail: []byte("0")}))
	var wg sync.WaitGroup
	for i := range 40 {
		s := []*Store{first, second}[i%2]
		wg.Go(func() {
			ctx, unlock, err := s.Lock(t.Context(), "n")
			if err != nil {
				t.Error(err)
				return
			}
			defer unlock()
			r, err := s.Record(ctx, "n/1")
			n, _ := strconv.Atoi(string(r.Detail))
			r.Detail = []byte(strconv.Itoa(n + 1))
			if err := errors.Join(err, s.WriteRecords(ctx, nil, r)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if r, err := first.Record(t.Context(), "n/1"); string(r.Detail) != "40" {
		t.Errorf("counted %s, %v", r.Detail, err)
	}
}

func stalledLock(t *testing.T, cfg Config) {
	other, _ := open(t, cfg)
	cfg.Lease = time.Second
	slow, _ := open(t, cfg)
	stale, unlock, err := slow.Lock(t.Context(), "n")
	must(t, err)
	defer unlock()
	_, unlockOther, err := other.Lock(t.Context(), "n")
	must(t, err)
	defer unlockOther()
	if slow.WriteRecords(stale, nil, Record{Name: "n/1"}) == nil {
		t.Error("a holder wrote after it had lost its lock")
	}
}
