package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"ratescope/internal/change/table"
	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/lint"
	"ratescope/internal/message"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// describe gives the scenario its traffic, and the import its table, traps and explanation.
func (im *Imported) describe(d *config.Deployment) {
	p := policyOf(d.Server)
	examples, complete := policy.Examples(false, p)
	im.addTraffic(examples)
	im.Table = table.OfExamples(p, examples, complete)
	if first := &im.Table.Rows[0].Routes[0]; d.Proxy != "" && first.Title.Code == "table.every_request" {
		first.Title = message.New("gateway.every_request_through", "proxy", d.Proxy)
	}
	im.Unknown = config.Collate(d.Unknown.List)
	shared := slices.DeleteFunc(lint.OfDeployment(p, examples, d), func(trap config.Trap) bool { return slices.Contains(d.OwnTraps, trap.Code) })
	im.Traps = worstFirst(append(d.Traps, shared...))
	im.Explanation = slices.Concat([]config.Note{}, im.Assumed, explain(p, d.Places), config.Collate(d.Explanation.List))
	if listsKeys(d.Server) {
		im.Explanation = append(im.Explanation, config.Note{Says: message.New("gateway.lists_keys")})
	}
}

func listsKeys(server scenario.Server) bool {
	// These are left out of a link too, but are no keys.
	server.Upstreams = nil
	plain, _ := json.Marshal(server)
	hidden, _ := json.Marshal(server.WithKeysHidden())
	return !bytes.Equal(plain, hidden)
}

// Review gives a scenario that a person wrote the table and the traps that an import has.
// text is its file, for the traps' lines, and may be nil.
func Review(s scenario.Scenario, text []byte) *Imported {
	im := &Imported{Sites: []string{}, Scenario: s, Unknown: []config.Note{}, Explanation: []config.Note{}}
	lineOf := scenario.LinesOf(text)
	for i, server := range s.Servers {
		p := policyOf(server)
		if i == 0 {
			im.Table = table.Of(p)
		}
		places := make([]config.Place, len(server.Limits))
		for j := range places {
			places[j].Line = lineOf(i, "limits", j)
		}
		im.Traps = append(im.Traps, lint.Of(p, places)...)
		for j, unknown := range server.Unknown {
			says := message.New("name", "name", unknown.Reason)
			im.Unknown = append(im.Unknown, config.Note{Place: config.Place{Line: lineOf(i, "unknown", j)}, Says: says})
		}
		if len(server.Unknown) == 0 && p.Matching.HasUnknown {
			im.Unknown = append(im.Unknown, config.Note{Says: message.New("gateway.partly_unknown")})
		}
	}
	if len(s.Servers) > 1 {
		im.Explanation = append(im.Explanation, config.Note{Says: message.New("gateway.first_server", "count", len(s.Servers))})
	}
	im.Traps = worstFirst(im.Traps)
	return im
}

// worstFirst sorts traps by severity and then by line, and joins those of one file that say the same.
func worstFirst(traps []config.Trap) []config.Trap {
	rank := func(trap config.Trap) int { return slices.Index(config.Severities, trap.Severity) }
	sorting.Stable(traps, func(a, b config.Trap) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.File, b.File), a.Line-b.Line) })
	joined, known := []config.Trap{}, map[[3]string]int{}
	for _, trap := range traps {
		key := [3]string{trap.File, trap.Says.Text, trap.Fix.Text}
		at, said := known[key]
		if trap.Code = cmp.Or(trap.Code, trap.Says.Code); !said {
			known[key], joined = len(joined), append(joined, trap)
		} else if first := &joined[at]; trap.Line != first.Line && !slices.Contains(first.MoreLines, trap.Line) {
			first.MoreLines, first.Edits = append(first.MoreLines, trap.Line), append(first.Edits, trap.Edits...)
		}
	}
	return joined
}
