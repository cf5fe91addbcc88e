package objects

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/kiso-iac/kiso/internal/store"
)

// MaxMetadataBytes limits the JSON in a request.
const MaxMetadataBytes = 64 << 10

type listJSON[T any] struct {
	Kind          string   `json:"kind"`
	Items         []T      `json:"items,omitempty"`
	Prefixes      []string `json:"prefixes,omitempty"`
	NextPageToken string   `json:"nextPageToken,omitempty"`
}

// resourceJSON describes a bucket, and begins the description of an object.
type resourceJSON struct {
	Kind           string `json:"kind"`
	ID             string `json:"id"`
	Name           string `json:"name"`
	ETag           string `json:"etag"`
	Metageneration string `json:"metageneration"`
	StorageClass   string `json:"storageClass"`
	TimeCreated    string `json:"timeCreated"`
	Updated        string `json:"updated"`
}

type objectJSON struct {
	resourceJSON
	Bucket      string `json:"bucket"`
	Generation  int64  `json:"generation,string"`
	Size        int64  `json:"size,string"`
	ContentType string `json:"contentType"`
	MD5         string `json:"md5Hash"`
	CRC32C      string `json:"crc32c"`
	MediaLink   string `json:"mediaLink"`
}

func describe(kind, id, name string, created time.Time) resourceJSON {
	at := created.UTC().Format("2006-01-02T15:04:05.000Z")
	return resourceJSON{Kind: kind, ID: id, Name: name, ETag: strconv.FormatInt(created.UnixMicro(), 36), Metageneration: "1", StorageClass: "STANDARD", TimeCreated: at, Updated: at}
}

func describeBucket(b bucket) resourceJSON {
	return describe("storage#bucket", b.name, b.name, time.UnixMicro(b.created))
}

func describeObject(r *http.Request, o Object) objectJSON {
	return objectJSON{
		resourceJSON: describe("storage#object", fmt.Sprintf("%s/%s/%d", o.Bucket, o.Name, o.Generation), o.Name, o.Created()),
		Bucket:       o.Bucket,
		Generation:   o.Generation,
		Size:         o.Size,
		ContentType:  o.ContentType,
		MD5:          base64.StdEncoding.EncodeToString(o.MD5),
		CRC32C:       base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, o.CRC32C)),
		MediaLink:    fmt.Sprintf("%s/download/storage/v1/b/%s/o/%s?generation=%d&alt=media", origin(r), o.Bucket, url.PathEscape(o.Name), o.Generation),
	}
}

// origin returns the server's address as the client knows it.
func origin(r *http.Request) string {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// decode reads JSON into v. An empty body leaves v as it is.
func decode(body io.Reader, v any) error {
	text, err := io.ReadAll(io.LimitReader(body, MaxMetadataBytes+1))
	if len(text) > MaxMetadataBytes {
		return fmt.Errorf("%w: metadata holds at most %d KiB", ErrTooLarge, MaxMetadataBytes>>10)
	}
	if err == nil && len(text) > 0 {
		err = json.Unmarshal(text, v)
	}
	if err != nil {
		return fmt.Errorf("%w: read the JSON metadata: %w", ErrInvalid, err)
	}
	return nil
}

// number parses a parameter or header. An absent one is 0.
func number(text, name string) (int64, error) {
	n, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%w: %s must be a whole number, not %.40q", ErrInvalid, name, text)
	}
	return n, nil
}

// generations parses the generation and ifGenerationMatch parameters.
func generations(r *http.Request) (generation int64, ifGeneration *int64, err error) {
	q := r.URL.Query()
	if generation, err = number(q.Get("generation"), "generation"); err != nil || !q.Has("ifGenerationMatch") {
		return generation, nil, err
	}
	match, err := number(q.Get("ifGenerationMatch"), "ifGenerationMatch")
	return generation, &match, err
}

func reply(w http.ResponseWriter, v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	_, _ = w.Write(body) // a client that has left cannot be told
	return nil
}

var statuses = map[error]int{
	ErrInvalid:      http.StatusBadRequest,
	ErrNotFound:     http.StatusNotFound,
	ErrConflict:     http.StatusConflict,
	errPrecondition: http.StatusPreconditionFailed,
	ErrTooLarge:     http.StatusRequestEntityTooLarge,
	errBusy:         http.StatusTooManyRequests,
}

var reasons = map[int]string{
	http.StatusBadRequest:            "invalid",
	http.StatusUnauthorized:          "authError",
	http.StatusForbidden:             "forbidden",
	http.StatusNotFound:              "notFound",
	http.StatusConflict:              "conflict",
	http.StatusPreconditionFailed:    "conditionNotMet",
	http.StatusRequestEntityTooLarge: "uploadTooLarge",
	http.StatusTooManyRequests:       "rateLimitExceeded",
}

func fail(w http.ResponseWriter, err error) {
	for kind, status := range statuses {
		if errors.Is(err, kind) {
			writeError(w, status, err.Error())
			return
		}
	}
	slog.Error("storage request failed", "error", err)
	status := http.StatusInternalServerError
	if store.IsOutage(err) {
		status = http.StatusServiceUnavailable
	}
	writeError(w, status, "the server could not use its storage; its log says why")
}

// writeError answers with Cloud Storage's error envelope.
func writeError(w http.ResponseWriter, status int, message string) {
	type detail struct {
		Domain  string `json:"domain"`
		Reason  string `json:"reason"`
		Message string `json:"message"`
	}
	type failure struct {
		Code    int      `json:"code"`
		Message string   `json:"message"`
		Errors  []detail `json:"errors"`
	}
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(status)
	_ = reply(w, map[string]failure{"error": {status, message, []detail{{"global", cmp.Or(reasons[status], "backendError"), message}}}})
}
