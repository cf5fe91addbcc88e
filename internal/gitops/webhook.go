package gitops

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/kiso-iac/kiso/internal/bucket"
	"github.com/kiso-iac/kiso/internal/forge"
)

// maxWebhook is the most that GitHub sends.
const maxWebhook = 25 << 20

// webhookMemory is as long as any forge offers to send a delivery again.
const webhookMemory = 7 * 24 * time.Hour

type delivery struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
}

// Webhook answers a forge's deliveries: 202 for a new one, 200 for a repeat, and 401 for one that is not signed.
func (r *Reconciler) Webhook(kind forge.Kind, secret string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxWebhook))
		if err != nil {
			http.Error(w, "the delivery is too large, or broke off", http.StatusRequestEntityTooLarge)
			return
		}
		event, err := forge.ParseWebhook(kind, secret, req.Header, body)
		if err != nil {
			r.Log.Warn("refused a webhook", "from", req.RemoteAddr, "error", err)
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		key := fmt.Sprintf("webhooks/%.16x", sha256.Sum256([]byte(event.ID)))
		err = r.Memory.GetRecord(req.Context(), key, &delivery{})
		if err == nil || !event.Relevant {
			return
		}
		if errors.Is(err, bucket.ErrNotFound) {
			err = r.Memory.PutRecord(req.Context(), key, "webhook", delivery{event.ID, time.Now().UTC()})
		}
		if err != nil {
			r.Log.Error("cannot store a webhook", "error", err)
			http.Error(w, "the delivery could not be stored", http.StatusServiceUnavailable)
			return
		}
		r.Arrived()
		w.WriteHeader(http.StatusAccepted)
	}
}

// forgetWebhooks leaves what it cannot delete for the next time.
func (r *Reconciler) forgetWebhooks(ctx context.Context) {
	keys, _ := r.Memory.List(ctx, "webhooks")
	for _, key := range keys {
		var d delivery
		if r.Memory.GetRecord(ctx, key, &d) == nil && time.Since(d.Time) > webhookMemory {
			_ = r.Memory.Remove(ctx, key)
		}
	}
}
