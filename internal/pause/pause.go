// Package pause owns the wait between two polls or tries.
package pause

import (
	"context"
	"time"
)

// For waits, and returns false as soon as ctx ends.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
