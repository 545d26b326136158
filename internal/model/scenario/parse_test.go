package scenario_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/presets"
	"ratescope/internal/sim"
)

const clean = `{"version": 1, "start": "2026-03-01T09:00:00Z", "duration": "90s",
"servers": [{"limits": [{"algorithm": "token_bucket", "limit": 10, "period": "1m"}]}],
"clients": [{"traffic": {"pattern": "steady", "rate_per_s": 2}}]}`

func changed(old, replacement string) []byte {
	if !strings.Contains(clean, old) {
		panic("no " + old)
	}
	return []byte(strings.ReplaceAll(clean, old, replacement))
}

func TestFaultsNameTheFieldAndWhatIsAllowed(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`"limit": 10`, `"limt": 10`, "servers[0].limits[0].limt is not a known field. Allowed here: name, algorithm, limit,"},
		{`token_bucket`, `leaky`, `servers[0].limits[0].algorithm is "leaky", but must be one of token_bucket, gcra,`},
		{`"1m"`, `"0s"`, `period is "0s", but must be a duration with its unit, from 1ms to 3650d`},
		{`"1m"`, `"1ns"`, "from 1ms"},
		{`"1m"`, `60`, "period is 60, but must be a duration with its unit"},
		{`"1m"`, `"1,5s"`, "must be a duration"},
		{`"1m"`, `"month"`, "only the calendar algorithm"},
		{`, "period": "1m"`, ``, "servers[0].limits[0].period is required"},
		{`token_bucket`, `calendar`, "must be one of day, month"},
		{`"limit": 10`, `"limit": -1`, "limit is -1, but must be a whole number from 1 to 1,000,000,000,000"},
		{`"limit": 10`, `"limit": 9223372036854775807`, "from 1 to 1,000,000,000,000"},
		{`"limit": 10`, `"limit": 1.5`, "a whole number"},
		{`"limit": 10`, `"limit": 10, "Limit": 5`, "given twice"},
		{`"limit": 10`, `"limit": 10, "burst": 1e12`, "longer to fill than the limit"},
		{`"token_bucket", "limit": 10`, `"sliding_log", "limit": 1000001`, "from 1 to 1,000,000"},
		{`"90s"`, `"1000 years"`, "duration is \"1000 years\", but must be a duration with its unit, from 1ms to 3650d"},
		{`"90s"`, `"8766000h"`, "to 3650d"},
		{`"version": 1`, `"version": 2, "future": true`, "version is 2, and this ratescope reads up to version 1"},
		{`"version": 1,`, ``, "version is required"},
		{`"limit": 10,`, `"limit": 10`, "not valid JSON at line 2, column 66: a comma is missing here."},
		{`"limit": 10`, `"limit": `, "a value is missing"},
		{`"limit": 10`, `"limit" 10`, `a colon is missing after "limit"`},
		{`"limit": 10`, `"limit": 1,000`, `a colon is missing after "000"`},
		{`"limit": 10`, `"limit": 010`, "010 is not a plain number"},
		{`"limit": 10`, `"limit": 1e999`, "not a plain number"},
		{`"limit": 10`, `"limit": 10,`, "a field's name should stand here"},
		{`"limit": 10`, `"limit”: 10`, "ends with a curly one"},
		{`"1m"`, `"1m”`, "ends with a curly one"},
		{`"1m"`, `1m`, `text needs quotes: "1m"`},
		{`"1m"`, `"1m`, "no closing quote"},
		{`"1m"`, `"C:\limits"`, "a lone backslash"},
		{`"1m"`, `"1m" /* a minute`, "never closed"},
		{`2}}]}`, `2}]}`, "the { on line 3 needs its closing } here"},
		{`2}}]}`, `2}}]`, "the { on line 1 needs its closing } here"},
		{`2}}]}`, `2}}]}}`, "more text after"},
		{`2026-03-01T09:00:00Z`, `01/03/2026`, "with the year first"},
		{`2026-03-01`, `2300-03-01`, "from 1970 to 2200"},
		{`"token_bucket", "limit": 10, "period": "1m"`, `"calendar", "limit": 1, "period": "day", "zone": "Local"`, "an IANA time zone"},
		{`{"traffic"`, `{"ip": "300.1.1.1", "traffic"`, "clients[0].ip"},
		{`{"traffic"`, `{"count": 10001, "traffic"`, "from 1 to 10,000"},
		{`[{"traffic"`, `[{"count": 10000, "traffic": {"pattern": "trace"}}, {"traffic"`, "clients has 10,001 items, and the limit is 10,000"},
		{`"steady", "rate_per_s": 2`, `"trace", "at_ms": [1, -1]`, "clients[0].traffic.at_ms[1] is -1"},
		{`"steady", "rate_per_s": 2`, `"trace", "at_ms": [` + strings.Repeat("0,", 1_000_000) + `0]`, "the limit is 1,000,000"},
		{`{"limits"`, `{"dialect": "custom", "custom": {"limit_header": "a\r\nb"}, "limits"`, "a header name"},
		{clean, ``, "The scenario is empty"},
		{clean, `[]`, "must be an object"},
		{clean, strings.Repeat("[", 100_000), "limit of 64 levels"},
		{clean, clean + strings.Repeat(" ", scenario.MaxBytes), "limit of 8 MB"},
	} {
		if _, _, err := scenario.Parse(changed(c.old, c.replacement)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60s: got %v, want %q", c.replacement, err, c.want)
		}
	}
}

func TestInputAsPeopleTypeItReadsLikeCleanInput(t *testing.T) {
	want, _, _ := scenario.Parse([]byte(clean))
	for _, c := range [][2]string{
		{`{"version"`, "\uFEFF\n\n{\"version\""}, {"\n", "\r\n"},
		{`2}}]}`, `2,},},],}`}, {"\n", " // a \"note\"\n"}, {"\n", " # note\r"}, {`: `, `: /* a, b */ `}, {`: `, ":\u00A0"},
		{clean, "```json\n" + clean + "\n```\n"},
		{`"limit"`, `“limit”`}, {`"1m"`, `„1m“`}, {`"1m"`, `”1m”`}, {`"1m"`, `‘1m’`}, {`"`, `'`}, {`"limit"`, `limit`},
		{`token_bucket`, ` Token Bucket `}, {`token_bucket`, `TOKEN-BUCKET`}, {`rate_per_s`, `ratePerS`}, {`"limits"`, `"Limits"`},
		{`"limit": 10`, `"limit": " 10 "`}, {`"limit": 10`, `"limit": 10.0, "burst": null`},
		{`"1m"`, `"60 S"`}, {`"1m"`, `"1 minute"`}, {`"1m"`, `"minute"`}, {`"90s"`, `"1m 30s"`}, {`"90s"`, `"1.5 min"`},
		{`T09:00:00Z`, ` 09:00`}, {`T09:00:00Z`, `t09:00:00.000z`}, {`T09:00:00Z`, ` 09:00:00 UTC`}, {`2026-03-01`, `2026/03/01`},
	} {
		if got, _, err := scenario.Parse(changed(c[0], c[1])); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", c[1], got, err)
		}
	}
	for _, name := range []string{"america/los angeles", "utc", "ASIA/SHANGHAI"} {
		if _, found := scenario.Zone(name); !found {
			t.Errorf("no zone %q", name)
		}
	}
}

func TestAFieldWithoutEffectIsWarnedOfAndCleared(t *testing.T) {
	s, warnings, err := scenario.Parse(changed(`"token_bucket"`, `"fixed_window", "burst": 3`))
	if err != nil || len(warnings) != 1 || warnings[0].Text != "servers[0].limits[0].burst has no effect with fixed_window." {
		t.Fatalf("got %v, %v", warnings, err)
	}
	if limit := s.Resolved().Servers[0].Limits[0]; limit.Burst != 0 || limit.Anchor != "clock" || limit.Rounding != "" {
		t.Errorf("resolved to %+v", limit)
	}
}

func TestARepeatedFieldIsWarnedOfAndItsLastValueCounts(t *testing.T) {
	s, warnings, err := scenario.Parse(changed(`"limit": 10`, `"limit": 10, "limit": 99`))
	want := "servers[0].limits[0].limit is given twice. The last value, 99, counts, and 10 is left out."
	if err != nil || len(warnings) != 1 || warnings[0].Text != want || s.Servers[0].Limits[0].Limit != 99 {
		t.Fatalf("got %v, %v", warnings, err)
	}
}

func TestMarksWithinTextStayText(t *testing.T) {
	for written, want := range map[string]string{
		`"“a”, // b /* c */ # d,}"`: `“a”, // b /* c */ # d,}`,
		`'it\'s "so"'`:              `it's "so"`,
		`"\u00e9\"\\"`:              `é"\`,
	} {
		if s, _, err := scenario.Parse(changed(`"version": 1`, `"version": 1, "name": `+written)); err != nil || s.Name != want {
			t.Errorf("%s: got %q, %v", written, s.Name, err)
		}
	}
}

func TestAFaultHasItsLineAndItsNameInTheForms(t *testing.T) {
	for _, c := range []struct {
		old, replacement, label string
		line                    float64
	}{
		{`"limit": 10`, "\n\"Limit\": 0", "Limit (server 1, limit 1)", 3},
		{`, "period": "1m"`, ``, "Per (server 1, limit 1)", 2},
		{`"90s"`, `"soon"`, "Duration", 1},
		{`"steady", "rate_per_s": 2`, `"trace", "at_ms": [1, -1]`, "Times (ms) (client 1, item 2)", 3},
		{`"rate_per_s"`, `"rat"`, "rat (client 1)", 3},
	} {
		_, _, err := scenario.Parse(changed(c.old, c.replacement))
		if params := err.(message.Message).Params; params["label"] != c.label || params["line"] != c.line {
			t.Errorf("%s: got %v", c.replacement, params)
		}
	}
}

func TestRoutesMatchWholeSegments(t *testing.T) {
	for path, want := range map[string]bool{"/api/v1": true, "/api/v1/x": true, "api/v1/": true, "/api/v10": false, "/api": false} {
		if match.Under(path, "/api/v1/*") != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

// FuzzParse also holds that whatever is accepted can be saved, read again and run.
func FuzzParse(f *testing.F) {
	f.Add([]byte(clean))
	f.Add(changed(`"rate_per_s": 2`, `"rate_per_s": 0`))
	for _, name := range presets.Names {
		text, _ := presets.Text(name)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		s, _, err := scenario.Parse(text)
		var tree any
		if fault, _ := err.(message.Message); fault.Code == "scenario.syntax" && json.Unmarshal(text, &tree) == nil {
			t.Fatalf("valid JSON was refused: %v", err)
		}
		if err != nil {
			return
		}
		saved, _ := json.Marshal(s)
		again, _, err := scenario.Parse(saved)
		if resaved, _ := json.Marshal(again); err != nil || string(resaved) != string(saved) {
			t.Fatalf("%s was read back as %s, %v", saved, resaved, err)
		}
		resolved := s.Resolved()
		if run, err := sim.New(&resolved, 0); err == nil {
			if done, _ := run.Advance(run.End, 5000); done && run.Result().Summary.Pending < 0 {
				t.Fatal("more jobs ended than arrived")
			}
		}
	})
}
