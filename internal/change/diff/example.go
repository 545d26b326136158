package diff

import (
	"slices"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
)

// Example is a request that shows a change.
type Example struct {
	// Text is the request on one line, with any listed key masked.
	Text string `json:"text"`
	// Request may hold a listed key, so it stays out of JSON.
	Request match.Request `json:"-"`
}

func (c *comparer) example(p *probe) Example {
	r := p.Request
	shown := func(part match.Part, text string) string {
		if c.mayBeListed(p, part, text) {
			return message.New("diff.example.listed").Text
		}
		return text
	}
	pairs := func(kind, list, separator string) string {
		items := strings.Split(list, separator)
		for i, item := range items {
			if name, value, isPair := strings.Cut(item, "="); isPair {
				items[i] = name + "=" + shown(match.Part(kind+":"+name), value)
			}
		}
		return strings.Join(items, separator)
	}
	r.Query = pairs("query", r.Query, "&")
	target := r.Target()
	if slices.ContainsFunc(p.Facts, func(fact match.Fact) bool { return fact.Part == match.HostPart }) || r.Host != c.probes[0].Request.Host {
		target = r.Host + target
	}
	text := message.New("diff.example", "method", r.Method, "target", target, "peer", r.Peer).Text
	for _, header := range r.Headers {
		value := shown(match.HeaderPart(header[0]), header[1])
		if strings.EqualFold(header[0], "Cookie") {
			value = pairs("cookie", header[1], "; ")
		}
		text += ", " + header[0] + ": " + value
	}
	if r.Plan != "" {
		text = message.New("diff.example.on_plan", "request", text, "plan", r.Plan).Text
	}
	return Example{text, p.Request}
}

// mayBeListed reports whether a part's text may be, or be made from, a key that a policy lists.
func (c *comparer) mayBeListed(p *probe, part match.Part, text string) bool {
	isSecret := func(reference string) bool {
		return c.sides[0].hider.IsSecret(reference) || c.sides[1].hider.IsSecret(reference)
	}
	at := slices.IndexFunc(p.Facts, func(fact match.Fact) bool { return strings.EqualFold(string(fact.Part), string(part)) })
	if at < 0 {
		return isSecret(string(part))
	}
	fact := p.Facts[at]
	// A near miss has the facts of the example beside it, so only text that was plainly made up is shown.
	isMadeUp := fact.Kind != "is" && fact.Kind != match.Incidental && (!p.IsEdge || strings.Contains(text, "example") && !c.isNearListed(text))
	return !isMadeUp && (isSecret(string(part)) || isSecret(fact.Value))
}

// isNearListed reports whether a text holds all but the end of some text that a policy lists.
func (c *comparer) isNearListed(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(c.probes, func(p probe) bool {
		return slices.ContainsFunc(p.Facts, func(fact match.Fact) bool {
			return fact.Kind == "is" && slices.ContainsFunc(fact.Texts, func(listed string) bool {
				return len(listed) > 4 && strings.Contains(text, strings.ToLower(listed[:len(listed)-1]))
			})
		})
	})
}
