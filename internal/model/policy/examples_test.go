package policy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, of ...T) T { return of[d.IntN(len(of))] }

func (d dice) test() match.Condition {
	one := func(texts ...string) []string { return []string{pick(d, texts...)} }
	return pick(d,
		match.Condition{Routes: one("/a", "=/a", "/a/b", "POST /a", "/a/{id}/c", "PUT /b")},
		match.Condition{Path: pick(d, &match.Test{Prefix: one("/a", "/b/")}, &match.Test{Suffix: one(".php")}, &match.Test{Is: one("/a", "/b")})},
		match.Condition{Path: &match.Test{Pattern: one(`^/v[12]/`, `\.(css|js)$`)}},
		match.Condition{Method: &match.Test{Is: one("POST", "DELETE")}},
		match.Condition{Host: &match.Test{Is: one("api.test", "*.test")}},
		match.Condition{Key: pick(d, &match.Test{Prefix: one("pro_")}, &match.Test{Is: one("k1", "pro_1")}, &match.Test{Present: new(true)})},
		match.Condition{Address: &match.Test{Range: one("10.0.0.0/8", "10.1.0.0/16", "172.16.0.1")}},
		match.Condition{Header: &match.Test{Name: "X-Tier", Is: one("gold")}},
		match.Condition{Cookie: &match.Test{Name: "sid", Present: new(true)}},
		match.Condition{Query: &match.Test{Name: "v", Is: one("2")}},
		match.Condition{Value: &match.Test{Name: "tier", Is: one("gold", "basic")}},
		match.Condition{Value: &match.Test{Name: "section", Is: one("b")}},
	)
}

func (d dice) condition(depth int) match.Condition {
	if depth == 0 {
		return d.test()
	}
	a, b := d.condition(depth-1), d.condition(d.IntN(depth))
	return pick(d, match.Condition{All: []match.Condition{a, b}}, match.Condition{Any: []match.Condition{a, b}}, match.Condition{Not: &a}, a)
}

func (d dice) server() scenario.Server {
	server := scenario.Server{
		Caller: match.Caller{Key: match.KeyPlace{Header: "X-Key"}, Proxies: pick(d, nil, []string{"172.16.0.0/12"})},
		Values: []match.Value{
			{Name: "tier", From: "key", Table: map[string]string{"k1": "gold", "k2": "basic"}},
			{Name: "section", From: "path", Pattern: `^/a/([a-z]+)`},
		},
		Plans: []match.Plan{{Name: "first", When: new(d.test())}, {Name: "rest"}},
	}
	for range 1 + d.IntN(4) {
		server.Limits = append(server.Limits, scenario.Limit{
			Algorithm: scenario.FixedWindow, Limit: 1, Period: scenario.Period(time.Minute), Scope: "ip",
			When: new(d.condition(2)), Plans: pick(d, nil, nil, []string{"first"}, []string{"rest"}),
		})
	}
	return scenario.Scenario{Servers: []scenario.Server{server}}.Resolved().Servers[0]
}

func (d dice) request() match.Request {
	paths := []string{"/", "/a", "/A", "/ab", "/a/b", "/a/b/c", "/a/9/c", "/b", "/b/", "/b/x.php", "/a/b.php", "/v1/x", "/v2/x.js", "/a/b.css"}
	r := match.Request{Method: pick(d, "GET", "POST", "PUT", "DELETE"), Host: pick(d, "api.test", "www.test", "example.com"), Path: pick(d, paths...)}
	r.Peer = pick(d, "192.0.2.1", "10.1.2.3", "10.9.9.9", "172.16.0.1", "172.16.5.5")
	return r.With("header:x-key", pick(d, "", "k1", "k2", "pro_1", "pro_2", "z")).With("header:x-tier", pick(d, "", "gold")).
		With("cookie:sid", pick(d, "", "1")).With("query:v", pick(d, "", "2")).With("header:x-forwarded-for", pick(d, "", "10.1.0.9", "8.8.8.8"))
}

func caseOf(class *policy.Class) string { return fmt.Sprint(class.Plan, class.Limits) }

// Whatever mix of limits and plan some request can meet, an example meets it too.
func TestExamplesReachEveryCaseOfARandomPolicy(t *testing.T) {
	for seed := range uint64(150) {
		d := dice{rand.New(rand.NewPCG(seed, 1))}
		server := d.server()
		p := policy.New(&server)
		examples, complete := policy.Examples(true, p)
		classifier, reached := p.NewClassifier(), map[string]bool{}
		for i := range examples {
			reached[caseOf(classifier.Classify(&examples[i].Request))] = true
		}
		for range 600 {
			if r := d.request(); !reached[caseOf(classifier.Classify(&r))] || !complete {
				written, _ := json.Marshal(server)
				t.Fatalf("seed %d: no example is like %+v, complete %v, in\n%s", seed, r, complete, written)
			}
		}
	}
}

// An edge is where a policy changes if one of its tests does. The examples of both versions must show each such change.
func TestExamplesFindEveryEdgeThatAChangeMoves(t *testing.T) {
	for seed := range uint64(100) {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		old := d.server()
		changed := old
		changed.Limits = slices.Clone(old.Limits)
		first := &changed.Limits[0]
		first.When = &match.Condition{All: []match.Condition{*first.When, {Not: new(d.test())}}}
		before, after := policy.New(&old), policy.New(&changed)
		a, b := before.NewClassifier(), after.NewClassifier()
		differs := func(r match.Request) bool { return caseOf(a.Classify(&r)) != caseOf(b.Classify(&r)) }
		examples, _ := policy.Examples(true, before, after)
		found := slices.ContainsFunc(examples, func(example match.Example) bool { return differs(example.Request) })
		for range 400 {
			if r := d.request(); !found && differs(r) {
				t.Fatalf("seed %d: no example shows the change that %+v does", seed, r)
			}
		}
	}
}

func TestExamplesLieOnBothSidesOfEachEdge(t *testing.T) {
	p := mustPolicy(t, `limits: [{ `+onePerMinute+`, routes: [/login], exempt: [10.0.0.0/24, pro_*] }]`)
	examples, _ := policy.Examples(true, p)
	var seen []string
	for _, example := range examples {
		seen = append(seen, example.Request.Path, example.Request.Peer, example.Request.Header("Authorization"))
	}
	for _, want := range []string{
		"/login", "/loginx", "/logi", "/LOGIN", "//login", "/./login", "/%6cogin", "/login/", "9.255.255.255", "10.0.0.0", "10.0.0.255", "10.0.1.0",
		"Bearer pro_", "Bearer pro", "Bearer PRO_",
	} {
		if !slices.Contains(seen, want) {
			t.Errorf("no example has %q", want)
		}
	}
}

func TestEachLimitIsReachedWhereTheCasesAreTooManyToCombine(t *testing.T) {
	server := "limits:"
	for i := range 40 {
		server += fmt.Sprintf("\n      - { %s, when: { header: { name: X-%d, is: yes } } }", onePerMinute, i)
	}
	p := mustPolicy(t, server)
	examples, complete := policy.Examples(false, p)
	for rule := range p.Rules {
		meets := func(example match.Example) bool {
			class, _ := p.Classify(&example.Request)
			return class.Meets(rule)
		}
		if complete || !slices.ContainsFunc(examples, meets) {
			t.Errorf("limit %d is not reached, or the examples claim to be complete", rule)
		}
	}
}
