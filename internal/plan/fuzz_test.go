package plan_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kiso-iac/kiso/internal/plan"
	"github.com/kiso-iac/kiso/internal/redact"
)

// onScreen returns a plan as a terminal shows it.
func onScreen(t *testing.T, p *plan.Plan) string {
	t.Helper()
	var text strings.Builder
	if err := p.Render(&text, plan.RenderOptions{}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// FuzzRead checks that a plan cannot steer a terminal, looks the same from a server, and is whole in its index.
func FuzzRead(f *testing.F) {
	f.Add(`{"format_version":"1.2","resource_changes":[{"address":"a.b","type":"a","mode":"managed","change":{"actions":["delete","create"],
		"before":{"name":"x","l":[{"k":1}]},"after":{"name":"y\u001b","l":[{"k":2},{}]},"after_unknown":{"id":true},"replace_paths":[["l",0,"k"]]}}],
		"output_changes":{"o":{"actions":["update"],"before":"a\nb","after":"a\nc","after_sensitive":true}}}`)
	f.Add(`{"format_version":"0.2","resource_drift":[{"address":"a.b","change":{"actions":["update"],"before":{"p":"{\"a\":1}"},"after":{"p":"{\"a\":2}"}}}],
		"relevant_attributes":[{"resource":"a.b","attribute":["p"]}],"action_invocations":[{"address":"action.a.b"}],
		"resource_changes":[{"address":"m.a.c[\"k\"]","previous_address":"a.d","deposed":"1","action_reason":"r","change":{"actions":["no-op"],"importing":{"id":"i"}}}]}`)
	f.Add(`{"format_version":"1.2","resource_changes":[null,{"address":"\u001b[\t\n","type":"\u001b","deposed":"\u001b","previous_address":"\u202e","action_reason":"\r",
		"change":{"actions":["forget","create"],"before":[{"\u001b":1}],"after":{"\u001b":{"name":"\u001b"}},"importing":{"id":"\u001b"},"replace_paths":[[],[null,{},-1]]}}],"output_changes":{"\u001b":{"actions":["create"]},"o":{}}}`)
	f.Add(`{"format_version":"1.0","variables":{"v":{"value":"hunter22"}},"planned_values":{"root_module":{"child_modules":[{"resources":[{"values":{"a":"b"},"sensitive_values":{"a":true}}]}]}},
		"configuration":{"root_module":{"variables":{"v":{"sensitive":true}},"resources":[{"address":"a.b","expressions":{"n":{"references":["a.c.id"]}}}],"module_calls":{"m":{"module":{}}}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := plan.Read(strings.NewReader(text), nil)
		if err != nil {
			return
		}
		shown := onScreen(t, p)
		if redact.Printable(shown) != shown {
			t.Errorf("it steers the terminal: %q", shown)
		}
		if differences := p.Digest().Differences(p.Digest(), false); len(differences) > 0 {
			t.Errorf("it differs from itself: %q", differences)
		}

		var received plan.Plan
		sent, err := json.Marshal(p)
		if err == nil {
			err = json.Unmarshal(sent, &received)
		}
		if err != nil || onScreen(t, &received) != shown {
			t.Errorf("sent:\n%s\nreceived (%v):\n%s", shown, err, onScreen(t, &received))
		}

		var written bytes.Buffer
		if err := p.WriteIndex(&written); err != nil {
			t.Fatal(err)
		}
		index, err := plan.ParseIndex(written.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		want := len(p.Changes())
		if found, _, err := index.Search(plan.Query{Limit: want + 1, Bytes: written.Len()}); err != nil || len(found) != want {
			t.Errorf("the index has %d of %d changes: %v", len(found), want, err)
		}
	})
}

// FuzzSecretStaysHidden marks a secret in one resource, and lets the input copy it anywhere in another, as "$".
func FuzzSecretStaysHidden(f *testing.F) {
	const secret = "zq7-hunter2-k9x"
	f.Add("b", `{"a":"$"}`, `{"a":"x $ y","$":1}`, `{}`)
	f.Add("$", `{"a":["1\n$\n2"]}`, `{"a":["1\n3\n$"],"b":[{"name":"$"}]}`, `{"b":[{"id":true}]}`)
	f.Add("b", `{"p":"{\"$\":[\"$\"]}"}`, `{"p":"{\"k\":{\"$\":2}}"}`, `false`)
	f.Fuzz(func(t *testing.T, key, before, after, unknown string) {
		if !json.Valid([]byte(before)) || !json.Valid([]byte(after)) || !json.Valid([]byte(unknown)) {
			return
		}
		address, _ := json.Marshal(fmt.Sprintf("a.b[%q]", key))
		delta := fmt.Sprintf(`{"actions":["update"],"before":%s,"after":%s,"after_unknown":%s,"importing":{"id":%s}}`, before, after, unknown, address)
		text := fmt.Sprintf(`{"format_version":"1.2","output_changes":{"o":%s},"resource_changes":[{"address":%s,"change":%[1]s},
			{"address":"a.a","change":{"actions":["no-op"],"after":{"s":"$"},"after_sensitive":{"s":true}}}]}`, delta, address)
		p, err := plan.Read(strings.NewReader(strings.ReplaceAll(text, "$", secret)), nil)
		if err != nil {
			return // the input nests deeper than JSON may
		}
		sent, err := json.Marshal(p)
		if all := onScreen(t, p) + string(sent); err != nil || strings.Contains(all, secret) {
			t.Errorf("the secret shows (%v):\n%s", err, all)
		}
	})
}
