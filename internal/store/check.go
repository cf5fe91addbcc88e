package store

import (
	"context"
	"fmt"
	"io"

	"github.com/kiso-iac/kiso/internal/run"
)

// Health is what Check found.
type Health struct {
	Deployments, States, Revisions int
	// Faults names each thing that is missing or damaged.
	Faults []string
	// Notes names what is whole but needs somebody's attention.
	Notes []string
}

// Check reads every state version against its checksum, and every revision's plan, source and log. It changes nothing.
func (s *Store) Check(ctx context.Context) (*Health, error) {
	h := &Health{}
	if !s.postgres {
		faults, err := column[string](ctx, s, `SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'`)
		if err != nil {
			return nil, err
		}
		h.Faults = faults
	}
	deployments, err := s.AllDeployments(ctx)
	for _, d := range deployments {
		if h.Deployments++; err == nil {
			err = s.checkDeployment(ctx, d, h)
		}
	}
	return h, err
}

func (s *Store) checkDeployment(ctx context.Context, d *Deployment, h *Health) error {
	fault := func(what string, err error) {
		if err != nil {
			h.Faults = append(h.Faults, fmt.Sprintf("%s, %s: %v", d.Stack, what, err))
		}
	}
	states, err := s.StateVersions(ctx, d.ID)
	if err != nil {
		return err
	}
	for i, v := range states {
		h.States++
		_, err := s.ReadState(v)
		fault(fmt.Sprint("state version ", v.Number), err)
		if v.Aside && i == len(states)-1 {
			h.Notes = append(h.Notes, fmt.Sprintf("%s: state version %d came late from %s, and is kept aside", d.Stack, v.Number, v.Origin))
		}
	}
	revisions, err := s.Revisions(ctx, d.ID)
	for _, r := range revisions {
		if h.Revisions++; r.Status == RevisionApplying {
			continue
		}
		fault(r.ID(), drain(s.OpenRevisionLog(r)))
		for _, name := range []string{run.FileSource, run.FilePlanJSON} {
			fault(r.ID(), drain(s.OpenPreviewFile(r.Preview, name)))
		}
	}
	return err
}

func drain(blob io.ReadCloser, err error) error {
	if err != nil {
		return err
	}
	defer blob.Close()
	_, err = io.Copy(io.Discard, blob)
	return err
}
