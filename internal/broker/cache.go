package broker

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
)

// LoadSchema returns the schema of the program with the given hash, from the
// cache in dir. Of the processes that find none there, one asks the provider.
func LoadSchema(ctx context.Context, dir, hash string, p Program) (*Schema, error) {
	path := filepath.Join(dir, fmt.Sprintf("%x.v1", sha256.Sum256([]byte(hash))))
	s := readSchema(path)
	if s == nil {
		var err error
		if s, err = fill(ctx, path, p); err != nil {
			return nil, fmt.Errorf("cache the provider's schema: %w", err)
		}
	}
	return s, s.check()
}

func fill(ctx context.Context, path string, p Program) (*Schema, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	if s := readSchema(path); s != nil {
		return s, nil
	}
	// Every run shares the answer, so nothing of this one may shape it.
	s, err := Program{Path: p.Path, Dir: p.Sockets, Sockets: p.Sockets, Command: p.Command}.ask(ctx)
	if err != nil {
		return nil, err
	}
	content, _ := s.MarshalBinary() // it cannot fail
	return s, renameio.WriteFile(path, content, 0o644, renameio.WithTempDir(filepath.Dir(path)))
}

// readSchema returns nil for a file that is missing or damaged.
func readSchema(path string) *Schema {
	var s Schema
	if content, _ := os.ReadFile(path); s.decode(content) != nil {
		return nil
	}
	return &s
}

// MarshalBinary returns the schema with a checksum.
func (s *Schema) MarshalBinary() ([]byte, error) {
	content := append(protowire.AppendBytes(nil, s.identities), s.types...)
	return binary.BigEndian.AppendUint32(content, crc32.ChecksumIEEE(content)), nil
}

// UnmarshalBinary undoes MarshalBinary.
func (s *Schema) UnmarshalBinary(content []byte) error { return s.decode(bytes.Clone(content)) }

// decode keeps content.
func (s *Schema) decode(content []byte) error {
	end := len(content) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(content[:end]) != binary.BigEndian.Uint32(content[end:]) {
		return errMalformed
	}
	identities, size := protowire.ConsumeBytes(content[:end])
	if size < 0 {
		return errMalformed
	}
	s.types, s.identities = content[size:end], identities
	return nil
}

func (p Program) ask(ctx context.Context) (*Schema, error) {
	var s Schema
	provider := p.start()
	get := func(method string, into *message) error {
		return provider.call(ctx, method, nil, func(reply *message) error { *into = *reply; return nil })
	}
	err := get(methodSchema, &s.types)
	if err == nil {
		// The engines take a provider from before identities as one that has none.
		if err = get(methodIdentities, &s.identities); status.Code(err) == codes.Unimplemented {
			err = nil
		}
	}
	if crash := provider.stop(); crash != nil {
		return nil, crash
	}
	return &s, err
}
