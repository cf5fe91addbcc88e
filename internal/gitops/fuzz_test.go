package gitops

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/kiso-iac/kiso/internal/bucket"
	"github.com/kiso-iac/kiso/internal/deploy"
)

// Whatever a repository names things, the name stays code and the comment fits.
func FuzzComment(f *testing.F) {
	for _, word := range []string{"", "`", "a``` @", "\\|", "</details>\r\n\r\n<!-- kiso -->", "基礎\xff", "\n/kiso approve 0", strings.Repeat("`", 300)} {
		f.Add(word, uint16(0))
	}
	f.Fuzz(func(t *testing.T, word string, extra uint16) {
		word = "Z" + word + "Z"
		s := &Section{Environment: word, Verdict: "Planned", Differences: [][]string{{word, word}}, Fault: errors.New(word), Outcomes: []*deploy.Outcome{outcome(t, word, 2)}}
		s.note("About %s.", code(word))
		size := 3000 + int(extra)
		comment := (&Report{Title: "Plan", Sections: []*Section{s}}).Markdown(size)
		_, _, command := parseCommand(comment)
		if loose := outsideCode(comment); strings.Contains(loose, "Z") || len(comment) > size || !utf8.ValidString(comment) || command {
			t.Fatalf("%d of %d bytes, and outside code: %s\n%s", len(comment), size, loose, comment)
		}
	})
}

// A command is the start of a comment, however it is typed, and never one that is quoted.
func FuzzCommand(f *testing.F) {
	for body, want := range map[string]string{
		"/kiso approve 0AB\r\nthanks": "approve 0ab", "／ＫＩＳＯ　ｐｌａｎ": "plan ", " /kiso\tretry": "retry ", "/kiso": " ", "/kisoplan": " ", "say /kiso retry": " ",
	} {
		if verb, argument, _ := parseCommand(body); verb+" "+argument != want {
			f.Errorf("%q: got %q and %q, want %q", body, verb, argument, want)
		}
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if _, _, ok := parseCommand("> " + body); ok {
			t.Fatal("a quotation is a command")
		}
		verb, argument, ok := parseCommand(body)
		if ok != (verb != "") || strings.ContainsFunc(verb+argument, unicode.IsSpace) {
			t.Fatalf("got %q, %q, %t", verb, argument, ok)
		}
		if _, again, _ := parseCommand(body + " \nmore"); argument != "" && again != argument {
			t.Fatalf("later text changed the argument from %q to %q", argument, again)
		}
	})
}

// A pull request's number is positive, and a tag is never taken for a branch.
func FuzzBuild(f *testing.F) {
	for _, ref := range []string{"refs/heads/env/prd", "refs/pull/12/merge", "refs/pull/0/merge", "refs/pull/-1/head", "refs/pull/x", "refs/tags/main", "refs/heads/refs/heads/main"} {
		f.Add(ref)
	}
	f.Fuzz(func(t *testing.T, ref string) {
		b, err := ReadBuild(func(name string) string { return map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_REF": ref}[name] })
		ref = strings.TrimSpace(ref)
		if branch := b.Event.Branch; err == nil && (b.Event.PullRequest < 0 || b.Event.PullRequest > 0 && !strings.HasPrefix(ref, "refs/pull/") || ref != branch && ref != "refs/heads/"+branch) {
			t.Fatalf("got %+v", b.Event)
		}
	})
}

// An environment's records stay in its own folder, and one that is damaged is an error, never a lifted freeze.
func FuzzLedger(f *testing.F) {
	for _, record := range []string{"", "{", "null", "{}", `{"kind": "order", "format": 2, "record": {}}`, `{"kind": "order", "format": 1, "record": {"verb": "retry"}}`} {
		f.Add("prd", []byte(record))
	}
	f.Add("../..", []byte("[]"))
	f.Fuzz(func(t *testing.T, env string, record []byte) {
		if len(env) > 80 {
			t.Skip("too long for a file's name")
		}
		dir := t.TempDir()
		book := NewLedger(bucket.Folder(filepath.Join(dir, "a", "b")), env)
		if err := errors.Join(book.Give(t.Context(), Order{Verb: Freeze}), book.own.Create(t.Context(), "orders/1.json", record)); err != nil {
			t.Fatal(err)
		}
		s, err := book.Standing(t.Context())
		if lifts := strings.Contains(string(record), "unfreeze") || strings.Contains(string(record), `\u`); err == nil && len(s.Frozen) == 0 && !lifts {
			t.Fatal("the freeze is gone")
		}
		_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
			if inside, _ := filepath.Match("/a/b/environments/*/orders/*", strings.TrimPrefix(path, dir)); !d.IsDir() && !inside {
				t.Errorf("wrote %s", path)
			}
			return nil
		})
	})
}
