package match

import (
	"slices"
	"strconv"
	"strings"
)

// This file names what is written so that it can never match, and says what to write instead.

func (p *Program) warnOfRoute(written string, route *Route, field string) {
	path := route.Path
	_, afterScheme, isURL := strings.Cut(path, "://")
	host, afterHost, _ := strings.Cut(afterScheme, "/")
	if first, rest, _ := strings.Cut(path, "/"); !isURL && strings.Contains(first, ".") && strings.Contains(path, "/") && first != "." {
		isURL, host, afterHost = true, first, rest
	}
	odd := slices.IndexFunc(route.Methods, func(method string) bool { return !slices.Contains(Methods, method) })
	switch cut := strings.IndexAny(path, "?#"); {
	case isURL:
		p.warn("match.route_has_host", field, "path", "/"+afterHost, "host", host)
	case strings.HasPrefix(path, "^") || strings.HasPrefix(path, "~") || strings.HasSuffix(path, "$") || strings.Contains(path, "/.*") ||
		strings.ContainsAny(path, `\|`) || strings.Contains(path, "]+"):
		p.warn("match.route_is_pattern", field, "route", written)
	case cut >= 0:
		p.warn("match.route_has_query", field, "path", path[:cut])
	case odd >= 0:
		p.warn("match.odd_method", field, "method", route.Methods[odd])
	case strings.Contains(path, ", /") || strings.Contains(path, ",/") || strings.Contains(path, " /"):
		p.warn("match.several_in_one", field)
	}
}

func (p *Program) warnOfCaller(entry, field string) {
	if _, isRange := ParseRange(entry); isRange {
		return
	}
	switch fixed, starred := strings.CutSuffix(strings.ReplaceAll(entry, ".*.*", ".*"), ".*"); {
	case starred && strings.Trim(fixed, "0123456789.*") == "":
		fixed = strings.TrimRight(fixed, ".*")
		known := min(strings.Count(fixed, ".")+1, 4)
		p.warn("match.starred_address", field, "range", fixed+strings.Repeat(".0", 4-known)+"/"+strconv.Itoa(8*known))
	case strings.Count(entry, ".") >= 2 && strings.Trim(entry, "0123456789./- ") == "":
		p.warn("match.not_an_address", field, "got", entry)
	case strings.HasPrefix(entry, "/"):
		p.warn("match.exempt_route", field, "route", entry)
	case strings.Contains(entry, ","):
		p.warn("match.several_in_one", field)
	case p.hasPlan(entry):
		p.warn("match.exempt_plan", field, "name", entry)
	}
}

func (p *Program) hasPlan(name string) bool {
	return slices.ContainsFunc(p.plans, func(plan Plan) bool { return strings.EqualFold(plan.Name, name) })
}

// warnOfLostCauses looks at the texts that a test of one of the short fields lists.
func (p *Program) warnOfLostCauses(word string, t *Test, field string) {
	for _, text := range t.Is {
		switch {
		case word == "plan" && !p.hasPlan(text):
			p.warn("match.unknown_plan", field, "name", text)
		case word == "method" && strings.ContainsAny(text, " ,|"):
			p.warn("match.several_in_one", field)
		case word == "host" && (strings.Contains(text, "/") || plainHost(text) != strings.ToLower(text)):
			name, _, _ := strings.Cut(itemAt(strings.Split(text, "://"), -1), "/")
			p.warn("match.plain_host", field, "host", plainHost(name))
		case word != "value" && strings.HasSuffix(text, "*") && word != "header":
			p.warn("match.star_in_is", field)
		}
	}
	for _, text := range slices.Concat(t.Is, t.Prefix) {
		if word == "path" && text != "" && tidy(text+"x") != text+"x" {
			p.warn("match.untidy_path", field, "path", tidy(text))
		}
	}
}
