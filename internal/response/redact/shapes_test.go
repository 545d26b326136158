package redact

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestRandomKeysInProse(t *testing.T) {
	const small = "abcdefghijklmnopqrstuvwxyz"
	const mixed = small + capitals + digits
	r := rand.New(rand.NewPCG(1, 2))
	for _, shape := range []struct {
		alphabet string
		length   int
	}{{mixed + "+/", 40}, {mixed + "-_", 43}, {small + digits, 32}, {digits + "abcdef", 32}, {small, 32}, {capitals + digits, 32}, {mixed, 30}} {
		for range 300 {
			key := make([]byte, shape.length)
			for i := range key {
				key[i] = shape.alphabet[r.IntN(len(shape.alphabet))]
			}
			if got := Text("Rate limit exceeded for " + string(key) + ", slow down"); len(got) > len("Rate limit exceeded for //REDACTED, slow down") {
				t.Errorf("%s gives %q", key, got)
			}
		}
	}
}

func TestKeysThatTheirPlaceGivesAway(t *testing.T) {
	for _, text := range []string{
		"Too many requests for API key: #", "API key '#' is over its limit.", "The token provided: #.", "for key #", "/cb?sig=#",
		`{"url":"https:\/\/a.test\/x?a=1\u0026key=#"}`, `{"url":"https:\/\/bob:#@a.test\/x"}`, "https://a.test/x&key=#", "/x&amp;sig=#",
		"https://a.test/v1/key/#/items", "GET /v1/apikey/#/items", "https://a.test/api_keys/#", "next=%2Fcb%3Fsig%3D#",
		"https://bob:#/x@api.example.test/v1", "https://bob:a?#@api.example.test/v1", "https://bob:/#@a.test", "https://a.test/v6/0a1f#/latest",
		`Authorization: Token token="#"`, `{"Authorization":"Token token=\"#\""}`, "curl -b 'a=#' https://a.test", `{"token":"ab\/#"}`,
	} {
		text = strings.Replace(text, "#", "zq7kp2lm9xw4", 1)
		if got := Text(text); strings.Contains(got, "7kp2") {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestIdsAndCodesStayReadable(t *testing.T) {
	for _, text := range []string{
		`{"request_id":"9aa3d95b3bc440fa88ea12eaa4456161"}`, "Request ID: 9aa3d95b3bc440fa88ea12eaa4456161", "req_011CSHoEeqs5C35K2UUqR7Fy",
		"<RequestId>4442587FB7D0A2F9aa88ea12eaa44561</RequestId>", "Cloudflare Ray ID: 8f3b2c1d9e7a6b5c", "123e4567-e89b-12d3-a456-426614174000",
		"Ec2InstanceLimitExceededException", "ReadRequestsPer100SecondsPerUser", "claude-3-5-sonnet-20241022", "gpt-4o-mini-realtime-preview-2024-12-17",
		"meta-llama/Meta-Llama-3.1-405B-Instruct-FP8", "generativelanguage.googleapis.com/generate_content_free_tier_requests",
		"Geschwindigkeitsbegrenzungsrichtlinie", "Microsoft.Compute/virtualMachineScaleSets/PutVM30Min", "TOOMANYREQUESTSFROMTHISADDRESS",
		"java.util.concurrent.ThreadPoolExecutor.runWorker", "projects/123456789012/locations/us-central1/publishers/google",
		`{"key":"requests_per_minute"}`, "This API key is rate-limited until 2026-03-02.", "The token expired 2026-03-02", "token limit 30000000",
		"https://a.test:8443/users/ann@example.test", "https://a.test/v1/tracks/4iV5W9uYEdYUVa79Axb7Rh", "https://a.test/v1/oauth2/token/introspect",
	} {
		if got := Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestProseNamesNoSecrets(t *testing.T) {
	const text = `Error with token: Rate limit exceeded. {"auth": "rate_limit_exceeded"} Authorization: Quota exceeded ?code=exceeded`
	secrets := NewSecrets()
	secrets.AddText(text)
	if got := secrets.Mask("Rate limit exceeded, rate_limit_exceeded"); strings.Contains(got, Mask) {
		t.Errorf("the refusal became %q", got)
	}
}

func BenchmarkGrowth(b *testing.B) {
	for name, unit := range map[string]string{"keys": "api_key=secret#&", "slashes": "aB/", "names": "key ", "urls": `a:\/\/`, "ids": "request_id:a/"} {
		for _, times := range []int{1, 10} {
			var text strings.Builder
			for i := range 2000 * times {
				text.WriteString(strings.ReplaceAll(unit, "#", strconv.Itoa(i)))
			}
			b.Run(name+"/x"+strconv.Itoa(times), func(b *testing.B) {
				for b.Loop() {
					secrets := NewSecrets()
					secrets.AddText(text.String())
					Text(secrets.Mask(text.String()))
				}
			})
		}
	}
}

func TestAPathUnderARouteHasTheRoutesToken(t *testing.T) {
	if got := TokensIn("/cron/x7Kp2mQ9Lw* /cron/x7kp2mq9lw1"); len(got) != 1 || got[0] != "x7kp2mq9lw" {
		t.Errorf("got %v", got)
	}
}
