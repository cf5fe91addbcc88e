package store

import (
	"context"
	"errors"
	"io"
)

// Outage is a failure of the database or the blob store, which a later try may not meet.
type Outage struct{ error }

func (o Outage) Unwrap() error { return o.error }

// IsOutage reports whether an error has an Outage among its causes.
func IsOutage(err error) bool { return errors.As(err, new(Outage)) }

func outage(err error) error {
	if err == nil || errors.Is(err, ErrFenced) || errors.Is(err, context.Canceled) {
		return err
	}
	return Outage{err}
}

// download is a blob being read. One that breaks off is not thereby damaged.
type download struct{ io.ReadCloser }

func (d download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		return n, err
	}
	return n, outage(err)
}
