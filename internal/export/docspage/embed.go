package docspage

import (
	"bytes"
	"encoding/json"
	"slices"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
)

// Embed is a page's figure, for a tag of its own.
type Embed struct {
	// Scenario is the figure that is shown first.
	Scenario scenario.Scenario `json:"scenario"`
	// Share, Choices and Outline are the tag's attributes. Choices is empty where there is one figure.
	Share   string `json:"share"`
	Choices string `json:"choices,omitempty"`
	Outline []int  `json:"outline"`
	// ToCheck says which routes it makes public.
	ToCheck []message.Message `json:"to_check,omitempty"`
}

// Embed fails where no limit is known.
func (p *Page) Embed() (*Embed, error) {
	if p.rules == nil {
		return nil, p.gaps[0].Says
	}
	live, err := p.figure()
	live.ToCheck = p.toCheck()
	return &live.Embed, err
}

// Withholds reports whether the server, as it was given to New, has anything that the page keeps from its readers.
func (p *Page) Withholds(server scenario.Server) bool {
	w := p.withheld
	plain, _ := json.Marshal(server)
	hidden, _ := json.Marshal(server.WithKeysHidden())
	isTable := func(value match.Value) bool {
		return value.Table != nil || value.LastOutside != nil || value.Behind != nil
	}
	isByList := func(plan match.Plan) bool {
		if plan.When == nil {
			return false
		}
		rest := *plan.When
		rest.Key = nil
		text, _ := json.Marshal(rest)
		return string(text) != "{}"
	}
	return w.Exceptions || w.Limits || w.Texts != nil || w.ExemptPlans != nil || p.docs.Private != nil || p.gaps != nil || p.masked > 0 ||
		len(p.rules) < len(server.Limits) || !bytes.Equal(plain, hidden) || server.Caller.Proxies != nil ||
		slices.ContainsFunc(server.Values, isTable) || slices.ContainsFunc(server.Plans, isByList) ||
		slices.ContainsFunc(server.Limits, func(limit scenario.Limit) bool { return limit.Exempt != nil })
}
