package mock

import (
	"strings"
	"testing"
)

func TestTheMockClassifiesByPlanMethodAndProxy(t *testing.T) {
	h := servePreset(t, "three-plans")
	for headers, burst := range map[string]string{"X-API-Key: pro_1": "100", "X-API-Key: other": "20", "Accept: */*": "10"} {
		if got := h.want(200, "GET /v1/items", headers).header("X-RateLimit-Limit"); got != burst {
			t.Errorf("%s has a burst of %s", headers, got)
		}
	}
	for range 5 {
		h.want(200, "POST /login", "X-Mock-Address: 10.0.0.1", "X-Forwarded-For: 203.0.113.1")
	}
	h.want(429, "POST //Login", "X-Mock-Address: 203.0.113.1", "X-Forwarded-For: 203.0.113.2")
	h.want(200, "GET /login", "X-Mock-Address: 203.0.113.1")
	h.want(200, "POST /login", "X-Mock-Address: 10.0.0.1", "X-Forwarded-For: 203.0.113.2")
}

func TestTheMockCannotTellWhatThePolicyCannot(t *testing.T) {
	h := serve(t, `{"unknown": [{"when": {"host": "lua.test"}, "reason": "A script decides."}],
		"limits": [{"algorithm": "fixed_window", "limit": 1, "period": "1h", "exempt": ["sk-hunter2"]}]}`)
	if body := h.want(501, "GET /", "X-Mock-Host: lua.test").Body; !strings.Contains(body, `"mock.unknown"`) || !strings.Contains(body, "A script") {
		t.Error(body)
	}
	h.want(501, "GET /")
	h.want(429, "GET /")
	h.want(200, "GET /", "X-API-Key: another")
	if body := h.want(200, "GET /capabilities").Body; strings.Contains(body, "hunter2") {
		t.Error(body)
	}
}
