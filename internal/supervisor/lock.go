package supervisor

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kiso-iac/kiso/internal/run"
)

// unlock frees the backend's lock with the spec's ID, or else reports its holder.
func (s *supervisor) unlock(ctx context.Context) (err error) {
	if s.spec.LockID != "" {
		return s.forceUnlock(ctx, s.spec.LockID, false)
	}
	s.result.Holder, err = s.probeLock(ctx, false)
	return err
}

func (s *supervisor) forceUnlock(ctx context.Context, id string, tidy bool) error {
	return s.runText(ctx, command{args: slices.Concat([]string{"force-unlock", "-force"}, s.earlyVarArgs(), []string{"--", id}), tidy: tidy})
}

// probeGotLock matches the errors that `state rm` reaches only with the lock in hand.
var probeGotLock = regexp.MustCompile(`(?i)No state file was found|Invalid target address`)

// probeLock returns the holder of the backend's lock, or nil if it is free.
func (s *supervisor) probeLock(ctx context.Context, tidy bool) (*run.LockHolder, error) {
	// No command shows a lock, but this one changes nothing and fails on it.
	args := append([]string{"state", "rm", "-dry-run"}, s.earlyVarArgs()...)
	err := s.runText(ctx, command{args: append(args, "kiso_probe.none"), tidy: tidy})
	if err == nil || probeGotLock.MatchString(err.Error()) {
		return nil, nil
	}
	if holder := lockHolder(err.Error()); holder != nil {
		return holder, nil
	}
	return nil, err
}

// freeOwnLock frees the backend's lock if it is provably that of a killed engine, whose whole
// group is dead. The locks of local and hosted state have ended with it.
func (s *supervisor) freeOwnLock(ctx context.Context, st *stream) {
	mayNotLock := s.spec.NoLock || slices.ContainsFunc(s.env, func(pair string) bool { return isExtraArgs(pair) && strings.Contains(pair, "-lock=") })
	if s.spec.Config.Backend.Kind != run.BackendOwn || mayNotLock || len(st.working) == 0 {
		return
	}
	holder, err := s.probeLock(ctx, true)
	if holder != nil && st.took(holder) {
		if err = s.forceUnlock(ctx, holder.ID, true); err == nil {
			s.result.Freed = holder
			s.note("freed the lock %s, which the killed engine held", holder.ID)
		}
	}
	if err != nil {
		s.warn("Kiso could not free the killed engine's lock", err)
	}
}

// lockTime is how the engine prints when a lock was made, by its holder's clock.
const lockTime = "2006-01-02 15:04:05.999999999 -0700 MST"

// took reports whether a lock is that of an engine which died at work on a resource. It held
// the lock from before its first resource and never gave it up, so a lock from that time is its own.
// A later one means that somebody has broken it meanwhile.
func (st *stream) took(holder *run.LockHolder) bool {
	created, err := time.Parse(lockTime, holder.Created)
	return err == nil && len(st.working) > 0 && !created.Before(st.began) && created.Before(st.firstWork)
}

func (s *supervisor) lockTimeout() string {
	if s.spec.NoLock {
		return "-lock=false"
	}
	return "-lock-timeout=" + s.spec.LockTimeout.String()
}
