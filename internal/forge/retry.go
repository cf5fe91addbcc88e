package forge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/kiso-iac/kiso/internal/pause"
)

const (
	// MaxWait is the longest that one request waits for rate limits, in all.
	// A request that would wait longer, or past its context's deadline, fails
	// at once with ErrRateLimited.
	MaxWait = 5 * time.Minute

	maxRepeats = 3
	firstPause = 500 * time.Millisecond
)

// retrier waits out rate limits and repeats harmless requests. It sits above
// the layer that signs requests, so that a token that expires during a wait
// is renewed.
type retrier struct {
	next http.RoundTripper

	// A limit holds back every request: GitHub may ban a client that goes on.
	mu    sync.Mutex
	limit requestError
	until time.Time
}

func (r *retrier) client() *http.Client { return &http.Client{Transport: r} }

func (r *retrier) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	body, err := rewindable(req)
	if err != nil {
		return nil, err
	}
	err = r.do(req.Context(), func() (err error) {
		attempt := req.Clone(req.Context())
		attempt.Body = body()
		resp, err = r.next.RoundTrip(attempt) //nolint:bodyclose // handed to the caller
		return err
	})
	return resp, err
}

// do calls attempt until it succeeds or fails for good.
func (r *retrier) do(ctx context.Context, attempt func() error) error {
	giveUp := time.Now().Add(MaxWait)
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(giveUp) {
		giveUp = deadline
	}
	for limits, repeats := 0, 0; ; {
		if err := r.awaitLimit(ctx, giveUp); err != nil {
			return err
		}
		err := attempt()
		e, ok := errors.AsType[*requestError](err)
		switch {
		case !ok || ctx.Err() != nil:
			return err
		case e.limited:
			r.hold(e, cmp.Or(e.after, time.Minute<<limits))
			if e.after == 0 {
				limits++
			}
		case e.transient() && repeats < maxRepeats:
			if !pause.For(ctx, firstPause<<repeats) {
				return ctx.Err()
			}
			repeats++
		default:
			return err
		}
	}
}

func (e *requestError) transient() bool {
	// GitLab answers 409 while another update of a commit's status is under way.
	return e.harmless && (e.status == 0 || e.status == http.StatusConflict || e.status >= http.StatusInternalServerError)
}

func (r *retrier) hold(e *requestError, d time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if until := time.Now().Add(d); until.After(r.until) {
		r.limit, r.until = *e, until
	}
}

func (r *retrier) awaitLimit(ctx context.Context, giveUp time.Time) error {
	r.mu.Lock()
	limit, until := r.limit, r.until
	r.mu.Unlock()
	if limit.after = time.Until(until); limit.after <= 0 {
		return nil
	}
	if until.After(giveUp) {
		return &limit
	}
	if !pause.For(ctx, limit.after) {
		return ctx.Err()
	}
	return nil
}

// rewindable returns a source of copies of req's body. GitLab's client sets
// no GetBody.
func rewindable(req *http.Request) (func() io.ReadCloser, error) {
	if req.Body == nil || req.Body == http.NoBody {
		return func() io.ReadCloser { return nil }, nil
	}
	data, err := io.ReadAll(req.Body)
	return func() io.ReadCloser { return io.NopCloser(bytes.NewReader(data)) }, err
}
