package supervisor

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// FuzzJournal checks that a reader can resume at its offset, and that whatever a crash left hides no later event.
func FuzzJournal(f *testing.F) {
	const line = `{"time":"2026-01-02T03:04:05Z","kind":"output","text":"計画"}` + "\n"
	f.Add([]byte(line+"\x00\x00\n"+line), uint(70))
	f.Add([]byte(line+line[:30]), uint(3))
	f.Fuzz(func(t *testing.T, left []byte, cut uint) {
		var whole, resumed []run.Event
		_, err := run.ReadEvents(bytes.NewReader(left), func(e run.Event) { whole = append(whole, e) })
		check(t, err)
		offset, err := run.ReadEvents(bytes.NewReader(left[:cut%uint(len(left)+1)]), func(e run.Event) { resumed = append(resumed, e) })
		check(t, err)
		_, err = run.ReadEvents(bytes.NewReader(left[offset:]), func(e run.Event) { resumed = append(resumed, e) })
		check(t, err)
		if !reflect.DeepEqual(whole, resumed) {
			t.Errorf("at once: %v\nresumed at %d: %v", whole, offset, resumed)
		}

		path := filepath.Join(t.TempDir(), "journal")
		check(t, os.WriteFile(path, left, 0o600))
		j, err := openJournal(path)
		check(t, err)
		j.write(run.Event{Kind: run.EventOutput, Text: "after the crash"})
		check(t, j.Close())
		text, err := os.ReadFile(path)
		check(t, err)
		var last run.Event
		_, err = run.ReadEvents(bytes.NewReader(text), func(e run.Event) { last = e })
		if err != nil || last.Text != "after the crash" {
			t.Errorf("the new event is lost (%v) in %q", err, text)
		}
	})
}

// FuzzStream checks that what the engine's output means does not depend on the pieces in which it arrives.
func FuzzStream(f *testing.F) {
	const resource = `"resource":{"addr":"t.a[\"k\"]","resource_type":"t","resource_name":"a","resource_key":"k"}`
	f.Add([]byte(`{"type":"apply_start","hook":{`+resource+`,"action":"delete","id_value":"old"}}
{"type":"apply_start","@timestamp":"2026-01-02T03:04:05+09:00","hook":{`+resource+`,"action":"create"}}
panic: not JSON
{"type":"apply_errored","hook":{`+resource+`,"action":"create","elapsed_seconds":2}}
{"type":"diagnostic","diagnostic":{"severity":"error","summary":"失敗","range":{"filename":"main.tf","start":{"line":1}}}}
{"type":"log","state":{"version":4}}
{"type":"change_summary","changes":{"operation":"apply"}}
`), uint(200))
	f.Fuzz(func(t *testing.T, output []byte, cut uint) {
		follow := func(pieces ...[]byte) []any {
			s := newSupervisor(t)
			st := s.newStream(applyOutput)
			defer st.close()
			for _, sofar := range pieces {
				check(t, os.WriteFile(s.dir.Path(applyOutput), sofar, 0o600))
				st.read()
			}
			return []any{st.diagnostics, st.completed, st.dumped, st.working, st.strays(&tfstate.State{}, true)}
		}
		if whole, split := follow(output), follow(output[:cut%uint(len(output)+1)], output); !reflect.DeepEqual(whole, split) {
			t.Errorf("at once: %v\nin two pieces: %v", whole, split)
		}
	})
}
