package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/kiso-iac/kiso/internal/objects"
)

// bucket is one of Kiso's buckets or one of Google's.
type bucket interface {
	// list visits the objects under a prefix, until visit fails.
	list(ctx context.Context, prefix string, visit func(object) error) error
	// read returns an object's content, and its size or -1.
	read(ctx context.Context, name string, generation int64) (io.ReadCloser, int64, error)
}

type object struct {
	Name       string `json:"name"`
	Size       int64  `json:"size,string"`
	Generation int64  `json:"generation,string"`
}

var storageURL = regexp.MustCompile(`^gs://([a-z0-9][a-z0-9._-]{1,220}[a-z0-9])(?:/(.*?)(?:#(\d{1,18}))?)?$`)

// Storage copies a gs:// source into dir: a bucket's root, a folder, or a zip
// with an optional #generation. A bucket of Kiso's must belong to project; any
// other is read from Cloud Storage as account.
func (f *Fetcher) Storage(ctx context.Context, url, project, account, dir string) error {
	m := storageURL.FindStringSubmatch(url)
	if m == nil {
		return errorf(Invalid, "a storage source looks like gs://BUCKET, gs://BUCKET/FOLDER or gs://BUCKET/FILE.zip#GENERATION")
	}
	name := m[2]
	generation, _ := strconv.ParseInt("0"+m[3], 10, 64) // the pattern admits only digits
	return timed(ctx, func(ctx context.Context) error {
		b, err := f.bucket(ctx, m[1], project, account)
		if err != nil {
			return err
		}
		if generation != 0 || strings.HasSuffix(strings.ToLower(name), ".zip") {
			return f.copyZip(ctx, b, name, generation, dir)
		}
		return copyFolder(ctx, b, url, name, dir)
	})
}

func (f *Fetcher) bucket(ctx context.Context, name, project, account string) (bucket, error) {
	switch owner, err := f.Objects.Project(name); {
	case err == nil && owner == project:
		return ownBucket{f.Objects, name}, nil
	case err == nil:
		return nil, errorf(Denied, "the bucket %s belongs to another project; put the source in a bucket of %s", name, project)
	case !errors.Is(err, objects.ErrNotFound):
		// Google may have a bucket of the same name, and it could be anybody's.
		return nil, err
	case f.Google == nil:
		return nil, errorf(NotFound, "this server has no bucket %s and does not read Cloud Storage; upload the source to one of its buckets", name)
	}
	client, err := f.Google(ctx, account)
	return googleBucket{client, name, account}, err
}

func (f *Fetcher) copyZip(ctx context.Context, b bucket, name string, generation int64, dir string) error {
	content, size, err := b.read(ctx, name, generation)
	if err != nil {
		return err
	}
	defer content.Close()
	archive, seekable := content.(io.ReaderAt)
	if !seekable && size <= f.maxPacked() {
		spool, err := os.CreateTemp("", "kiso-source-*.zip")
		if err != nil {
			return err
		}
		defer os.Remove(spool.Name())
		defer spool.Close()
		if size, err = io.Copy(spool, io.LimitReader(content, f.maxPacked()+1)); err != nil {
			return err
		}
		archive = spool
	}
	if size > f.maxPacked() {
		return errPacked
	}
	return unzip(ctx, archive, size, dir)
}

func copyFolder(ctx context.Context, b bucket, url, name, dir string) error {
	prefix := name
	if name != "" && !strings.HasSuffix(name, "/") {
		prefix += "/"
	}
	m := newManifest()
	err := b.list(ctx, prefix, func(o object) error {
		e := entry{name: strings.TrimPrefix(o.Name, prefix), size: o.Size}
		if strings.HasSuffix(o.Name, "/") {
			e.mode = fs.ModeDir // a placeholder, as Google's console makes
		}
		e.open = func() (io.ReadCloser, error) {
			content, _, err := b.read(ctx, o.Name, o.Generation)
			return content, err
		}
		return m.add(e)
	})
	if err != nil {
		return err
	}
	if len(m.files) > 0 {
		const downloads = 8
		return m.unpack(ctx, dir, downloads)
	}
	if name != prefix {
		if content, _, err := b.read(ctx, name, 0); err == nil {
			content.Close()
			return errorf(Invalid, "%s is a single file; name its folder, or a .zip", url)
		}
	}
	return errorf(NotFound, "%s holds no files; upload the configuration there first", url)
}

type ownBucket struct {
	store *objects.Store
	name  string
}

func (b ownBucket) list(_ context.Context, prefix string, visit func(object) error) error {
	all, err := b.store.List(b.name, prefix)
	if err != nil {
		return missing(err)
	}
	for _, o := range all {
		if err := visit(object{o.Name, o.Size, o.Generation}); err != nil {
			return err
		}
	}
	return nil
}

func (b ownBucket) read(_ context.Context, name string, generation int64) (io.ReadCloser, int64, error) {
	content, o, err := b.store.Read(b.name, name, generation)
	return content, o.Size, missing(err)
}

func missing(err error) error {
	if errors.Is(err, objects.ErrNotFound) {
		return errorf(NotFound, "%v; check the name, or upload it again", err)
	}
	return err
}
