package engine

import (
	"reflect"
	"slices"
	"testing"
)

// FuzzLock checks that replacing one provider's hashes changes nothing else in a lock file.
func FuzzLock(f *testing.F) {
	f.Add([]byte("\ufeff# comment\r\nprovider \"r/h/google\" {\r\n  version = \"7.0.0\"\r\n  constraints = \"~> 7\"\r\n  hashes = [\r\n    \"h1:a\", # why\r\n  ]\r\n}\r\nprovider \"r/h/random\" { version = \"3\" }\r\n"))
	f.Add([]byte(`provider "r/h/random" { version = "3" }`))
	f.Add([]byte("provider a {\n  version = 1\n}\nmodule \"m\" {}"))
	f.Fuzz(func(t *testing.T, src []byte) {
		want, err := ParseLock(src)
		if err != nil || len(want) == 0 {
			return
		}
		want[0].Hashes = []string{"h1:new=", `zh:"${x}`}
		changed, err := withHashes(slices.Clone(src), want[:1])
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ParseLock(changed); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %q (%v), want %q from:\n%s", got, err, want, changed)
		}
	})
}
