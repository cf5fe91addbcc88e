package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/kiso-iac/kiso/internal/access"
	"github.com/kiso-iac/kiso/internal/managed"
)

func TestNoErrorIsWrittenIntoAStream(t *testing.T) {
	l := newLab(t)
	for _, gone := range []bool{false, true} {
		ctx, leave := context.WithCancel(context.WithValue(t.Context(), callKey{}, &call{Request: managed.Request{Caller: access.Caller{Grants: []access.Grant{{Role: access.Admin}}}}}))
		route := ownRoute{action: "GetLogs", rule: reads, serve: func(x exchange) (any, error) {
			if _, _ = io.WriteString(x.w, "a line"); gone {
				leave()
			}
			return nil, errors.New("the rest is missing")
		}}
		w := httptest.NewRecorder()
		func() {
			defer func() {
				if aborted := recover() != nil; aborted == gone || w.Body.String() != "a line" {
					t.Errorf("with the caller gone %t: aborted %t, after %q", gone, aborted, w.Body)
				}
			}()
			route.answer(exchange{l.Server, w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), ""})
		}()
		leave()
	}
}
