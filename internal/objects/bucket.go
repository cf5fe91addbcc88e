package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/kiso-iac/kiso/internal/store"
)

// MaxBuckets limits the buckets of one project.
const MaxBuckets = 1000

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{1,61}[a-z0-9]$`)

type bucket struct {
	name, project string
	created       int64 // microseconds since 1970
}

// EnsureBucket creates a bucket unless the project has it already. The error
// is ErrConflict if it is another project's, and ErrInvalid for a bad name.
func (s *Store) EnsureBucket(name, project string) error {
	if owner, err := s.Project(name); err == nil && owner == project {
		return nil
	}
	b, err := s.createBucket(name, project)
	if errors.Is(err, ErrConflict) && b.project == project {
		return nil
	}
	return err
}

// Project returns the project that owns a bucket, or ErrNotFound.
func (s *Store) Project(bucket string) (string, error) {
	b, err := s.bucket(bucket)
	return b.project, err
}

// createBucket returns the existing bucket along with ErrConflict.
func (s *Store) createBucket(name, project string) (bucket, error) {
	if !bucketName.MatchString(name) {
		return bucket{}, fmt.Errorf("%w: bucket name %.100q must be 3 to 63 lowercase letters, digits, dots, hyphens and underscores, with a letter or digit at each end", ErrInvalid, name)
	}
	if project == "" || !store.ValidName(project) {
		return bucket{}, fmt.Errorf("%w: bucket %s needs a project's ID", ErrInvalid, name)
	}
	taken := fmt.Errorf("%w: the bucket name %s is taken, and all projects share one set of names; choose another", ErrConflict, name)
	if b, err := s.bucket(name); !errors.Is(err, ErrNotFound) {
		return b, cmp.Or(err, taken)
	}
	others, err := s.buckets(project, "")
	if err != nil {
		return bucket{}, err
	}
	if len(others) >= MaxBuckets {
		return bucket{}, fmt.Errorf("%w: project %s has %d buckets, which is the limit; delete one first", ErrInvalid, project, len(others))
	}
	fresh := bucket{name, project, time.Now().UnixMicro()}
	if err := s.index.AddBucket(context.Background(), store.Bucket{Name: name, Project: project, Created: fresh.created}); err != nil {
		return bucket{}, err
	}
	b, err := s.bucket(name)
	if err == nil && b != fresh {
		err = taken
	}
	return b, err
}

func (s *Store) removeBucket(name string) error {
	ctx, unlock, err := s.lock(name)
	if err != nil {
		return err
	}
	defer unlock()
	left, err := s.scan(name, "", after(""), 1)
	if err != nil {
		return err
	}
	if len(left) > 0 {
		return fmt.Errorf("%w: bucket %s is not empty; delete its objects first", ErrConflict, name)
	}
	return s.index.RemoveBucket(ctx, name)
}

func (s *Store) bucket(name string) (bucket, error) {
	if bucketName.MatchString(name) {
		if b, err := store.Optional(s.index.FindBucket(context.Background(), name)); err != nil {
			return bucket{}, err
		} else if b != nil {
			return bucket{b.Name, b.Project, b.Created}, nil
		}
	}
	return bucket{}, fmt.Errorf("bucket %.100s: %w", name, ErrNotFound)
}

func (s *Store) buckets(project, prefix string) (found []bucket, err error) {
	all, err := s.index.Buckets(context.Background(), project)
	for _, b := range all {
		if strings.HasPrefix(b.Name, prefix) {
			found = append(found, bucket{b.Name, b.Project, b.Created})
		}
	}
	return found, err
}
