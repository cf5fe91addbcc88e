package broker

import (
	"bytes"
	"slices"
	"testing"
)

// FuzzCut checks that a message is the sum of its fields, and that cutting drops whole fields, and only unused types.
func FuzzCut(f *testing.F) {
	f.Add([]byte("\x12\x0a\x0a\x08google_a\x1a\x0a\x0a\x08google_b\x12\x03\x0a\x01x\x32\x02\x10\x01"), []byte(`resource "google_a" "b" {}`))
	f.Add([]byte("\x10\x96\x01\x13\x08\x01\x14\x15abcd\x12\x02\x0a\x7f"), []byte("google_"))
	f.Add([]byte("\x12\xff"), []byte(""))
	f.Fuzz(func(t *testing.T, wire, config []byte) {
		whole := &Schema{types: wire}
		refused := whole.check()
		fields, err := whole.types.fields()
		if err != nil {
			if refused == nil {
				t.Error("a malformed schema passes the check")
			}
			return
		}
		usage := NewUsage()
		usage.Scan(config)
		less := whole.Cut(usage)
		kept, err := less.types.fields()
		if err != nil || (less.check() == nil) != (refused == nil) {
			t.Fatalf("cutting broke it: %v, %v", err, less.check())
		}
		var joined []byte
		for _, field := range fields {
			joined = append(joined, field.whole...)
			if len(kept) > 0 && bytes.Equal(kept[0].whole, field.whole) {
				kept = kept[1:]
			} else if name := field.value.get(fieldKey); !slices.Contains(typeFields, field.number) || !bytes.HasPrefix(name, []byte(typePrefix)) || usage.mentioned[string(name)] {
				t.Errorf("field %d, %q, was dropped", field.number, name)
			}
		}
		if !bytes.Equal(joined, wire) || len(kept) > 0 {
			t.Errorf("the fields add up to %q, and %d are new", joined, len(kept))
		}
	})
}
