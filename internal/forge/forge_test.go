package forge_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/kiso-iac/kiso/internal/forge"
)

func TestOpenRefusesBadConfig(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) }))
	defer server.Close()
	url := server.URL + "/acme/infra"
	for words, cfg := range map[string]forge.Config{
		"must look like":    {Kind: forge.Gitea, URL: server.URL, Token: "t"},
		"cannot tell which": {URL: url, Token: "t"},
		"unknown forge":     {Kind: "bitbucket", URL: url, Token: "t"},
		"no token":          {Kind: forge.GitLab, URL: url, Token: "\n"},
		"copy it again":     {Kind: forge.GitLab, URL: url, Token: "Bearer t"},
		"only GitHub":       {Kind: forge.Gitea, URL: url, AppID: 1},
		"keep one":          {Kind: forge.GitHub, URL: url, Token: "t", AppID: 1},
		"needs both":        {Kind: forge.GitHub, URL: url, AppID: 1},
		"whole .pem file":   {Kind: forge.GitHub, URL: url, AppID: 1, AppKey: []byte("key.pem")},
	} {
		_, err := forge.Open(t.Context(), cfg)
		fails(t, err, nil, words)
	}
}

func TestParseWebhook(t *testing.T) {
	// The test vector in GitHub's documentation.
	const secret, body = "It's a Secret to Everybody", "Hello, World!"
	const signature = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	for kind, test := range map[forge.Kind]struct{ proof, value, id, event, relevant, other string }{
		forge.GitHub: {"X-Hub-Signature-256", "sha256=" + signature, "X-GitHub-Delivery", "X-GitHub-Event", "pull_request_review", "ping"},
		forge.GitLab: {"X-Gitlab-Token", secret, "Idempotency-Key", "X-Gitlab-Event", "Note Hook", "Pipeline Hook"},
		forge.Gitea:  {"X-Gitea-Signature", signature, "X-Gitea-Delivery", "X-Gitea-Event", "push", "wiki"},
	} {
		h := http.Header{}
		parse := func(secret string) (forge.Event, error) { return forge.ParseWebhook(kind, secret, h, []byte(body)) }
		for _, secret := range []string{secret, ""} {
			_, err := parse(secret)
			fails(t, err, forge.ErrSignature, "")
		}
		h.Set(test.proof, test.value)
		_, err := parse(secret + "!")
		fails(t, err, forge.ErrSignature, "")

		h.Set(test.event, test.other)
		event, err := parse(secret)
		ok(t, err)
		equal(t, "without an ID", event, forge.Event{ID: "dffd6021bb2bd5b0af676290809ec3a53191dd81c7f70a4b28688a362182986f"})
		h.Set(test.event, test.relevant)
		h.Set(test.id, "delivery")
		event, err = parse(secret)
		ok(t, err)
		equal(t, "event", event, forge.Event{ID: "delivery", Relevant: true})
	}
	_, err := forge.ParseWebhook("", secret, nil, nil)
	fails(t, err, nil, "unknown forge")
}

// Only the exact proof passes, and only for the body that it was made for.
func FuzzWebhook(f *testing.F) {
	f.Add("secret", []byte(`{"ref": "refs/heads/main"}`), "sha256=")
	f.Add("", []byte{}, "")
	f.Add("秘密", []byte("\xff"), "秘密 ")
	f.Fuzz(func(t *testing.T, secret string, body []byte, guess string) {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		signature := hex.EncodeToString(mac.Sum(nil))
		for kind, proof := range map[forge.Kind][2]string{
			forge.GitHub: {"X-Hub-Signature-256", "sha256=" + signature}, forge.Gitea: {"X-Gitea-Signature", signature}, forge.GitLab: {"X-Gitlab-Token", secret},
		} {
			passes := func(value string, body []byte) bool {
				event, err := forge.ParseWebhook(kind, secret, http.Header{proof[0]: {value}}, body)
				return err == nil && event.ID != ""
			}
			equal(t, "the proof passes", passes(proof[1], body), secret != "")
			equal(t, "a guess passes", passes(guess, body), secret != "" && guess == proof[1])
			equal(t, "another body passes", passes(proof[1], append([]byte{' '}, body...)), secret != "" && kind == forge.GitLab)
		}
	})
}
