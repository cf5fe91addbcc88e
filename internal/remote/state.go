package remote

import (
	"context"
	"fmt"
	"net/http"

	"github.com/kiso-iac/kiso/internal/api"
	"github.com/kiso-iac/kiso/internal/deploy"
	"github.com/kiso-iac/kiso/internal/store"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// State returns a target's state as the server last saw it.
func (p *Pipeline) State(ctx context.Context, t *deploy.Target) (*tfstate.State, error) {
	return p.StateVersion(ctx, t, 0)
}

// StateVersion returns one of the server's copies of a target's state.
func (p *Pipeline) StateVersion(ctx context.Context, t *deploy.Target, number int) (*tfstate.State, error) {
	var raw []byte
	if err := p.Call(ctx, http.MethodGet, fmt.Sprintf("%s/state?version=%d", t.Deployment.ID, number), nil, &raw); err != nil && !Refused(err, http.StatusNotFound) {
		return nil, err
	}
	if len(raw) == 0 {
		return &tfstate.State{}, nil
	}
	return tfstate.Parse(raw)
}

// Outputs returns a target's. Only reveal takes the right to read state.
func (p *Pipeline) Outputs(ctx context.Context, t *deploy.Target, reveal bool) (map[string]tfstate.Output, error) {
	if reveal {
		state, err := p.State(ctx, t)
		if err != nil {
			return nil, err
		}
		return state.Outputs, nil
	}
	var answer api.Outputs
	if err := p.Call(ctx, http.MethodGet, t.Deployment.ID+":outputs", nil, &answer); !Refused(err, http.StatusNotFound) {
		return answer.Outputs, err
	}
	return nil, nil
}

// StateVersions lists the server's copies of a target's state, oldest first.
func (p *Pipeline) StateVersions(ctx context.Context, t *deploy.Target) ([]*store.StateVersion, error) {
	h, err := p.history(ctx, t)
	return h.States, err
}

// PushState replaces a target's state. Without force it refuses another lineage or an older serial.
func (p *Pipeline) PushState(ctx context.Context, t *deploy.Target, next *tfstate.State, force bool) (*store.StateVersion, error) {
	if t.Stack != nil && t.Stack.LocalStatePath() == "" {
		return nil, deploy.ErrOwnBackend
	}
	if t.Deployment.Repository != "" { // one that was named is there already
		if err := p.Call(ctx, http.MethodPost, p.Location+":ensureStack", deploy.Member{Key: t.Deployment.Key, Name: t.Name}, nil); err != nil {
			return nil, err
		}
	}
	var v store.StateVersion
	return &v, p.Call(ctx, http.MethodPut, fmt.Sprintf("%s/state?force=%t", t.Deployment.ID, force), next.Raw, &v)
}

// Unlock frees a target: it cancels its revisions that are under way, and breaks its lock.
// Each holder is put to confirm first. It reports whether there was any.
func (p *Pipeline) Unlock(ctx context.Context, t *deploy.Target, confirm func(holder string) error) (freed bool, err error) {
	h, err := p.history(ctx, t)
	if err != nil {
		return false, err
	}
	release := func(holder, path string, request any) error {
		if err := confirm(holder); err != nil {
			return err
		}
		freed = true
		return p.Call(ctx, http.MethodPost, path, request, nil)
	}
	for _, r := range h.Revisions {
		if r.Silent != "" {
			holder := "the apply of " + r.Revision.ID() + " on " + r.Silent + ", which does not answer; go on only if you know that its engine is dead"
			if err := release(holder, r.Name+":giveUp", nil); err != nil {
				return false, err
			}
		} else if !r.Ended() {
			if err := release("the apply of "+r.Revision.ID()+" by "+r.Revision.Author+", which will be stopped", r.Name+":cancel", nil); err != nil {
				return false, err
			}
		}
	}
	var lock struct{ LockID, Who, CreateTime string }
	switch err := p.Call(ctx, http.MethodGet, "/v1/"+t.Deployment.ID+":exportLock", nil, &lock); {
	case Refused(err, http.StatusBadRequest), Refused(err, http.StatusNotFound): // not locked
		return freed, nil
	case err != nil:
		return false, err
	}
	err = release(lock.Who+" since "+lock.CreateTime, "/v1/"+t.Deployment.ID+":unlock", map[string]string{"lockId": lock.LockID})
	return freed, err
}
