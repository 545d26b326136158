package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ratescope/internal/model/scenario"
)

// runApart keeps standard error apart from standard output.
func runApart(stdin string, args ...string) (stdout, stderr string, err error) {
	var out, notes strings.Builder
	root := newRoot()
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&notes)
	root.SetArgs(args)
	err = root.Execute()
	return out.String(), notes.String(), err
}

func TestImportFindsIncludesInACopyOfTheServersFolder(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"nginx.conf":           "http {\nlimit_req_zone $binary_remote_addr zone=a:1m rate=3r/s;\ninclude /srv/gone/sites-enabled/*;\n}",
		"sites-enabled/a":      "server { location /a/ { include snippets/limit.conf; } include missing.conf; }",
		"snippets/limit.conf":  "\nlimit_req zone=a burst=2 nodelay;",
		"snippets/unused.conf": "{",
	} {
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	stdout, stderr, err := runApart("", "import", filepath.Join(folder, "nginx.conf"))
	if s, _, _ := scenario.Parse([]byte(stdout)); err != nil || s.Servers[0].Limits[0].Burst != 3 {
		t.Fatalf("%v: %s", err, stdout)
	}
	for _, want := range []string{"snippets/limit.conf, line 2: Here each address", "sites-enabled/a, line 1: The include missing.conf was not found"} {
		if !strings.Contains(stderr, want) {
			t.Errorf("no %q in %s", want, stderr)
		}
	}
}

func TestCommandsThatTakeAScenarioTakeAGatewaysFileAndWarnOfWhatItLacks(t *testing.T) {
	const config = "limit_req_zone $jwt zone=\x1b[31m:1m rate=3r/s;\nlimit_req zone=\x1b[31m burst=2;"
	for _, args := range [][]string{{"simulate", "-"}, {"export", "--allow-loss", "--to", "haproxy", "-"}, {"import", "-"}} {
		stdout, stderr, err := runApart(config, args...)
		if err != nil || stdout == "" || !strings.Contains(stderr, "Line 1: What $jwt holds") || strings.Contains(stdout+stderr, "\x1b") {
			t.Errorf("%v: %v, %q, %q", args, err, stdout, stderr)
		}
	}
}

func TestExportWritesTheChosenServerAndSaysHowItDiffers(t *testing.T) {
	stdout, stderr, err := runApart("", "export", "--to", "NGINX", "bucket-vs-window")
	if err != nil || !strings.HasPrefix(stdout, "events") ||
		!strings.Contains(stderr, "decides every request as") || !strings.Contains(stderr, "--server") {
		t.Errorf("%v: %s%s", err, stdout, stderr)
	}
	stdout, _, err = runApart("", "export", "--json", "--to", "nginx", "--server", "fixed window", "bucket-vs-window")
	var exported struct{ Difference struct{ Same *bool } }
	if json.Unmarshal([]byte(stdout), &exported) != nil || *exported.Difference.Same {
		t.Errorf("%v: %s", err, stdout)
	}
	for want, args := range map[string][]string{
		"nginx, haproxy": {"bucket-api"}, "not a target": {"--to", "apache", "bucket-api"},
		"no server": {"--to", "go", "--server", "3", "bucket-api"},
	} {
		if _, _, err := runApart("", append([]string{"export"}, args...)...); exitStatus(err) != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v", args, err)
		}
	}
}

func TestImportFailsABuildOnlyOnWhatItIsToldAndMarksTheLines(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GITHUB_ACTIONS", "true")
	const text = "limit_req_zone $http_x_forwarded_for zone=a:1m rate=${RATE}r/s;\nlimit_req zone=a burst=2 nodelay;"
	if err := os.WriteFile("a,b.conf", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for words, want := range map[string]int{
		"unknown": 0, "lint.each_replica": 0, "any": 1, "error": 1, "forged_key": 1, "unknown,nginx.no_retry_after": 1, "forged_keys": 2,
	} {
		if _, _, err := runApart("", "import", "--set", "RATE=3", "--fail-on", words, "a,b.conf"); exitStatus(err) != want {
			t.Errorf("%s: %v", words, err)
		}
	}
	stdout, stderr, _ := runApart("", "import", "--set", "RATE=3", ".")
	if !json.Valid([]byte(stdout)) || !strings.Contains(stderr, "\n::error file=a%2Cb.conf,line=2,title=lint.forged_key::The start of X-Forwarded-For") {
		t.Error(stderr)
	}
	if _, _, err := runApart("", "simulate", "a,b.conf"); exitStatus(err) != 2 || !strings.HasSuffix(err.Error(), "Add --set RATE=VALUE") {
		t.Error(err)
	}
}

func TestImportShowsTheTableOfAnyPolicy(t *testing.T) {
	for source, want := range map[string]string{"100/min burst 20": "100 per 1 min, burst 20", "github": "for each"} {
		if stdout, stderr, err := runApart("", "import", source); err != nil || !json.Valid([]byte(stdout)) || !strings.Contains(stderr, want) {
			t.Errorf("%s: %v: %s", source, err, stderr)
		}
	}
}
