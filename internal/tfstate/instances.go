package tfstate

import "encoding/json"

// Instance is a managed resource's. Its attributes are not masked.
type Instance struct {
	Type       string
	Attributes json.RawMessage
	// Sensitive holds the paths that the state marks, without their list indexes.
	Sensitive [][]string
}

// Instances returns the managed ones by address.
func (s *State) Instances() map[string]Instance {
	all := map[string]Instance{}
	for _, r := range s.resources {
		if r.Mode != "managed" {
			continue
		}
		for _, inst := range r.Instances {
			found := Instance{Type: r.Type, Attributes: plain(inst.Attributes)}
			for _, path := range inst.Sensitive {
				found.Sensitive = append(found.Sensitive, names(path))
			}
			all[Address(r.Module, r.Type, r.Name, inst.Key)] = found
		}
	}
	return all
}

// plain gives attributes of any type the shape that they have in a plan.
func plain(attributes json.RawMessage) json.RawMessage {
	var object map[string]json.RawMessage
	if json.Unmarshal(attributes, &object) != nil {
		return attributes
	}
	for name, value := range object {
		object[name] = unwrap(value)
	}
	text, _ := json.Marshal(object) // it was read as JSON
	return text
}

// names stops at a step that is neither a name nor a number, so the whole enclosing value counts.
func names(path []pathStep) (names []string) {
	for _, step := range path {
		var key any
		_ = json.Unmarshal(step.Value, &key) // it was read as JSON
		if typed, ok := key.(map[string]any); ok && step.Type == "index" {
			key = typed["value"]
		}
		switch key := key.(type) {
		case string:
			names = append(names, key)
		case float64:
		default:
			return names
		}
	}
	return names
}
