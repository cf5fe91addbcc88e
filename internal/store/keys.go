package store

import (
	"context"
	"errors"

	"github.com/kiso-iac/kiso/internal/seal"
)

func (s *Store) dataKeys(ctx context.Context) (keys []seal.Key, err error) {
	rows, err := s.on(ctx).QueryContext(ctx, `SELECT id, wrapped FROM data_keys ORDER BY created, id`)
	if err != nil {
		return nil, outage(err)
	}
	defer rows.Close()
	for rows.Next() {
		var k seal.Key
		if err := rows.Scan(&k.ID, &k.Wrapped); err != nil {
			return nil, err
		}
		keys = append(keys, k)
	}
	return keys, outage(rows.Err())
}

// openKeys begins encryption if a key is given for the first time.
func (s *Store) openKeys(ctx context.Context) error {
	keys, err := s.dataKeys(ctx)
	switch {
	case err != nil:
		return err
	case len(keys) == 0 && len(s.ring.Master) > 0:
		return s.RotateKeys(ctx)
	}
	return s.ring.Load(ctx)
}

// RotateKeys wraps every data key with the first master key, so that no other is needed, and adds one for new data.
func (s *Store) RotateKeys(ctx context.Context) error {
	master := s.ring.Master
	if len(master) == 0 {
		return errors.New("there is no key to rotate to; set KISO_KEY")
	}
	keys, err := s.dataKeys(ctx)
	for i := 0; err == nil && i < len(keys); i++ {
		keys[i], err = master.Rewrap(ctx, keys[i])
	}
	if err != nil {
		return err
	}
	fresh, err := master.NewKey(ctx)
	if err != nil {
		return err
	}
	err = s.Atomically(ctx, func(ctx context.Context) error {
		now, err := s.now(ctx)
		for _, k := range append(keys, fresh) {
			if err == nil {
				_, err = s.change(ctx, `INSERT INTO data_keys (id, created, wrapped) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET wrapped = excluded.wrapped`, k.ID, now, k.Wrapped)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.ring.Load(ctx)
}
