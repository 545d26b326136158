package gateway

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
)

// needed gives the names that an import asks for, or "" if it goes through.
func needed(t *testing.T, text string, set map[string]string) string {
	t.Helper()
	_, err := Import(text, ImportOptions{Set: set})
	fault, _ := errors.AsType[message.Message](err)
	if err != nil && fault.Code != NeedsValues {
		t.Fatalf("%v in\n%s", err, text)
	}
	names, _ := fault.Params["names"].(string)
	return names
}

// Each template has a construct from a public project, and beside it the file that it produces.
func TestTemplatesAskOnlyForWhatChangesALimit(t *testing.T) {
	for name, want := range map[string]struct {
		names string
		set   map[string]string
	}{
		"erb-and-named-location":        {"friends", map[string]string{"friends": "192.0.2.7"}},
		"erb-branch":                    {"preview", map[string]string{"preview": "true"}},
		"jinja-in-names":                {},
		"jinja-threshold-and-per-path":  {"per_address", map[string]string{"per_address": "5"}},
		"placeholder-in-unrelated-line": {},
		"variable-before-directive":     {"LIMIT_SWITCH", map[string]string{"LIMIT_SWITCH": ""}},
		"variable-rate":                 {"PER_MINUTE, BURST", map[string]string{"PER_MINUTE": "6", "BURST": "2"}},
	} {
		var text, rendered string
		paths, _ := filepath.Glob("testdata/templates/" + name + "/*")
		for _, path := range paths {
			if contents := sample(t, strings.TrimPrefix(path, "testdata/")); strings.Contains(path, "rendered") {
				rendered = contents
			} else {
				text = contents
			}
		}
		if got := needed(t, text, nil); got != want.names {
			t.Errorf("%s needs %q, want %q", name, got, want.names)
		}
		filled, err := Import(text, ImportOptions{Set: want.set})
		if err != nil || !decideAlike(filled.Scenario.Servers[0], mustImport(t, rendered).Scenario.Servers[0]) {
			t.Errorf("%s is not read as the file that it produces: %v", name, err)
		}
	}
}

func TestEachLanguagesPlaceholdersAreFilled(t *testing.T) {
	for written, name := range map[string]string{
		"${BURST}": "BURST", "$BURST": "BURST", "${BURST:?give one}": "BURST", "{{ burst }}": "burst", "{{burst|int}}": "burst",
		"{{ .Values.api.burst }}": "burst", "{{- .burst -}}": "burst", `{{ env "BURST" }}`: "BURST", "<%= @burst %>": "burst",
		"<%= node['api']['burst'] %>": "api.burst", "<%= ENV['BURST'] %>": "BURST", "__BURST__": "BURST", "@BURST@": "BURST", "%burst%": "burst",
		"%%BURST%%":   "BURST",
		"${BURST:-7}": "", "{{ burst | default(7) }}": "", `{{ .burst | default "7" }}`: "", "<%= ENV.fetch('BURST', 7) %>": "",
		"{% set n = 7 %}{{ n }}": "", "{% if big %}9{% else %}7{% endif %}": "!big", "{{ if eq .size \"s\" }}7{{ else }}9{{ end }}": "size=s",
		"{{^big}}7{{/big}}{{#big}}9{{/big}}": "!big", "<% unless big %>7<% else %>9<% end %>": "!big",
	} {
		text, set := zone+"limit_req zone=a burst="+written+" nodelay;", map[string]string{}
		if other, isFalse := strings.CutPrefix(name, "!"); isFalse {
			set[other] = "false"
		} else if other, value, isPair := strings.Cut(name, "="); isPair {
			set[other] = value
		} else if name != "" {
			set[name] = "7"
		}
		if got := needed(t, text, nil); (got == "") != (name == "") {
			t.Errorf("%s needs %q", written, got)
		}
		if imported, err := Import(text, ImportOptions{Set: set}); err != nil || imported.Scenario.Servers[0].Limits[0].Burst != 8 {
			t.Errorf("%s with %v: %v", written, set, err)
		}
	}
}

func TestBranchesMatterOnlyWhereTheyChangeALimit(t *testing.T) {
	const limited = "location /api/ { " + useZone + "}"
	for want, body := range map[string]string{
		"":     "{% if tls %}listen 443 ssl;{% else %}listen 80;{% endif %} {% if docs %}location /docs/ { root /srv; }{% endif %}" + limited,
		"a, b": "{% if a %}{% if b %}" + limited + "{% endif %}{% endif %}",
		"b":    limited + "{% if a %}gzip on;{% endif %}{% if not b %}location /api/free { return 204; }{% endif %}",
	} {
		if got := needed(t, zone+"server {\n"+body+"\n}", nil); got != want {
			t.Errorf("%s needs %q, want %q", body, got, want)
		}
	}
}

func TestALoopIsRepeatedAndLaterLinesKeepTheirNumbers(t *testing.T) {
	text := zone + "{% for path in paths %}\nlocation {{ path }} { " + useZone + "}\n{% endfor %}\nlimit_req_dry_run maybe on;\nlimit_req brust=1;"
	if _, err := Import(text, ImportOptions{Set: map[string]string{"paths": "/a, /b, /c"}}); err == nil || !strings.HasPrefix(err.Error(), "Line 7") {
		t.Error(err)
	}
	text, _, _ = strings.Cut(text, "limit_req_dry_run")
	imported, err := Import(text, ImportOptions{Set: map[string]string{"paths": "/a, /b, /c"}})
	if err != nil || !strings.Contains(imported.Table.Text(100), "/c*") {
		t.Error(err)
	}
}

func TestComposeDefaultsAreUsedAndSaidButPasswordsAreNot(t *testing.T) {
	text := strings.Replace(sample(t, "templates/priority-and-compose-defaults/rendered.yaml"), "    labels:",
		"    environment: [ 'DATABASE=${DATABASE:-hunter2}' ]\n    labels:", 1)
	for dotEnv, want := range map[string]string{"": "LOGIN_RATE is taken to be “6”", "LOGIN_RATE=9 # busy\n": "LOGIN_RATE is taken to be “9”"} {
		imported, err := ImportFiles([]config.File{file("compose.yaml", text), file(".env", dotEnv)}, ImportOptions{})
		shown, _ := json.Marshal(imported)
		if err != nil || len(imported.Warnings()) != 2 || !strings.Contains(string(shown), want) || strings.Contains(string(shown), "hunter2") {
			t.Errorf("%v: %s", err, shown)
		}
	}
}

func TestAGatewaysOwnVariablesAreNoPlaceholders(t *testing.T) {
	text := "map ${request_method} $LIMITED { default ''; POST $binary_remote_addr; }\nlimit_req_zone $LIMITED zone=a:1m rate=2r/s;\n" + useZone
	if imported := mustImport(t, text); len(imported.Unknown) > 0 || !strings.Contains(imported.Table.Text(100), "POST") {
		t.Errorf("%v\n%s", imported.Unknown, imported.Table.Text(100))
	}
}

func TestPlaceholdersDoNotHideWhatAFileIs(t *testing.T) {
	if got := Recognise([]byte(stickTable + track + deny + `server one "${HOST}:80"`)); got != "haproxy" {
		t.Errorf("recognised as %s", got)
	}
	chart := "kind: ConfigMap\ndata:\n  a.conf: |\n    http {\n{{- if .Values.limited }}\n    " + zone + "    " + useZone + "{{- end }}\n    }\n"
	if got := needed(t, chart, nil); got != "Values.limited" {
		t.Errorf("a chart needs %q", got)
	}
}
