package main

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ratescope/internal/model/scenario"
	"ratescope/internal/presets"
	"ratescope/internal/sim"
)

func simulate(stdin string, args ...string) (output string, err error) {
	var out strings.Builder
	root := newRoot()
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&out)
	root.SetArgs(append([]string{"simulate"}, args...))
	err = root.Execute()
	return out.String(), err
}

const hostileNames = `{"version": 1, "duration": "1s", "servers": [{"name": "\u001b[31m</text><script>&\u009b\u202e", "limits": []}],
	"clients": [{"name": "\u001b]0;x\u0007", "traffic": {"pattern": "batch", "size": 1}}]}`

func TestSimulatePrintsNoEscapeCodesFromInput(t *testing.T) {
	for _, flag := range []string{"--attempts", "--json", "--svg"} {
		if output, err := simulate(hostileNames, flag, "-"); err != nil || strings.ContainsAny(output, "\x1b\x07\u009b\u202e") {
			t.Errorf("%s: %v in %q", flag, err, output)
		}
	}
}

func TestSimulateWritesWellFormedSVGInWhichNamesStayText(t *testing.T) {
	output, _ := simulate(hostileNames, "--svg", "-")
	for decoder := xml.NewDecoder(strings.NewReader(output)); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			break
		}
		if element, opens := token.(xml.StartElement); err != nil || opens && element.Name.Local == "script" {
			t.Fatalf("%v in %s", err, output)
		}
	}
	if !strings.Contains(output, "1 job done") {
		t.Errorf("no sentence in %s", output)
	}
}

func TestStreamedAttemptsAreTheSameJSONAsTheLibraryGives(t *testing.T) {
	const idle = `{"version": 1, "duration": "1s", "servers": [{"limits": [], "dialect": "none", "custom": {"retry_after": true}}],
		"clients": [{"traffic": {"pattern": "batch", "size": 0}}]}`
	busy, _ := presets.Text("five-limiters")
	for _, text := range []string{idle, string(busy)} {
		s, warnings, _ := scenario.Parse([]byte(text))
		report, _ := sim.Simulate(s, true)
		report.Warnings = warnings
		want, _ := json.MarshalIndent(report, "", "  ")
		if got, err := simulate(text, "--json", "--attempts", "-"); !strings.HasSuffix(got, string(want)+"\n") {
			t.Errorf("%v: got %.2000s", err, got)
		}
	}
}

func TestSimulateReadsUTF16(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(hostileNames)
	want, _ := simulate(hostileNames, "-")
	if got, err := simulate(wide, "-"); got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSimulateRefusesBadInputWithStatus2(t *testing.T) {
	for want, args := range map[string][]string{
		"neither a file nor a preset": {"", "nonesuch"},
		"duration is required":        {`{"version": 1, "servers": [{"limits": []}], "clients": [{"traffic": {"pattern": "batch", "size": 1}}]}`, "-"},
		"limit of 8 MB":               {strings.Repeat(" ", 9_000_000), "-"},
	} {
		if _, err := simulate(args[0], args[1]); exitStatus(err) != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The files in tests/data/version-1 are frozen. Output may gain fields, and sentences may be reworded,
// but every number and name in them that is still reported must come out the same.
func TestVersion1FilesGiveTheirFrozenResults(t *testing.T) {
	frozen, _ := filepath.Glob("../../tests/data/version-1/*.results.json")
	if len(frozen) < 2 {
		t.Fatal("the frozen files are missing")
	}
	for _, path := range frozen {
		output, err := simulate("", "--json", strings.Replace(path, ".results", "", 1))
		text, _ := os.ReadFile(path)
		var got, want any
		if err != nil || json.Unmarshal([]byte(output), &got) != nil || json.Unmarshal(text, &want) != nil {
			t.Fatalf("%s: %v: %.200s", path, err, output)
		}
		expectContains(t, filepath.Base(path), got, want)
	}
}

func expectContains(t *testing.T, path string, got, want any) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		delete(want, "busiest_key_per_month") // It is in the frozen results, and is not reported.
		for name := range want {
			expectContains(t, path+"."+name, fields[name], want[name])
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			t.Fatalf("%s has %d items, want %d", path, len(items), len(want))
		}
		for i := range want {
			expectContains(t, path+"[]", items[i], want[i])
		}
	default:
		if got != want {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}
