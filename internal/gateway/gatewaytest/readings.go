package gatewaytest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/gateway/config"
)

// Reader is a gateway's Deploy.
type Reader func(config.Input) (*config.Deployment, error)

// Pasted reads a single text.
func (read Reader) Pasted(text string) (*config.Deployment, error) {
	return read(config.Input{Files: []config.File{{Text: text}}, Open: config.Among(nil)})
}

// Expect reads each text, and looks for what must come of it. "code@line" or "code" is a trap, an unknown line, an explanation
// or the error, without the code's family. Anything with a quote is part of the policy's JSON. With a ! it must not be there.
// Where a trap has edits, making them must remove it.
func (read Reader) Expect(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, wanted := range cases {
		said, policy, traps := read.outcome(t, text)
		for want := range strings.FieldsSeq(wanted) {
			item, unwanted := strings.CutPrefix(want, "!")
			if found := slices.Contains(said, item) || strings.Contains(item, `"`) && strings.Contains(policy, item); found == unwanted {
				t.Errorf("want %s in\n%s\ngot %v\n%s", want, text, said, policy)
			}
		}
		for _, trap := range traps {
			lines := strings.Split(text, "\n")
			for _, edit := range trap.Edits {
				lines[edit.Line-1] = strings.Replace(lines[edit.Line-1], edit.Old, edit.New, 1)
			}
			if after, _, _ := read.outcome(t, strings.Join(lines, "\n")); trap.Edits != nil && slices.Contains(after, named(trap.Note)[1]) {
				t.Errorf("the edits for %s do not mend\n%s", trap.Says.Code, text)
			}
		}
	}
}

func named(note config.Note) []string {
	_, code, _ := strings.Cut(note.Says.Code, ".")
	return []string{code, fmt.Sprint(code, "@", note.Line)}
}

func (read Reader) outcome(t *testing.T, text string) (said []string, policy string, traps []config.Trap) {
	d, err := read.Pasted(text)
	if err != nil {
		written, _ := json.Marshal(err)
		return []string{"error"}, string(written), nil
	}
	if decider, err := NewDecider(d.Server); err != nil || decider.Warnings != nil {
		t.Errorf("the policy of\n%s\ndoes not open cleanly: %v %+v", text, err, decider)
	}
	for _, note := range slices.Concat(d.Unknown.List, d.Explanation.List) {
		said = append(said, named(note)...)
	}
	for _, trap := range d.Traps {
		said = append(said, named(trap.Note)...)
	}
	written, _ := json.Marshal(d.Server)
	return said, string(written), d.Traps
}

// Scales holds that a configuration of many alike sites fits a policy, grows in line with them, and counts each apart.
// Each site must admit two requests at once.
func (read Reader) Scales(t *testing.T, write func(sites int) string, request func(site int) Request) {
	t.Helper()
	var sizes []int
	for _, sites := range []int{300, 600} {
		d, err := read.Pasted(write(sites))
		if err != nil {
			t.Fatal(err)
		}
		var requests []Request
		for _, site := range []int{0, 1, 10, sites - 1} {
			for i := range 3 {
				r := request(site)
				r.IP, r.Method, r.Refused, r.Status = "127.0.0.2", "GET", i == 2, 429
				requests = append(requests, r)
			}
		}
		if unknown, err := Compare(d.Server, requests); unknown > 0 || err != nil {
			t.Fatal(unknown, err)
		}
		written, _ := json.Marshal(d.Server)
		sizes = append(sizes, len(written))
	}
	if sizes[1] > sizes[0]*5/2 {
		t.Errorf("twice the sites take %d bytes in place of %d", sizes[1], sizes[0])
	}
}
