package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kiso-iac/kiso/internal/redact"
)

// FuzzMask checks that a secret is hidden wherever it stands, and that the rest of the text is kept.
func FuzzMask(f *testing.F) {
	f.Add("https://u:p@h/?key=", "パス\"<&>\n2", "#x")
	f.Add("zq7k9x", "zq7k9x", "\x1b[2J\xff\u202e")
	f.Fuzz(func(t *testing.T, before, tail, after string) {
		secret := "zq7k9x" + tail
		m := redact.New([]string{secret})
		quoted, _ := json.Marshal(secret)
		for _, form := range []string{secret, url.QueryEscape(secret), string(quoted[1 : len(quoted)-1]), base64.StdEncoding.EncodeToString([]byte(secret))} {
			text := before + form + after
			if masked := m.Mask(text); strings.Contains(masked, form) {
				t.Errorf("%q shows in %q", form, masked)
			}
			if kept := m.Replace(text, func(s string) string { return s }); kept != text {
				t.Errorf("%q became %q", text, kept)
			}
		}
		if safe := redact.Printable(after); !utf8.ValidString(safe) || strings.ContainsAny(safe, "\x00\x1b\r\u009b\u202e") || redact.Printable(safe) != safe {
			t.Errorf("%q is not printable", safe)
		}
	})
}
