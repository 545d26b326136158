package gateways

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/export/plain"
	"ratescope/internal/gateway/traefik"
	"ratescope/internal/model/match"
)

// nearestTest is a test as a router's rule can have it, or Never.
func (w *traefikWriter) nearestTest(limit *plain.Limit, c *plain.Cond) *plain.Cond {
	t, of := c.Test, c.Of
	onlyTexts := t.Range == nil && t.Present == nil && t.Prefix == nil && t.Suffix == nil && t.Contains == nil && t.Pattern == nil
	switch {
	case of.Is("peer") && t.Range != nil, of.Is("method") && onlyTexts && plain.IsToken(strings.Join(t.Is, "")):
		return c
	case t.Range != nil:
	case of.Is("host", "path", "routing_path"), of.Is("raw_host") && slices.Equal(t.Pattern, []string{traefik.FinalDot}):
		return c
	case of.Is("raw_path"):
		w.LoseOn(w.ExampleOf(limit).With(match.PathPart, "/"+w.ExampleOf(limit).Path), limit, "export.traefik_path")
		return w.Passes(w.Source("path", ""), t)
	case of.Is("header", "query") && plain.IsToken(of.Text):
		if !t.Repeated && t.Present == nil && of.Is("header") {
			w.LoseOn(plain.Twice(w.ExampleOf(limit), of.Text), limit, "export.traefik_any_header", "name", of.Text)
		}
		return c
	case of.Is("token") && t.Present != nil:
		return w.nearestTest(limit, w.Present(of.From))
	case of.Is("token") && t.Pattern == nil:
		var patterns []string
		for _, pattern := range plain.Patterns(t) {
			patterns = append(patterns, strings.Replace(pattern.Source, "^", `^(?:\S+ +)?`, strings.Count(pattern.Source[:1], "^")))
		}
		return w.nearestTest(limit, w.Passes(of.From, match.Test{Pattern: patterns, IgnoreCase: t.IgnoreCase}))
	}
	w.Lose(limit, "export.cannot_read", "name", cmp.Or(of.Name, of.Text, of.Word))
	return plain.Never
}

func traefikRule(c *plain.Cond) string {
	if c == plain.Always {
		return "PathPrefix(`/`)"
	}
	var parts []string
	for _, part := range c.Parts {
		text := traefikRule(part)
		if part.Op == plain.All || part.Op == plain.Any || part.Op == plain.Passes && c.Op != plain.Any && len(matchers(part)) > 1 {
			text = "(" + text + ")"
		}
		parts = append(parts, text)
	}
	switch c.Op {
	case plain.All:
		return strings.Join(parts, " && ")
	case plain.Not:
		return "!" + parts[0]
	case plain.Passes:
		parts = matchers(c)
	}
	return strings.Join(parts, " || ")
}

// slashes finds each slash of a pattern, with what is around one that starts the path, ends a route or is in a class.
var slashes = regexp.MustCompile(`\\.|\[(?:\\.|[^]])*\]|\^/|/\|\$|/`)

// matchers hold where a test does, if any of them holds.
func matchers(c *plain.Cond) (all []string) {
	t := c.Test
	add := func(matcher string, arguments ...string) {
		all = append(all, matcher+"(`"+strings.Join(arguments, "`, `")+"`)")
	}
	for _, addresses := range t.Range {
		add("ClientIP", addresses)
	}
	if c.Of.Is("method", "host") && plain.IsWord(strings.Join(t.Is, "")) {
		for _, text := range t.Is {
			if c.Of.Is("method") {
				add("Method", strings.ToUpper(text))
			} else {
				add("Host", text)
			}
		}
		t.Is = nil
	}
	patterns := plain.Patterns(t)
	if t.Present != nil && t.Repeated {
		patterns = []plain.Pattern{{Source: ".*"}}
	}
	for _, pattern := range patterns {
		switch c.Of.Word {
		case "host":
			// Unlike Host, this sees a final dot.
			if source, isWhole := strings.CutSuffix(pattern.Source, "$"); isWhole {
				pattern.Source = source + `\.?$`
			}
			add("HostRegexp", pattern.Flagged())
		case "raw_host":
			add("HostRegexp", `\.$`)
		case "header":
			add("HeaderRegexp", c.Of.Text, pattern.Flagged())
		case "query":
			add("QueryRegexp", c.Of.Text, pattern.Flagged())
		case "path":
			// Traefik decodes all of a path but its slashes.
			add("PathRegexp", slashes.ReplaceAllStringFunc(pattern.Flagged(), func(found string) string {
				return cmp.Or(map[string]string{"/": "(?:/|%2[Ff])", `\/`: "(?:/|%2[Ff])"}[found], found)
			}))
		default:
			add("PathRegexp", pattern.Flagged())
		}
	}
	return all
}
