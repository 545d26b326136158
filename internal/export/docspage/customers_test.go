package docspage_test

import (
	"os"
	"testing"

	"ratescope/internal/gateway"
	"ratescope/internal/model/scenario"
	"ratescope/internal/open"
)

func kongWithConsumers() scenario.Scenario {
	return must(open.Text(must(os.ReadFile("../testdata/consumers.kong.yaml")), gateway.ImportOptions{})).Scenario.Resolved()
}

func TestAPageNamesNoKongConsumerAndNoneOfKongsLimits(t *testing.T) {
	s := kongWithConsumers()
	text, notes := everything(s, "en")
	expect(t, text, []string{"| Route | Plan 1 | Plan 2 |", "`POST /v2/bulk*`"}, "acme", "globex", "initech", "key-of", "consumer minute", "weather day")
	expect(t, notes, []string{"initech-bank (Plan 2)"}, "/v2/bu…")

	s.Servers[0].Name = "Weather"
	s.Servers[0].Docs = &scenario.Docs{Text: []scenario.DocsText{{Names: map[string]string{"acme-corp +1": "Pro", "weather day": "Daily quota"}}}}
	text, _ = everything(s, "en")
	expect(t, text, []string{"| Route | Pro | Plan 2 |", "Daily quota"}, "acme", "initech", "consumer minute")
}

func TestSamplesPutTheKeyWhereANamedValueFindsIt(t *testing.T) {
	text, _ := everything(kongWithConsumers(), "en")
	expect(t, text, []string{`headers.set("apikey", API_KEY)`, `session.headers["apikey"] = API_KEY`, `-H "apikey:`}, "Bearer")
	for value, want := range map[string]string{
		`"from": "query:token"`: `url.searchParams.set("token", API_KEY)`,
		`"from": "cookie:sid"`:  `headers.set("Cookie", "sid=" + API_KEY)`,
		`"from": "header:Authorization", "pattern": "^Token (.+)"`:                                                          `headers.set("authorization", "Token " + API_KEY)`,
		`"first": [{"when": {"query": {"name": "k", "present": true}}, "text": "{query:k}"}, {"text": "{header:X-Token}"}]`: `headers.set("x-token", API_KEY)`,
	} {
		text, _ := everything(parse(`{"version": 1, "servers": [{"caller": {"key": {"value": "own"}}, "values": [{"name": "own", `+value+`}],
			"limits": [{"algorithm": "fixed_window", "limit": 5, "period": "1m"}]}]}`), "en")
		expect(t, text, []string{want})
	}
}
