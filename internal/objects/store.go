// Package objects keeps the server's own buckets in its store, and serves the part
// of the Cloud Storage JSON API that gcloud needs to use them. As in a bucket
// without versioning, only the live generation is kept.
package objects

import (
	"context"
	"errors"
	"os"

	"github.com/kiso-iac/kiso/internal/store"
)

// Errors that the caller's input causes. Test for them with errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrInvalid  = errors.New("invalid request")
	ErrConflict = errors.New("conflict")
	ErrTooLarge = errors.New("too large")

	errPrecondition = errors.New("precondition failed")
	errBusy         = errors.New("limit reached")
)

// Store is the buckets. Any number of processes may use them, but a resumable upload stays with one.
type Store struct {
	index    *store.Store
	scratch  string
	sessions sessions
}

// New returns the buckets in a store. Content on its way in or out lies in the folder scratch.
func New(index *store.Store, scratch string) (*Store, error) {
	return &Store{index: index, scratch: scratch}, os.MkdirAll(scratch, 0o700)
}

// lock makes a look-up in a bucket and the step that depends on it one action.
func (s *Store) lock(bucket string) (context.Context, func(), error) {
	return s.index.Lock(context.Background(), "buckets/"+bucket)
}

// after returns a string that sorts after all UTF-8 that starts with prefix,
// and before any other that follows prefix.
func after(prefix string) string { return prefix + "\xff" }
