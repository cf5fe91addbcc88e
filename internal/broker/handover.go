package broker

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// A Handover has another process serve a broker, such as one in the engine's
// jail. Its file carries the options there, and after them any crash back.
type Handover struct {
	File *os.File // for that process to inherit and pass to TakeOver
	end  int64    // of the options
}

// HandOver writes the options to a nameless file on dir's file system. It
// leaves out the program's environment, which holds credentials.
func HandOver(o Options, dir string) (*Handover, error) {
	f, err := os.CreateTemp(dir, "broker")
	if err != nil {
		return nil, fmt.Errorf("start the provider broker: %w", err)
	}
	o.Program.Env = nil
	err = errors.Join(os.Remove(f.Name()), gob.NewEncoder(f).Encode(o))
	end, tell := f.Seek(0, io.SeekCurrent)
	_, rewind := f.Seek(0, io.SeekStart)
	if err := errors.Join(err, tell, rewind); err != nil {
		return nil, fmt.Errorf("start the provider broker: %w", errors.Join(err, f.Close()))
	}
	return &Handover{File: f, end: end}, nil
}

// maxReport holds a whole trace, even if JSON escapes every byte of it.
const maxReport = 8 * maxTrace

// Close returns the crash that the other process reported before it ended, or nil.
func (h *Handover) Close() (crash *Crash) {
	defer h.File.Close()
	_ = json.NewDecoder(io.NewSectionReader(h.File, h.end, maxReport)).Decode(&crash) // one that was killed reports nothing
	return crash
}

// TakeOver serves the broker of a Handover's file until Close, which reports
// there. Each provider gets this process's environment and a session of its own.
func TakeOver(f *os.File) (*Broker, error) {
	var o Options
	if err := gob.NewDecoder(f).Decode(&o); err != nil {
		return nil, fmt.Errorf("start the provider broker: %w", err)
	}
	o.Program.Env, o.Program.session = os.Environ(), true
	b, err := Listen(o)
	if err != nil {
		return nil, err
	}
	b.report = f
	b.Serve(0)
	return b, nil
}
