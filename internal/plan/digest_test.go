package plan_test

import (
	"strings"
	"testing"

	"github.com/kiso-iac/kiso/internal/plan"
)

func TestDifferences(t *testing.T) {
	digest := func(change string) plan.Digest {
		if change != "" {
			change = `{"address": "a.b", "mode": "managed", "type": "a", "change": {` + change + `}}`
		}
		p, err := plan.Read(strings.NewReader(`{"format_version": "1.2", "planned_values": {}, "resource_changes": [`+change+`]}`), nil)
		if err != nil {
			t.Fatal(err)
		}
		return p.Digest()
	}
	const (
		create = `"actions": ["create"], "after": {"name": "x", "key": "hunter2"}, "after_unknown": {"net": true}, "after_sensitive": {"key": true}`
		known  = `"after": {"name": "x", "key": "hunter2", "net": "n"}, "after_unknown": {}`
	)
	for _, c := range []struct{ reviewed, now, want, wantResumed string }{
		{create, create, "", ""},
		{create, strings.ReplaceAll(create, " ", "  "), "", ""},
		{create, strings.Replace(create, "hunter2", "hunter3", 1), "other values for key", "other values for key"},
		{create, `"actions": ["create"], "after": {"name": "x"}, "after_unknown": {"net": true, "key": true}`, "other values for key", "other values for key"},
		{create, `"actions": ["create"], ` + known, "changed since the review", ""},
		{create, `"actions": ["delete", "create"], "before": {}, ` + known, "reviewed as create, but now replace", ""},
		{`"actions": ["update"], "before": {}, ` + known, `"actions": ["delete", "create"], "before": {}, ` + known, "but now replace", "but now replace"},
		{create, "", "no longer planned", ""},
		{"", `"actions": ["delete"], "before": {}`, "this delete was not reviewed", "this delete was not reviewed"},
	} {
		for resumed, want := range map[bool]string{false: c.want, true: c.wantResumed} {
			got := strings.Join(digest(c.now).Differences(digest(c.reviewed), resumed), "\n")
			if (got == "") != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "hunter") {
				t.Errorf("reviewed {%s}, now {%s}, resumed %t: got %q, want %q", c.reviewed, c.now, resumed, got, want)
			}
		}
	}
}

func TestDigestKeepsMaskedAddressesApart(t *testing.T) {
	digest := func(keys ...string) plan.Digest {
		var changes []string
		for _, key := range keys {
			changes = append(changes, `{"address": "a.b[\"`+key+`\"]", "mode": "managed", "type": "a", "change": {"actions": ["delete"], "before": {}}}`)
		}
		const secrets = `{"address": "a.c", "mode": "managed", "type": "a", "change": {"actions": ["create"], "after": {"k": ["hunter2-one", "hunter2-two"]}, "after_sensitive": {"k": true}}}`
		p, err := plan.Read(strings.NewReader(`{"format_version": "1.2", "planned_values": {}, "resource_changes": [`+strings.Join(append(changes, secrets), ",")+`]}`), nil)
		if err != nil {
			t.Fatal(err)
		}
		return p.Digest()
	}
	for _, now := range []plan.Digest{digest("hunter2-two"), digest("hunter2-two", "hunter2-one")} {
		if got := strings.Join(now.Differences(digest("hunter2-one"), false), "\n"); got == "" || strings.Contains(got, "hunter2") {
			t.Errorf("another resource is deleted, and the difference is %q", got)
		}
	}
}
