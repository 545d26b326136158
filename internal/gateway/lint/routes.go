package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/match"
)

// spelling is another way to ask for the same thing.
type spelling struct {
	// severity follows from how many backends take it: all, most or some.
	severity config.Severity
	of       func(path string) string
}

var spellings = []spelling{
	{config.Error, func(path string) string { return path + "?a=1" }},
	{config.Warning, func(path string) string { return fmt.Sprintf("/%%%02x%s", path[1], path[2:]) }},
	{config.Warning, func(path string) string { return "/" + path }},
	{config.Hint, func(path string) string { return strings.TrimSuffix(path, "/") + "/" }},
	{config.Hint, strings.ToUpper},
}

// otherSpellings asks for a limited route, and for a limited host, in other ways.
func (l *linter) otherSpellings(rule int) {
	for _, example := range l.meeting[rule] {
		if r := l.plainest(rule, example); isSingledOut(example, match.PathPart) && len(r.Path) > 1 && r.Path[1] != '%' && r.Query == "" {
			if severity, paths := l.escapingPaths(rule, r); paths != nil {
				l.raise(rule, severity, "lint.other_spelling", "path", r.Path, "others", strings.Join(paths, " or "))
				break
			}
		}
	}
	example := l.meeting[rule][0]
	if r := example.Request; isSingledOut(example, match.HostPart) && !strings.Contains(r.Host, ":") {
		for _, host := range []string{r.Host + ":443", strings.ToUpper(r.Host)} {
			if other := r.With(match.HostPart, host); l.escapes(rule, other) && l.isServed(other) {
				l.raise(rule, config.Warning, "lint.other_host_spelling", "host", r.Host, "other", host)
				return
			}
		}
	}
}

// plainest takes a prefix itself for the path, where that meets the rule too.
func (l *linter) plainest(rule int, example match.Example) match.Request {
	for _, fact := range example.Facts {
		if fact.Part == match.PathPart && fact.Kind == "prefix" && strings.HasPrefix(fact.Texts[0], "/") {
			if r := example.Request.With(fact.Part, fact.Texts[0]); l.counter(rule, r) != "" {
				return r
			}
		}
	}
	return example.Request
}

// escapingPaths gives up to two, the worst first.
func (l *linter) escapingPaths(rule int, r match.Request) (worst config.Severity, paths []string) {
	for _, s := range spellings {
		path := s.of(r.Path)
		if other := r.With(match.PathPart, path); len(paths) < 2 && path != r.Path && l.escapes(rule, other) && l.isServed(other) {
			if paths = append(paths, path); worst == "" {
				worst = s.severity
			}
		}
	}
	return worst, paths
}

func (l *linter) isServed(r match.Request) bool {
	return l.deployment.Serves == nil || l.deployment.Serves(&r)
}

func isSingledOut(example match.Example, part match.Part) bool {
	return slices.ContainsFunc(example.Facts, func(fact match.Fact) bool {
		return fact.Part == part && fact.Texts != nil && fact.Kind != match.Incidental
	})
}

var (
	healthPath = regexp.MustCompile(`(?i)(/[\w.-]+)*/[_-]*(health\w*|health-check|ready[z]?|readiness|livez|liveness|ping)\b(/(live|ready)\w*)?`)
	staticPath = regexp.MustCompile(`(?i)(/[\w-]+)*/(static|assets)\b`)
	staticKind = regexp.MustCompile(`(?i)[.(|:](css|js|png|jpe?\??g|svg|woff2?)\b`)
)

// upkeep finds health checks and static files that spend the same budget as the rest of a site.
// It asks only for paths that are written somewhere, since only those are known to exist.
func (l *linter) upkeep() {
	routes := slices.Clone(l.deployment.Routes)
	for _, example := range l.examples {
		for _, fact := range example.Facts {
			for _, text := range fact.Texts {
				if fact.Part == match.PathPart && fact.Kind != match.Incidental {
					routes = append(routes, config.RouteOf{Host: example.Request.Host, Path: text})
				}
			}
		}
	}
	asked, raised := map[config.RouteOf]bool{}, map[string]bool{}
	for _, route := range routes {
		if asked[route] {
			continue
		}
		asked[route] = true
		code, severity, path := upkeepOf(route.Path)
		if path == "" {
			continue
		}
		met, _ := l.met(match.Request{Method: "GET", Host: route.Host, Path: path, Peer: stranger})
		for _, rule := range met {
			if id := fmt.Sprint(rule, code); !raised[id] && l.limitsOtherPaths(rule) {
				raised[id] = true
				l.raise(rule, severity, code, "path", path)
			}
		}
	}
}

// upkeepOf gives a path that a route stands for, if that is a health check or a static file.
func upkeepOf(route string) (code string, severity config.Severity, path string) {
	if path = healthPath.FindString(route); path != "" {
		return "lint.health_check", config.Warning, path
	} else if path = staticPath.FindString(route); path != "" {
		return "lint.static_files", config.Hint, path + "/app.css"
	} else if kind := staticKind.FindStringSubmatch(route); kind != nil && !strings.Contains(strings.TrimPrefix(route, "^"), "/") {
		return "lint.static_files", config.Hint, "/app." + strings.ReplaceAll(kind[1], "?", "")
	}
	return "", "", ""
}

// limitsOtherPaths is false for a limit that was written for such paths alone.
func (l *linter) limitsOtherPaths(rule int) bool {
	return slices.ContainsFunc(l.meeting[rule], func(example match.Example) bool {
		_, _, path := upkeepOf(example.Request.Path)
		return path == "" && !staticKind.MatchString(example.Request.Path)
	})
}
