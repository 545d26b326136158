package serve

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ratescope/internal/traffic"
	"ratescope/internal/traffic/record"
)

func TestOnlyRequestsWithTheTokenPassAndNothingBehindSeesIt(t *testing.T) {
	const token = "plain-words-as-a-token"
	var app *counted
	app = startCounted(t, func(w http.ResponseWriter, r *http.Request) {
		if seen := fmt.Sprint(r.RequestURI, r.Header); strings.Contains(seen, token) {
			t.Errorf("the upstream saw %s", seen)
		}
		w.Header().Set("Link", "<"+app.URL+`/a?page=2>; rel="next", </a?page=9>; rel="last", <//other.example/>`)
		w.Header().Set("Location", "/moved")
		echo(w, r)
	})
	upstream, _ := NewUpstream(app.URL, Guard{})
	rec := NewRecord(traffic.Live, func(int, *record.Exchange) {})
	proxy := listen(t, RequireToken(token, Recording(rec, Guard{}, 1000, upstream)), Patience)
	base := TokenPath + token
	for _, path := range []string{"/a", "/_mock/har", TokenPath, TokenPath + "wrong/a", base + "x/a", "/a" + base} {
		proxy.want("GET "+path, []string{TokenHeader + ": wrong"}, "", "401 Unauthorized", "mock.needs_token")
	}
	if app.requests.Load() != 0 {
		t.Fatal("a request without the token reached the upstream")
	}
	proxy.want("GET /a", []string{TokenHeader + ": " + token}, "", "GET /a [", "Location: /moved")
	proxy.want("GET "+base, []string{"Host: build-box"}, "", "GET / [")
	proxy.want("GET "+base+"/a%2Fb?q=1", []string{"Referer: http://localhost" + base + "/"}, "", "GET /a%2Fb?q=1 [",
		"<http://"+proxy.address+base+"/a?page=2>", "<"+base+"/a?page=9>", "<//other.example/>", "Location: "+base+"/moved")
	if har := proxy.want("GET "+base+"/_mock/har", nil, "", "/a%2Fb"); strings.Contains(har, token) {
		t.Errorf("the record has the token: %s", har)
	}
}
