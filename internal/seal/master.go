package seal

import (
	"context"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
)

// wrapper is one master key.
type wrapper interface {
	wrap(ctx context.Context, key []byte) ([]byte, error)
	unwrap(ctx context.Context, wrapped []byte) ([]byte, error)
}

// Master is the user's keys, which encrypt only data keys. The first wraps, and any may unwrap.
type Master []wrapper

// OpenMaster takes keys separated by commas: files, and gcpkms://NAME for Cloud KMS, which it reaches through google.
func OpenMaster(keys string, google func() (http.RoundTripper, error)) (Master, error) {
	var m Master
	for key := range strings.SplitSeq(keys, ",") {
		var (
			w   wrapper
			err error
		)
		key = strings.TrimSpace(key)
		if name, ok := strings.CutPrefix(key, "gcpkms://"); ok {
			w, err = openKMS(name, google)
		} else if key != "" {
			w, err = openFile(strings.TrimPrefix(key, "file://"))
		}
		if err != nil {
			return nil, fmt.Errorf("KISO_KEY: %w", err)
		}
		if w != nil {
			m = append(m, w)
		}
	}
	return m, nil
}

func (m Master) unwrap(ctx context.Context, wrapped []byte) ([]byte, error) {
	if len(m) == 0 {
		return nil, errors.New("the store is encrypted; set KISO_KEY to its key")
	}
	errs := []error{errors.New("no key in KISO_KEY opens the store; add the one that it was written with")}
	for _, w := range m {
		key, err := w.unwrap(ctx, wrapped)
		if err == nil {
			return key, nil
		}
		errs = append(errs, err)
	}
	return nil, errors.Join(errs...)
}

type fileKey struct {
	path string
	aead cipher.AEAD
}

func openFile(path string) (wrapper, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		// The path is left out, since it may be the key itself.
		return nil, fmt.Errorf("cannot read a key's file (%w); give the path of a file, or gcpkms://NAME", errors.Unwrap(err))
	}
	key, err := base64.StdEncoding.DecodeString(strings.Trim(string(text), "\ufeff \t\r\n"))
	if err != nil || len(key) != keySize {
		return nil, fmt.Errorf("%s must hold %d random bytes in base64; make one with `openssl rand -base64 %[2]d`", path, keySize)
	}
	aead, err := newAEAD(key)
	return fileKey{path, aead}, err
}

func (f fileKey) wrap(_ context.Context, key []byte) ([]byte, error) {
	return f.aead.Seal(nil, nil, key, nil), nil
}

func (f fileKey) unwrap(_ context.Context, wrapped []byte) ([]byte, error) {
	key, err := f.aead.Open(nil, nil, wrapped, nil)
	if err != nil {
		return nil, fmt.Errorf("%s is another key", f.path)
	}
	return key, nil
}
