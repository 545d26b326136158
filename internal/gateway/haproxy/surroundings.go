package haproxy

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

// noteSurroundings adds what the traps of all gateways need and a policy does not say: which routes exist, and who can call.
func (r *reader) noteSurroundings() {
	r.OnlyIPv4 = slices.ContainsFunc(r.frontends, func(p *proxy) bool { return p.ports != nil }) &&
		!slices.ContainsFunc(r.frontends, func(p *proxy) bool { return p.hasIPv6 || p.takesProxyProtocol })
	r.Serves = r.mayPassOn()
	hosts := map[string]string{}
	for _, site := range r.Sites {
		hosts[site.Name] = site.Host
	}
	for _, frontend := range r.frontends {
		host, isSite := hosts[frontend.title()]
		note := func(l line) {
			for i, word := range l.words {
				if isSite && i > 0 && strings.HasPrefix(word, "/") && l.words[i-1] != "-f" && slices.ContainsFunc(l.words[:i], isPathFetch) {
					r.Routes = append(r.Routes, config.RouteOf{Host: host, Path: word})
				}
			}
		}
		for _, rule := range frontend.rules {
			note(rule.condition)
			for _, name := range rule.condition.words {
				for _, l := range frontend.acls[strings.TrimPrefix(name, "!")] {
					note(l)
				}
			}
		}
	}
}

func isPathFetch(word string) bool {
	return strings.HasPrefix(word, "path") || strings.HasPrefix(word, "url")
}

// mayPassOn gives a test that is true for requests which no rule answers. It compiles those rules when it is first asked.
func (r *reader) mayPassOn() func(*match.Request) bool {
	var e *match.Evaluation
	var goesOn *match.Check
	return func(request *match.Request) bool {
		if e == nil {
			when := r.Write(r.ended.Free(logic.True))
			program := match.NewProgram(r.Server.Caller, r.Server.Plans, r.Values, "")
			goesOn = program.Condition(when, "")
			e = program.NewEvaluation()
		}
		e.Start(request)
		answer, _ := e.Holds(goesOn)
		return answer == match.Yes
	}
}
