package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"github.com/kiso-iac/kiso/internal/store"
)

// Object describes one generation of an object.
type Object store.Object

// Created returns when the generation was written.
func (o Object) Created() time.Time { return time.UnixMicro(o.Generation) }

// Read opens an object. Generation 0 is the live one. The reader keeps its
// content even if the object is replaced or deleted meanwhile.
func (s *Store) Read(bucket, name string, generation int64) (io.ReadSeekCloser, Object, error) {
	for tried := ""; ; {
		o, err := s.stat(bucket, name, generation)
		if err != nil {
			return nil, Object{}, err
		}
		f, err := s.spool(o)
		if err == nil {
			return f, o, nil
		}
		if !errors.Is(err, store.ErrNotFound) || o.File == tried {
			return nil, Object{}, err
		}
		tried = o.File // it has just been replaced
	}
}

// spool copies content to a file with no name, since ranges and zips need to seek.
func (s *Store) spool(o Object) (*os.File, error) {
	content, err := s.index.OpenFile(context.Background(), o.File)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	f, err := os.CreateTemp(s.scratch, "object-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(f.Name()); err == nil {
		_, err = io.Copy(f, content)
	}
	if err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// List returns the objects whose names start with prefix, in byte order.
func (s *Store) List(bucket, prefix string) ([]Object, error) {
	if _, err := s.bucket(bucket); err != nil {
		return nil, err
	}
	return s.scan(bucket, prefix, after(prefix), math.MaxInt32)
}

// page is a part of a listing. Unless next is empty, the rest starts there.
type page struct {
	objects  []Object
	prefixes []string
	next     string
}

// page lists at most size entries from a name on. Names with the delimiter
// after the prefix fold into one entry, at the cost of one look-up.
func (s *Store) page(bucket, prefix, delimiter, from string, size int) (page, error) {
	const batch = 50
	var p page
	from = max(from, prefix)
	for {
		found, err := s.scan(bucket, from, after(prefix), batch)
		if err != nil || len(found) == 0 {
			return p, err
		}
		for _, o := range found {
			if o.Name < from {
				continue
			}
			if len(p.objects)+len(p.prefixes) == size {
				p.next = o.Name
				return p, nil
			}
			if folder, _, ok := strings.Cut(o.Name[len(prefix):], delimiter); ok && delimiter != "" {
				p.prefixes = append(p.prefixes, prefix+folder+delimiter)
				from = after(prefix + folder + delimiter)
			} else {
				p.objects = append(p.objects, o)
				from = o.Name + "\x01"
			}
		}
	}
}

// RemoveAll deletes the objects whose names start with prefix. One that is replaced meanwhile stays.
func (s *Store) RemoveAll(bucket, prefix string) error {
	found, err := s.scan(bucket, prefix, after(prefix), math.MaxInt32)
	for _, o := range found {
		if err := s.remove(bucket, o.Name, o.Generation, nil); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return err
}

func (s *Store) remove(bucket, name string, generation int64, ifGeneration *int64) error {
	ctx, unlock, err := s.lock(bucket)
	if err != nil {
		return err
	}
	defer unlock()
	o, err := s.stat(bucket, name, generation)
	if err != nil {
		return err
	}
	if err := checkGeneration(ifGeneration, o); err != nil {
		return err
	}
	if err := s.index.RemoveObject(ctx, store.Object(o)); err != nil {
		return err
	}
	s.release(o)
	return nil
}

// release frees the content of an object that the index no longer names.
// The change has happened by then, so a failure only wastes space.
func (s *Store) release(o Object) { _ = s.index.RemoveFile(context.Background(), o.File) }

func (s *Store) stat(bucket, name string, generation int64) (Object, error) {
	found, err := s.scan(bucket, name, name+"\x00", 1)
	switch {
	case err != nil:
		return Object{}, err
	case len(found) == 0:
		return Object{}, fmt.Errorf("gs://%s/%s: %w", bucket, name, ErrNotFound)
	case generation != 0 && generation != found[0].Generation:
		return Object{}, fmt.Errorf("gs://%s/%s#%d: %w", bucket, name, generation, ErrNotFound)
	}
	return found[0], nil
}

// scan returns up to limit of the objects named in [from, to).
func (s *Store) scan(bucket, from, to string, limit int) (found []Object, err error) {
	stored, err := s.index.Objects(context.Background(), bucket, from, to, limit)
	for _, o := range stored {
		found = append(found, Object(*o))
	}
	return found, err
}

// checkGeneration applies ifGenerationMatch, where 0 asks for no live object.
func checkGeneration(want *int64, live Object) error {
	if want != nil && *want != live.Generation {
		return fmt.Errorf("%w: the object's generation is %d, not %d", errPrecondition, live.Generation, *want)
	}
	return nil
}
