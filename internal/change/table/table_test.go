package table_test

import (
	"encoding/json"
	"strings"
	"testing"

	"ratescope/internal/change/table"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

func tableOf(t *testing.T, server string) *table.Table {
	t.Helper()
	s, warnings, err := scenario.Parse([]byte("version: 1\nservers:\n  - " + strings.TrimSpace(server)))
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	return table.Of(policy.New(&s.Resolved().Servers[0]))
}

// summary has a line for each row: its routes, then its cells.
func summary(t *table.Table) (lines []string) {
	for _, row := range t.Rows {
		var routes, cells []string
		for _, route := range row.Routes {
			routes = append(routes, route.Title.Text)
		}
		for _, cell := range row.Cells {
			cells = append(cells, strings.Join(cell.Lines(), " + "))
		}
		lines = append(lines, strings.Join(routes, "; ")+" = "+strings.Join(cells, " | "))
	}
	return lines
}

const threePlans = `
    caller: { key: { header: X-API-Key }, proxies: [10.0.0.0/8] }
    plans:
      - { name: pro, when: { key: { prefix: pro_ } } }
      - { name: free, when: { key: { present: true } } }
      - { name: anonymous }
    limits:
      - { plans: [pro], algorithm: token_bucket, limit: 600, period: 1m, except_routes: [/readyz] }
      - { plans: [anonymous], scope: ip, algorithm: token_bucket, limit: 30, period: 1m }
      - { routes: [POST /login], scope: ip, algorithm: fixed_window, limit: 5, period: 1m }`

func TestTablesSayWhatEachPlanMeetsOnEachRoute(t *testing.T) {
	const window = "algorithm: fixed_window, period: 1m"
	for server, want := range map[string]string{
		threePlans: `
/readyz = not limited | not limited | 30 per 1 min, burst 30 for each address
POST /login = 600 per 1 min, burst 600 for each key + 5 per 1 min for each address | 5 per 1 min for each address | 30 per 1 min, burst 30 for each address + 5 per 1 min for each address
Other paths = 600 per 1 min, burst 600 for each key | not limited | 30 per 1 min, burst 30 for each address`,
		`limits: [{ limit: 5, ` + window + `, exempt: [10.0.0.0/8, sk-live-hunter2, "ops_*"] }]`: `
Every request = 5 per 1 min for each key + But with a key that is listed, or with a key like ops_*, or from 10.0.0.0/8: not limited`,
		`limits: [{ limit: 5, ` + window + `, routes: [/api], except_routes: ["/api/users/{id}/avatar"] }]
    costs: [{ route: POST /api/search, cost: 3 }]
    unknown: [{ when: { routes: [/lua] }, reason: A script decides. }]`: `
/api = 5 per 1 min for each key
/lua = unknown: A script decides.
POST /api/search = 5 per 1 min for each key + each request counts as 3
/api/users/{id}/avatar; Other paths = not limited`,
		`limits:
      - { limit: 1, ` + window + `, by: [header:X-Client], when_missing: skip, when: { host: api.test, method: [POST, PUT] } }
      - { limit: 2, ` + window + `, scope: ip, when: { host: "*.apps.test", path: { pattern: '\.php$' } } }`: `
POST, PUT requests on api.test = 1 per 1 min for each X-Client + But without the header X-Client: not limited
~ \.php$ on *.apps.test = 2 per 1 min for each address
Other methods on api.test; Other paths on *.apps.test; Any path on other hosts = not limited`,
		`values: [{ name: tier, from: key, table: { sk-hunter2: gold, sk-other: basic } }]
    plans: [{ name: gold, when: { value: { name: tier, is: gold } } }]
    limits: [{ limit: 9, ` + window + `, plans: [gold] }, { limit: 1, ` + window + `, when: { not: { plan: gold } } }]`: `
Every request = 9 per 1 min for each key | 1 per 1 min for each key`,
	} {
		made := tableOf(t, server)
		if got := strings.Join(summary(made), "\n"); got != strings.TrimSpace(want) {
			t.Errorf("%s\ngives\n%s", server, got)
		}
		if text, _ := json.Marshal(made); strings.Contains(string(text), "hunter2") {
			t.Errorf("a listed key is in %s", text)
		}
	}
}

func TestTextFitsItsWidth(t *testing.T) {
	for line := range strings.Lines(tableOf(t, threePlans).Text(80)) {
		if len([]rune(line)) > 81 {
			t.Errorf("too wide: %s", line)
		}
	}
}
