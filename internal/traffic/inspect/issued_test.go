package inspect

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"ratescope/internal/traffic"
	"ratescope/internal/traffic/record"
	"ratescope/internal/traffic/source/har"
	. "ratescope/internal/traffic/source/har/hartest"
)

func pairs(name, value string) []map[string]string {
	return []map[string]string{{"name": "theme", "value": "dark"}, {"name": name, "value": value}}
}

func withRequest(field string, value func(secret string) any) func(*Call, string) {
	return func(c *Call, secret string) {
		c.Extra = map[string]any{"request": map[string]any{"method": "POST", "url": c.URL, field: value(secret)}}
	}
}

// issuings are the ways in which an exchange that succeeds shows a credential, other than by sending it in a header.
var issuings = []func(c *Call, secret string){
	receivedAs("Set-Cookie: sessionid=%s; Path=/; HttpOnly"), receivedAs("X-Auth-Token: %s"),
	receivedAs("Location: https://app.example.test/back#access_token=%s&expires_in=60"),
	func(c *Call, secret string) { c.ResponseExtra = map[string]any{"cookies": pairs("sid", secret)} },
	func(c *Call, secret string) { c.Body = `{"access_token": "` + secret + `", "token_type": "bearer"}` },
	func(c *Call, secret string) {
		c.RequestBody, c.Body = "{}", `{"about":"`+strings.Repeat("words ", 3000)+`","sessionToken":"`+secret+`"}`
	},
	func(c *Call, secret string) { c.RequestBody = `{"user":"ann","password":"` + secret + `"}` },
	func(c *Call, secret string) { c.Body = `{"next_token":"a","page_access_token":"` + secret + `"}` },
	withRequest("cookies", func(secret string) any { return pairs("sid", secret) }),
	withRequest("postData", func(secret string) any { return map[string]any{"params": pairs("client_secret", secret)} }),
}

func TestASecretIsMaskedWhetherItIsShownBeforeOrAfterItsEcho(t *testing.T) {
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 24))
		secret := fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))
		showing := Call{URL: plainURL}
		pick(r, pick(r, [][]func(*Call, string){showings, issuings}))(&showing, secret)
		echo := Call{URL: plainURL, Status: 429, Received: []string{"X-RateLimit-Limit: 3", "X-RateLimit-Remaining: 0"}}
		pick(r, echoes)(&echo, pick(r, spellings)(secret))
		calls := []Call{showing, echo}
		if seed%2 == 0 {
			calls = []Call{echo, showing}
		}

		live, masker := NewLive(), traffic.NewMasker()
		var copies []record.Exchange
		_ = har.Bytes(File(calls))(func(e *record.Exchange) {
			// The panel reports between requests.
			live.Report()
			live.Add(e)
			copies = append(copies, masker.Mask(e))
		})
		rows, copied := fmt.Sprint(live.Rows([]int{1, 2})), fmt.Sprint(*masker.Remask(&copies[0]), *masker.Remask(&copies[1]))
		for name, output := range map[string]string{"rows": rows, "capture": everyOutput(t, live), "copy": copied} {
			if found := leak(output, secret); found != "" {
				t.Errorf("seed %d: the %s shows %q", seed, name, found)
			}
		}
	}
}
