package seal_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/kiso-iac/kiso/internal/seal"
)

const keyName = "projects/p/locations/asia-northeast1/keyRings/r/cryptoKeys/k"

// kmsMessage has the fields of both calls' requests and answers, as REST spells them.
type kmsMessage struct {
	Name          string `json:"name,omitempty"`
	Plaintext     []byte `json:"plaintext,omitempty"`
	Ciphertext    []byte `json:"ciphertext,omitempty"`
	PlaintextCRC  *int64 `json:"plaintextCrc32c,omitempty,string"`
	CiphertextCRC *int64 `json:"ciphertextCrc32c,omitempty,string"`
	Verified      bool   `json:"verifiedPlaintextCrc32c,omitempty"`
}

func checksum(data []byte) *int64 {
	return new(int64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))))
}

// fakeKMS holds one symmetric key. As Google documents, it encrypts with the primary version, decrypts
// with the one that encrypted if that is enabled, and verifies a checksum only if it is sent one.
type fakeKMS struct {
	sync.Mutex
	address           string
	primary, disabled int
	issued            map[string]issued // by ciphertext
	// The network may change a request or an answer.
	onRequest, onAnswer func(*kmsMessage)
}

type issued struct {
	version   int
	plaintext []byte
}

func startKMS(t *testing.T) (*fakeKMS, seal.Master) {
	t.Helper()
	k := &fakeKMS{primary: 1, issued: map[string]issued{}}
	server := httptest.NewServer(k)
	t.Cleanup(server.Close)
	k.address = server.Listener.Addr().String()
	return k, k.open(t, keyName)
}

func (k *fakeKMS) open(t *testing.T, name string) seal.Master {
	t.Helper()
	master, err := seal.OpenMaster("gcpkms://"+name, func() (http.RoundTripper, error) { return k, nil })
	must(t, err)
	return master
}

func (k *fakeKMS) change(f func()) {
	k.Lock()
	defer k.Unlock()
	f()
}

func (k *fakeKMS) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" || r.URL.Hostname() != "cloudkms.googleapis.com" {
		return nil, fmt.Errorf("%s is not Cloud KMS", r.URL)
	}
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = "http", k.address
	return http.DefaultTransport.RoundTrip(r)
}

func (k *fakeKMS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	k.Lock()
	defer k.Unlock()
	refuse := func(code int, message string) {
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"error":{"code":%d,"message":%q}}`, code, message)
	}
	var in, out kmsMessage
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil || r.Method != http.MethodPost {
		refuse(http.StatusBadRequest, "malformed request")
		return
	}
	if k.onRequest != nil {
		k.onRequest(&in)
	}
	held, known := k.issued[string(in.Ciphertext)]
	switch name, call, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1/"), ":"); {
	case name != keyName:
		refuse(http.StatusNotFound, "no such key")
		return
	case in.PlaintextCRC != nil && *in.PlaintextCRC != *checksum(in.Plaintext), in.CiphertextCRC != nil && *in.CiphertextCRC != *checksum(in.Ciphertext):
		refuse(http.StatusBadRequest, "the checksum did not match")
		return
	case call == "encrypt":
		ciphertext := []byte(rand.Text())
		k.issued[string(ciphertext)] = issued{k.primary, in.Plaintext}
		out = kmsMessage{Name: fmt.Sprint(name, "/cryptoKeyVersions/", k.primary), Ciphertext: ciphertext, CiphertextCRC: checksum(ciphertext), Verified: in.PlaintextCRC != nil}
	case !known:
		refuse(http.StatusBadRequest, "the ciphertext is invalid")
		return
	case held.version == k.disabled:
		refuse(http.StatusBadRequest, fmt.Sprintf("version %d is not enabled", held.version))
		return
	default:
		out = kmsMessage{Plaintext: []byte(string(held.plaintext)), PlaintextCRC: checksum(held.plaintext)}
	}
	if k.onAnswer != nil {
		k.onAnswer(&out)
	}
	_ = json.NewEncoder(w).Encode(out)
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want %q", err, words)
	}
}

func TestKMSRotation(t *testing.T) {
	kms, master := startKMS(t)
	key, err := master.NewKey(t.Context())
	must(t, err)
	sealed, err := ringOf(master, key).Seal(t.Context(), []byte("state"))
	must(t, err)

	kms.change(func() { kms.primary = 2 })
	rewrapped, err := master.Rewrap(t.Context(), key)
	must(t, err)
	kms.change(func() { kms.disabled = 1 })
	if got, err := ringOf(master, rewrapped).Unseal(t.Context(), sealed); err != nil || string(got) != "state" {
		t.Errorf("under the new version: %q, %v", got, err)
	}
	_, err = ringOf(master, key).Unseal(t.Context(), sealed)
	wantError(t, err, "version 1 is not enabled")

	other := kms.open(t, keyName+"2")
	wantError(t, ringOf(other, rewrapped).Load(t.Context()), keyName+"2: ")
	must(t, ringOf(append(other, master...), rewrapped).Load(t.Context()))
}

func TestKMSCorruption(t *testing.T) {
	flip := func(m *kmsMessage) {
		for _, data := range [][]byte{m.Plaintext, m.Ciphertext} {
			if len(data) > 0 {
				data[0] ^= 1
			}
		}
	}
	dropChecksums := func(m *kmsMessage) { m.PlaintextCRC, m.CiphertextCRC = nil, nil }
	for name, c := range map[string]struct {
		onRequest, onAnswer func(*kmsMessage)
		wrap, unwrap        string
	}{
		"request":                 {flip, nil, "checksum did not match", "checksum did not match"},
		"request and no checksum": {func(m *kmsMessage) { flip(m); dropChecksums(m) }, nil, "corrupted", "ciphertext is invalid"},
		"answer":                  {nil, flip, "corrupted", "corrupted"},
		"answer with no checksum": {nil, dropChecksums, "corrupted", "corrupted"},
	} {
		t.Run(name, func(t *testing.T) {
			kms, master := startKMS(t)
			key, err := master.NewKey(t.Context())
			must(t, err)
			kms.change(func() { kms.onRequest, kms.onAnswer = c.onRequest, c.onAnswer })
			_, err = master.NewKey(t.Context())
			wantError(t, err, c.wrap)
			wantError(t, ringOf(master, key).Load(t.Context()), c.unwrap)
		})
	}
}

func TestKMSNameHasNoVersion(t *testing.T) {
	_, err := seal.OpenMaster("gcpkms://"+keyName+"/cryptoKeyVersions/1", nil)
	wantError(t, err, "with no version")
}
