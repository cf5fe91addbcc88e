package tfstate

import (
	"encoding/json"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/kiso-iac/kiso/internal/redact"
)

// pathStep is one step of an entry in "sensitive_attributes".
type pathStep struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

// SecretOutputs returns the values of the sensitive outputs.
func (s *State) SecretOutputs() []string {
	var secrets []string
	for _, out := range s.Outputs {
		if out.Sensitive {
			secrets = append(secrets, redact.Strings(out.Value)...)
		}
	}
	return secrets
}

// Secrets returns every value that the state marks as sensitive.
func (s *State) Secrets() []string {
	secrets := s.SecretOutputs()
	for _, r := range s.resources {
		for _, inst := range r.Instances {
			for _, path := range inst.Sensitive {
				secrets = append(secrets, redact.Strings(follow(inst.Attributes, path))...)
			}
		}
	}
	return secrets
}

// follow returns the value at path. Where a step cannot be followed, as into
// a set, it returns the whole enclosing value: masking too much is the safe side.
func follow(value json.RawMessage, path []pathStep) json.RawMessage {
	for _, step := range path {
		key := step.Value
		if step.Type == "index" {
			var typed struct {
				Value json.RawMessage `json:"value"`
			}
			if json.Unmarshal(step.Value, &typed) != nil {
				return value
			}
			key = typed.Value
		}
		var (
			name   string
			index  int
			object map[string]json.RawMessage
			list   []json.RawMessage
		)
		switch {
		case json.Unmarshal(key, &name) == nil && json.Unmarshal(value, &object) == nil:
			value = object[name]
		case json.Unmarshal(key, &index) == nil && json.Unmarshal(value, &list) == nil && index >= 0 && index < len(list):
			value = list[index]
		default:
			return value
		}
		value = unwrap(value)
	}
	return value
}

// unwrap strips the {"value": …, "type": …} in which state keeps an attribute of any type. Paths leave that level out.
func unwrap(value json.RawMessage) json.RawMessage {
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) == nil && len(object) == 2 && object["value"] != nil && isType(object["type"]) {
		return object["value"]
	}
	return value
}

func isType(text json.RawMessage) bool {
	defer func() { _ = recover() }() // cty panics at an object type that contradicts itself
	_, err := ctyjson.UnmarshalType(text)
	return err == nil
}
