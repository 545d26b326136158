package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHARIsNeverWrittenOverTheUsersOtherFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	const scenario = `{"version":1,"duration":"1m","servers":[{"limits":[{"algorithm":"fixed_window","limit":1,"period":"1s"}]}]}`
	files := map[string]string{"limits.har": scenario, "test.js": "run()"}
	for name, text := range files {
		os.WriteFile(name, []byte(text), 0o600)
	}
	os.Symlink("limits.har", "link.har")
	for har, cause := range map[string]string{"./limits.har": "the scenario", "link.har": "the scenario", "test.js": "not a HAR", ".": "folder"} {
		root := newRoot()
		root.SetArgs([]string{"mock", "limits.har", "--har", har, "--", "true"})
		if err := root.Execute(); exitStatus(err) != 2 || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", har, err, cause)
		}
	}
	for name, text := range files {
		if now, _ := os.ReadFile(name); string(now) != text {
			t.Errorf("%s is now %s", name, now)
		}
	}
}

func TestAnEarlierHARStaysUntilTheNewOneIsWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	os.WriteFile("run.json", []byte(`{ "log": "earlier" }`), 0o600)
	os.Symlink("run.json", "latest")
	file, err := checkHAR("latest", "")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		fault error
		want  string
	}{{errors.New("the disk is full"), "earlier"}, {nil, "later"}} {
		err := file.write(func(to io.Writer) error {
			io.WriteString(to, "later")
			return c.fault
		})
		text, _ := os.ReadFile("run.json")
		info, _ := os.Stat("run.json")
		names, _ := filepath.Glob("*")
		if !errors.Is(err, c.fault) || !strings.Contains(string(text), c.want) || info.Mode().Perm() != 0o600 || len(names) != 2 {
			t.Errorf("got %v and %s with the mode %v, among %v", err, text, info.Mode(), names)
		}
	}
}
