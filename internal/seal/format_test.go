package seal_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiso-iac/kiso/internal/seal"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// ringOf returns the ring of a process that has just started.
func ringOf(master seal.Master, keys ...seal.Key) *seal.Ring {
	return &seal.Ring{Master: master, Stored: func(context.Context) ([]seal.Key, error) { return keys, nil }}
}

// FuzzSeal checks that values and streams come back, and that a damaged one never yields other content.
func FuzzSeal(f *testing.F) {
	file := filepath.Join(f.TempDir(), "key")
	must(f, os.WriteFile(file, []byte(strings.Repeat("A", 43)+"=\r\n"), 0o600))
	master, err := seal.OpenMaster(file, nil)
	must(f, err)
	key, err := master.NewKey(f.Context())
	must(f, err)
	ring := ringOf(master, key)

	f.Add([]byte("パスワード"), uint(16), byte(1))
	f.Add([]byte("kiso-sealed-1:id:AAAA"), uint(40), byte(0))
	f.Add([]byte("kiso-sealed-1\nage-encryption.org/v1\n-> kiso\n\n--- AAAA\n"), uint(200), byte(0x80))
	f.Add([]byte{}, uint(14), byte(0))
	f.Fuzz(func(t *testing.T, plain []byte, at uint, flip byte) {
		streamed := func(wrap func(context.Context, io.Reader) (io.Reader, error)) func(context.Context, []byte) ([]byte, error) {
			return func(ctx context.Context, content []byte) ([]byte, error) {
				r, err := wrap(ctx, bytes.NewReader(content))
				if err != nil {
					return nil, err
				}
				return io.ReadAll(r)
			}
		}
		for name, form := range map[string]struct {
			seal, unseal func(context.Context, []byte) ([]byte, error)
		}{"value": {ring.Seal, ring.Unseal}, "stream": {streamed(ring.SealStream), streamed(ring.UnsealStream)}} {
			if got, err := form.unseal(t.Context(), plain); !seal.Sealed(plain) && (err != nil || !bytes.Equal(got, plain)) {
				t.Errorf("a %s from before encryption came back as %q: %v", name, got, err)
			}
			sealed, err := form.seal(t.Context(), plain)
			must(t, err)
			if got, err := form.unseal(t.Context(), sealed); err != nil || !bytes.Equal(got, plain) {
				t.Fatalf("the %s came back as %q: %v", name, got, err)
			}
			if len(plain) == 0 {
				continue
			}
			if !seal.Sealed(sealed) || bytes.Equal(sealed, plain) {
				t.Fatalf("the %s is not sealed: %q", name, sealed)
			}
			// Without its mark it would pass for content from before encryption, so the damage comes after that.
			const mark = len("kiso-sealed-1:")
			if i := mark + int(at%uint(len(sealed)-mark)); flip == 0 {
				sealed = sealed[:i]
			} else {
				sealed[i] ^= flip
			}
			if got, err := form.unseal(t.Context(), sealed); err == nil && !bytes.Equal(got, plain) {
				t.Errorf("the damaged %s %q gave %q", name, sealed, got)
			}
		}
	})
}
