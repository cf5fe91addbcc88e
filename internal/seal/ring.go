// Package seal encrypts stored data with AES-256-GCM data keys, which are kept
// wrapped by a master key in a file or in Cloud KMS.
package seal

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"fmt"
	"sync"
	"time"
)

const keySize = 32

func newAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Key is a data key as it is stored.
type Key struct {
	ID      string
	Wrapped []byte
}

// NewKey makes a data key.
func (m Master) NewKey(ctx context.Context) (Key, error) {
	key := make([]byte, keySize)
	rand.Read(key)
	wrapped, err := m[0].wrap(ctx, key)
	return Key{rand.Text()[:10], wrapped}, err
}

// Rewrap returns the same data key, wrapped by the first master key.
func (m Master) Rewrap(ctx context.Context, k Key) (Key, error) {
	key, err := m.unwrap(ctx, k.Wrapped)
	if err == nil {
		k.Wrapped, err = m[0].wrap(ctx, key)
	}
	return k, err
}

// Ring encrypts with the newest of a store's data keys, and decrypts with any.
// With no keys it leaves data as it is. It is safe for concurrent use.
type Ring struct {
	Master Master
	// Stored returns the store's keys, oldest first.
	Stored func(context.Context) ([]Key, error)

	mu     sync.RWMutex
	keys   map[string]cipher.AEAD
	newest string
	loaded time.Time
}

// Load reads the keys that the ring lacks.
func (r *Ring) Load(ctx context.Context) error {
	stored, err := r.Stored(ctx)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.keys == nil {
		r.keys = map[string]cipher.AEAD{}
	}
	for _, k := range stored {
		if r.keys[k.ID] != nil {
			continue
		}
		key, err := r.Master.unwrap(ctx, k.Wrapped)
		if err != nil {
			return err
		}
		aead, err := newAEAD(key)
		if err != nil {
			return err
		}
		r.keys[k.ID], r.newest = aead, k.ID
	}
	r.loaded = time.Now()
	return nil
}

// refreshAfter is how soon a running process takes up a key that another has made.
const refreshAfter = time.Minute

// sealer returns the key to encrypt with, which is nil if there is none.
func (r *Ring) sealer(ctx context.Context) (string, cipher.AEAD, error) {
	r.mu.RLock()
	stale := time.Since(r.loaded) > refreshAfter
	r.mu.RUnlock()
	if stale {
		if err := r.Load(ctx); err != nil {
			return "", nil, err
		}
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.newest, r.keys[r.newest], nil
}

func (r *Ring) known(id string) cipher.AEAD {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.keys[id]
}

func (r *Ring) open(ctx context.Context, id string, sealed []byte) ([]byte, error) {
	if r.known(id) == nil {
		if err := r.Load(ctx); err != nil {
			return nil, err
		}
	}
	aead := r.known(id)
	if aead == nil {
		return nil, fmt.Errorf("it is encrypted with the data key %.20q, which this store lacks", id)
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, errDamaged
	}
	return plain, nil
}
