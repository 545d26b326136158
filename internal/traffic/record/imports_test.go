package record

import (
	"os/exec"
	"strings"
	"testing"
)

func TestNothingPastASourceKnowsTheFormat(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "ratescope/internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(listing)) {
		name, dependencies, _ := strings.Cut(line, " ")
		isFace := strings.HasPrefix(name, "ratescope/internal/wasmapi") || strings.HasPrefix(name, "ratescope/internal/serve")
		if isFace || strings.HasPrefix(name, "ratescope/internal/traffic/source") {
			continue
		}
		checked++
		if strings.Contains(dependencies, "ratescope/internal/traffic/source/har") {
			t.Errorf("%s depends on the HAR package", name)
		}
		if name == "ratescope/internal/traffic/record" && strings.Contains(dependencies, "ratescope/") {
			t.Errorf("the record brings other packages with it: %s", dependencies)
		}
	}
	if checked < 10 {
		t.Errorf("only %d packages were listed", checked)
	}
}
