package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/kiso-iac/kiso/internal/bucket"
)

// recordFormat is the version of every JSON record among the blobs.
const recordFormat = 1

// create writes a blob unless the key is taken, in which case the first one
// stays. When it returns nil the blob is whole and durable.
func (s *Store) create(ctx context.Context, key string, content io.Reader) error {
	if err := s.write(ctx, key, content); !errors.Is(err, bucket.ErrExists) {
		return err
	}
	return nil
}

// write is create that fails with bucket.ErrExists.
func (s *Store) write(ctx context.Context, key string, content io.Reader) error {
	sealed, err := s.ring.SealStream(ctx, content)
	if err == nil {
		err = s.blobs.Write(ctx, key, sealed)
	}
	return outage(err)
}

// createRecord writes a record with its kind and format, so that it can be
// read without the database.
func (s *Store) createRecord(ctx context.Context, key, kind string, record any) error {
	text, err := json.MarshalIndent(struct {
		Kind   string `json:"kind"`
		Format int    `json:"format"`
		Record any    `json:"record"`
	}{kind, recordFormat, record}, "", "  ")
	if err != nil {
		return err
	}
	return s.create(ctx, key, bytes.NewReader(text))
}

func (s *Store) openSealed(ctx context.Context, key string) (io.ReadCloser, error) {
	blob, err := s.blobs.Open(ctx, key)
	if errors.Is(err, bucket.ErrNotFound) {
		return nil, fmt.Errorf("%s: %w", key, ErrNotFound)
	}
	return download{blob}, outage(err)
}

func (s *Store) exists(ctx context.Context, key string) error {
	blob, err := s.openSealed(ctx, key)
	if err != nil {
		return err
	}
	return blob.Close()
}

// read opens one of the store's own blobs.
func (s *Store) read(ctx context.Context, key string) (io.ReadCloser, error) {
	blob, err := s.openSealed(ctx, key)
	if err != nil {
		return nil, err
	}
	plain, err := s.ring.UnsealStream(ctx, blob)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", key, err), blob.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{plain, blob}, nil
}

// A server's files are blobs that belong to its records: sources, uploads and imported states.

func fileKey(id string) string { return "files/" + id }

// PutFile stores a server's file under a new ID.
func (s *Store) PutFile(ctx context.Context, id string, content io.Reader) error {
	return s.create(ctx, fileKey(id), content)
}

// OpenFile opens a server's file.
func (s *Store) OpenFile(ctx context.Context, id string) (io.ReadCloser, error) {
	return s.read(ctx, fileKey(id))
}

// RemoveFile deletes a server's file, if it is there.
func (s *Store) RemoveFile(ctx context.Context, id string) error {
	return s.blobs.Discard(ctx, fileKey(id))
}

// Bucket returns a folder among the blobs for records that hold no secrets. Backups include it.
func (s *Store) Bucket(name string) *bucket.Bucket { return s.blobs.Below(name) }
