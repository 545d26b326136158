package docspage

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/change/table"
	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/response/redact"
)

// Gap is some requests whose limits the page cannot state.
type Gap struct {
	Says    message.Message
	Example match.Request
}

// Gaps has one for each reason that leaves requests unknown.
func (p *Page) Gaps() []Gap { return p.gaps }

func gapsOf(whole *table.Table) (gaps []Gap) {
	add := func(outcome table.Outcome) {
		says := message.New("docs.unknown", "says", outcome.Says[0])
		if outcome.Kind == table.Unknown && !slices.ContainsFunc(gaps, func(gap Gap) bool { return gap.Says.Text == says.Text }) {
			gaps = append(gaps, Gap{says, outcome.Example})
		}
	}
	for _, row := range whole.Rows {
		for _, cell := range row.Cells {
			add(cell.Outcome)
			for _, exception := range cell.Exceptions {
				add(exception.Outcome)
			}
		}
	}
	return gaps
}

// publish keeps the table and the limits that the API's customers may see, and tells the writer what is left out.
func (p *Page) publish() {
	p.table = table.Of(p.policy)
	p.gaps = gapsOf(p.table)
	if !p.options.IsPublic {
		p.table, p.withheld = p.table.Published(p.policy)
	}
	shown := map[int]bool{}
	var unshown []string
	p.eachCell(func(_ *table.Row, _ int, cell *table.Cell) {
		for _, index := range cell.Limits {
			shown[index] = true
		}
	})
	for i := range p.policy.Rules {
		if shown[i] || p.options.IsPublic {
			p.rules = append(p.rules, &p.policy.Rules[i])
		} else {
			unshown = append(unshown, p.policy.Rules[i].ScopedTerms().Text)
		}
	}
	for _, list := range []struct {
		code  string
		names []string
	}{{"docs.exempt_plans", p.withheld.ExemptPlans}, {"docs.private_routes", p.withheld.Routes}, {"docs.unused_private", p.withheld.Unused}} {
		if list.names != nil {
			p.note(list.code, "names", strings.Join(list.names, ", "))
		}
	}
	if unshown != nil {
		p.note("docs.unshown_limits", "limits", strings.Join(unshown, "; "))
	}
	if masked := strings.Count(strings.ToUpper(strings.Join(p.routeTexts(), " ")), redact.Mask); masked > 0 {
		p.note("docs.secret_in_route", "count", masked)
	}
	if p.withheld.Exceptions || slices.ContainsFunc(p.server.Limits, func(limit scenario.Limit) bool { return len(limit.Exempt) > 0 }) {
		p.note("docs.exceptions")
	}
}

// routeTexts are the hosts and paths that the page's table names, each once.
func (p *Page) routeTexts() (texts []string) {
	named := map[string]bool{"/": true}
	for _, row := range p.table.Rows {
		for _, route := range row.Routes {
			for _, text := range slices.Concat(cmp.Or(route.Host, new(match.Fact)).Texts, pathsOf(route)) {
				if !named[text] {
					named[text], texts = true, append(texts, text)
				}
			}
		}
	}
	return texts
}

// toCheck has a sentence with the routes that are published, if any are. Only the writer can tell a secret that is a plain word.
func (p *Page) toCheck() []message.Message {
	if texts := p.routeTexts(); texts != nil && !p.options.IsPublic {
		return []message.Message{message.New("docs.published_routes", "names", strings.Join(texts, ", "))}
	}
	return nil
}

// whyEmpty says why there is no limit to publish.
func (p *Page) whyEmpty() error {
	if len(p.server.Limits) > 0 {
		return message.New("docs.all_withheld", "routes", cmp.Or(strings.Join(p.withheld.Routes, ", "), "none"))
	}
	return message.New("docs.no_limits", "server", p.server.Title())
}
