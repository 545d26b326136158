package scenario

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func withLimit(fields string) []byte {
	return []byte("version: 1\nservers:\n  - plans: [{name: pro}]\n    limits:\n      - { algorithm: gcra, limit: 5, period: 1s, " + fields + " }")
}

func TestWhatCanNeverMatchIsNamedAndStillOpens(t *testing.T) {
	for fields, want := range map[string]string{
		`routes: ["https://api.test/v1/a"]`:    `Write "/v1/a", and put the host api.test`,
		`routes: ["/search?q=1"]`:              `Write "/search"`,
		`routes: ["^/v[0-9]+/a$"]`:             "regular expression",
		`routes: ["PSOT /login"]`:              "the method PSOT",
		`routes: ["/a, /b"]`:                   "Write each as an item",
		`exempt: ["10.1.*.*"]`:                 "Write the range 10.1.0.0/16",
		`exempt: ["10.0.0.0/33"]`:              "which is no address",
		`exempt: [/health]`:                    "under except_routes",
		`exempt: [pro]`:                        "not the plan",
		`plans: [gold]`:                        `names the plan "gold"`,
		`when: { host: "https://api.test:1" }`: `Write "api.test"`,
		`when: { path: { prefix: api } }`:      `Write "/api"`,
		`when: { key: pro_* }`:                 "write prefix",
		`when: { key: {} }`:                    "compares with nothing",
	} {
		_, warnings, err := Parse(withLimit(fields))
		if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0].Text, want) || warnings[0].Params["line"] != 5.0 {
			t.Errorf("%s: %v, %+v", fields, err, warnings)
		}
	}
}

func TestFaultsInConditionsNameTheirCause(t *testing.T) {
	many := func(format string, count int) string {
		var list strings.Builder
		for i := range count {
			fmt.Fprintf(&list, format+", ", i)
		}
		return "[" + list.String() + "]"
	}
	for fields, want := range map[string]string{
		`when: { path: { pattern: "(?=a)" } }`:    "not a pattern that Go can run",
		`when: { address: 10.0.0.300 }`:           "no address or range",
		`when: { header: { is: a } }`:             "needs a name",
		`by: [user]`:                              `there is no value "user"`,
		`by: ["path|shout"]`:                      "is no step",
		`refusal: { headers: { Set-Cookie: a } }`: "cannot set the header",
		`routes: [/a`:                             "not valid YAML",
		"routes: " + many("/a%d", 1500) + ", except_routes: " + many("/b%d", 501): "2,001 routes, and a policy may hold 2,000",
	} {
		if _, _, err := Parse(withLimit(fields)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v", fields, err)
		}
	}
}

func TestYAMLGivesWhatJSONDoes(t *testing.T) {
	want, _, _ := Parse([]byte(`{"version": 1, "servers": [{"limits": [
		{"algorithm": "gcra", "limit": 5000, "period": "1m", "exempt": ["007"], "dry_run": true},
		{"algorithm": "gcra", "limit": 7, "period": "1m", "exempt": ["007"], "dry_run": true}]}]}`))
	const text = `# Our limits
---
version: 1
servers:
- limits:
  - &usual
    algorithm: GCRA
    limit: 5,000
    period: 1m
    exempt: 007
    dry_run: true
  - { <<: *usual, limit: 7 }
`
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), "```yaml\n" + text + "```\n"} {
		if got, warnings, err := Parse([]byte(saved)); err != nil || warnings != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v, %v", saved, got, warnings, err)
		}
	}
}

func TestGroupedDigitsAreOneNumberUnlessTheCommaMayMarkAFraction(t *testing.T) {
	for text, want := range map[string]float64{"5,000": 5000, "1 200 000": 1.2e6, "1,234.5": 1234.5, "1,5": 0, "0,500": 0, "1234,567": 0} {
		if got, _ := number(text); got != want {
			t.Errorf("%s is %v", text, got)
		}
	}
}
