package store

import "context"

// Bucket is one of a server's own.
type Bucket struct {
	Name    string `json:"name"`
	Project string `json:"project"`
	// Created is in microseconds since 1970.
	Created int64 `json:"created"`
}

// Object describes the live generation of an object in a server's bucket.
type Object struct {
	Bucket      string `json:"bucket"`
	Name        string `json:"name"`
	Size        int64  `json:"size"`
	Generation  int64  `json:"generation"`
	ContentType string `json:"content_type"`
	MD5         []byte `json:"md5"`
	CRC32C      uint32 `json:"crc32c"`
	// File is the ID of its content, so that a name never becomes a path.
	File string `json:"file"`
}

// AddBucket stores a bucket unless its name is taken.
func (s *Store) AddBucket(ctx context.Context, b Bucket) error {
	return s.exec(ctx, `INSERT INTO buckets (name, project, record) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, b, b.Name, b.Project)
}

// FindBucket returns the bucket with a name.
func (s *Store) FindBucket(ctx context.Context, name string) (*Bucket, error) {
	return one[Bucket](ctx, s, `SELECT record FROM buckets WHERE name = $1`, name)
}

// Buckets returns a project's, ordered by name.
func (s *Store) Buckets(ctx context.Context, project string) ([]*Bucket, error) {
	return list[Bucket](ctx, s, `SELECT record FROM buckets WHERE project = $1 ORDER BY name`, project)
}

// RemoveBucket deletes one that is empty.
func (s *Store) RemoveBucket(ctx context.Context, name string) error {
	_, err := s.change(ctx, `DELETE FROM buckets WHERE name = $1`, name)
	return err
}

// SetObject makes o the live generation.
func (s *Store) SetObject(ctx context.Context, o Object) error {
	return s.exec(ctx, `INSERT INTO objects (bucket, name, record) VALUES ($1, $2, $3) ON CONFLICT (bucket, name) DO UPDATE SET record = excluded.record`,
		o, o.Bucket, []byte(o.Name))
}

// Objects returns up to limit of a bucket's objects that are named in [from, to), in byte order.
func (s *Store) Objects(ctx context.Context, bucket, from, to string, limit int) ([]*Object, error) {
	return list[Object](ctx, s, `SELECT record FROM objects WHERE bucket = $1 AND name >= $2 AND name < $3 ORDER BY name LIMIT $4`,
		bucket, []byte(from), []byte(to), limit)
}

// RemoveObject takes an object out of its bucket, and leaves its file.
func (s *Store) RemoveObject(ctx context.Context, o Object) error {
	_, err := s.change(ctx, `DELETE FROM objects WHERE bucket = $1 AND name = $2`, o.Bucket, []byte(o.Name))
	return err
}
