package supervisor

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/kiso-iac/kiso/internal/run"
	"github.com/kiso-iac/kiso/internal/tfstate"
)

// maxStateBytes bounds a hosted state; ten thousand resources take about 30 MB.
const maxStateBytes = 1 << 30

// hostedState returns the file that holds the newest hosted state.
func (d Dir) hostedState() string {
	if d.has(run.FileState) {
		return d.Path(run.FileState)
	}
	return d.Path(run.FileStateIn)
}

// stateEndpoint speaks the engine's HTTP backend protocol for one run.
type stateEndpoint struct {
	dir      Dir
	password string
	writable bool

	mu   sync.Mutex
	lock []byte // the holder's lock info; nil if free
}

func (s *supervisor) startStateEndpoint() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	endpoint := &stateEndpoint{dir: s.dir, password: rand.Text(), writable: s.spec.Op == run.OpApply}
	server := &http.Server{Handler: endpoint, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // returns when closed
	s.closers = append(s.closers, server.Close)
	s.mask([]string{endpoint.password})
	url := "http://" + listener.Addr().String() + "/state"
	s.env = append(s.env, "TF_HTTP_ADDRESS="+url, "TF_HTTP_LOCK_ADDRESS="+url, "TF_HTTP_UNLOCK_ADDRESS="+url,
		"TF_HTTP_USERNAME=kiso", "TF_HTTP_PASSWORD="+endpoint.password)
	return s.admit(listener.Addr().String())
}

func (e *stateEndpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); subtle.ConstantTimeCompare([]byte(password), []byte(e.password)) != 1 {
		http.Error(w, "wrong password", http.StatusUnauthorized)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxStateBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch r.Method {
	case http.MethodGet:
		http.ServeFile(w, r, e.dir.hostedState()) // the engine reads 404 as no state
	case http.MethodPost:
		e.save(w, r.URL.Query().Get("ID"), body)
	case "LOCK":
		// The engine retries a request whose answer it lost, so its own lock is no conflict.
		if e.heldByOther(w, lockID(body)) {
			return
		}
		e.lock = body
	case "UNLOCK":
		if e.heldByOther(w, lockID(body)) {
			return
		}
		e.lock = nil
	default:
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
	}
}

// save acknowledges a state only once it is on disk.
func (e *stateEndpoint) save(w http.ResponseWriter, id string, body []byte) {
	if !e.writable {
		http.Error(w, "only an apply may write state", http.StatusForbidden)
		return
	}
	if e.heldByOther(w, id) {
		return
	}
	if state, err := tfstate.Parse(body); err != nil || state.Raw == nil {
		http.Error(w, "not a state file", http.StatusBadRequest)
		return
	}
	if err := e.dir.commit(run.FileState, body); err != nil {
		http.Error(w, err.Error(), http.StatusInsufficientStorage)
	}
}

// heldByOther answers with the holder's lock info if id is not the holder's.
func (e *stateEndpoint) heldByOther(w http.ResponseWriter, id string) bool {
	if e.lock == nil || lockID(e.lock) == id {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusLocked)
	_, _ = w.Write(e.lock)
	return true
}

func lockID(info []byte) string {
	var lock struct{ ID string }
	_ = json.Unmarshal(info, &lock) // garbage has no ID
	return lock.ID
}
