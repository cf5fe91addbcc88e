package objects

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/kiso-iac/kiso/internal/store"
)

// Limits on one object.
const (
	MaxObjectBytes = 1 << 30
	MaxNameBytes   = 1024
)

var errObjectSize = fmt.Errorf("%w: an object holds at most %d MiB", ErrTooLarge, MaxObjectBytes>>20)

// Put writes an object. Readers see all of it or none, and it is on disk
// when Put returns.
func (s *Store) Put(bucket, name string, content io.Reader) (Object, error) {
	b, err := s.bucket(bucket)
	if err != nil {
		return Object{}, err
	}
	return s.put(target{bucket: b, name: name}, content)
}

func (s *Store) put(t target, content io.Reader) (Object, error) {
	d, err := s.newDraft(t)
	if err != nil {
		return Object{}, err
	}
	defer d.discard()
	if err := d.append(content); err != nil {
		return Object{}, err
	}
	return s.commit(d)
}

// target says where content goes, and on what conditions.
type target struct {
	bucket            bucket
	name, contentType string
	ifGeneration      *int64
	wantMD5, wantCRC  string // in base64, or empty
}

// draft is content that is not an object yet.
type draft struct {
	target
	path string
	size int64
	md5  hash.Hash
	crc  hash.Hash32
}

func (s *Store) newDraft(t target) (*draft, error) {
	if n := t.name; n == "" || n == "." || n == ".." || len(n) > MaxNameBytes || !utf8.ValidString(n) || strings.ContainsAny(n, "\x00\r\n") {
		return nil, fmt.Errorf(`%w: object name %.100q must be 1 to %d bytes of UTF-8 on one line, other than "." and ".."`, ErrInvalid, n, MaxNameBytes)
	}
	d := &draft{target: t, path: filepath.Join(s.scratch, rand.Text()), md5: md5.New(), crc: crc32.New(crc32.MakeTable(crc32.Castagnoli))}
	return d, os.WriteFile(d.path, nil, 0o600)
}

// append adds content. After an error the draft holds what was read until
// then, so that an upload can resume.
func (d *draft) append(content io.Reader) error {
	f, err := os.OpenFile(d.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(draftWriter{d, f}, content)
	return errors.Join(err, f.Close())
}

type draftWriter struct {
	*draft
	file *os.File
}

func (w draftWriter) Write(p []byte) (int, error) {
	if w.size+int64(len(p)) > MaxObjectBytes {
		return 0, errObjectSize
	}
	n, err := w.file.WriteAt(p, w.size)
	w.md5.Write(p[:n])
	w.crc.Write(p[:n])
	w.size += int64(n)
	return n, err
}

func (d *draft) discard() { _ = os.Remove(d.path) }

// commit makes the content durable before the index names it: a crash in
// between wastes a file, and never leaves an object without content.
func (s *Store) commit(d *draft) (Object, error) {
	if err := cmp.Or(checkHash("MD5", d.wantMD5, d.md5), checkHash("CRC32C", d.wantCRC, d.crc)); err != nil {
		return Object{}, err
	}
	o := Object{
		Bucket: d.bucket.name, Name: d.name, Size: d.size, ContentType: cmp.Or(d.contentType, "application/octet-stream"),
		MD5: d.md5.Sum(nil), CRC32C: d.crc.Sum32(), File: store.NewID("o"),
	}
	content, err := os.Open(d.path)
	if err != nil {
		return Object{}, err
	}
	defer content.Close()
	if err := s.index.PutFile(context.Background(), o.File, content); err != nil {
		return Object{}, err
	}
	o.Generation, err = s.publish(o, d.target)
	// After any other error, the index may name it after all.
	if errors.Is(err, ErrNotFound) || errors.Is(err, errPrecondition) {
		s.release(o)
	}
	return o, err
}

// publish makes o the live object and returns its generation.
func (s *Store) publish(o Object, t target) (int64, error) {
	ctx, unlock, err := s.lock(o.Bucket)
	if err != nil {
		return 0, err
	}
	defer unlock()
	// During the upload, the bucket's name may have passed to another project.
	if b, err := s.bucket(o.Bucket); err != nil || b != t.bucket {
		return 0, cmp.Or(err, fmt.Errorf("bucket %s: %w", o.Bucket, ErrNotFound))
	}
	old, err := s.stat(o.Bucket, o.Name, 0)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return 0, err
	}
	if err := checkGeneration(t.ifGeneration, old); err != nil {
		return 0, err
	}
	o.Generation = max(time.Now().UnixMicro(), old.Generation+1)
	if err := s.index.SetObject(ctx, store.Object(o)); err != nil {
		return 0, err
	}
	if old.File != "" {
		s.release(old)
	}
	return o.Generation, nil
}

func checkHash(name, want string, h hash.Hash) error {
	if got := base64.StdEncoding.EncodeToString(h.Sum(nil)); want != "" && want != got {
		return fmt.Errorf("%w: the content's %s is %s, not %.40s; upload it again", ErrInvalid, name, got, want)
	}
	return nil
}
