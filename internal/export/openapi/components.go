package openapi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"ratescope/internal/change/public"
	"ratescope/internal/export/docspage"
	"ratescope/internal/mock"
	"ratescope/internal/model/dialect"
	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// components are the refusals and headers of a public server, as the docs page describes them.
type components struct {
	*editor
	scenario scenario.Scenario
	policy   *policy.Policy
	// described is the docs page's components.
	described *yaml.Node
	// used has the names that operations refer to, by kind.
	used map[string][]string
	// sent has the headers of a success, by the limits that it met.
	sent map[string][]string
}

func newComponents(e *editor, view *public.View, options docspage.Options) (*components, error) {
	server := view.Server
	server.Docs = &scenario.Docs{Text: []scenario.DocsText{{Lang: options.Lang, Names: view.Names}}}
	// Samples need a request on each plan, and only known ones.
	server.Unknown, server.Denied, server.Plans = nil, nil, slices.Clone(server.Plans)
	for i, plan := range server.Plans {
		if public.IsOnlyNamed(plan) {
			server.Plans[i].When = &match.Condition{Key: &match.Test{Prefix: []string{fmt.Sprint("plan", i, "_")}}}
		}
	}
	s := scenario.Scenario{Version: scenario.Version, Servers: []scenario.Server{server}}.Resolved()
	c := &components{editor: e, scenario: s, policy: policy.New(&s.Servers[0]), used: map[string][]string{}, sent: map[string][]string{}}
	if len(server.Limits) == 0 {
		return c, nil
	}
	page, err := docspage.New(s.Resolved(), options)
	if err != nil {
		return nil, err
	}
	text, err := page.OpenAPI()
	if err != nil {
		return nil, err
	}
	d, err := parse(text.Text)
	if err != nil {
		return nil, err
	}
	c.described = get(d.root, "components")
	return c, nil
}

func (c *components) statusOf(limit int) string {
	return strconv.Itoa(dialect.New(c.policy.Server).RefusalStatusOf(&c.policy.Rules[limit]))
}

// refusalName is the docs page's.
func (c *components) refusalName(status string) string {
	if len(c.policy.Rules) == 0 && status == "429" || len(c.policy.Rules) > 0 && status == c.statusOf(0) {
		return "RateLimited"
	}
	return "RateLimited" + status
}

func (c *components) refusalHeaders(status string) (names []string) {
	for _, header := range fieldsOf(get(c.described, "responses", c.refusalName(status), "headers")) {
		names = append(names, header.name)
	}
	return names
}

// successHeaders asks the mock, with just those limits.
func (c *components) successHeaders(limits []int) []string {
	name := fmt.Sprint(limits)
	if names, known := c.sent[name]; known {
		return names
	}
	server := c.scenario.Servers[0]
	server.Limits, server.RequireKey, server.ErrorShare, server.NotModifiedShare = nil, false, 0, 0
	for _, index := range limits {
		limit := *c.policy.Rules[index].Limit
		limit.Plans, limit.Routes, limit.ExceptRoutes, limit.When, limit.WhenMissing = nil, nil, nil, nil, ""
		server.Limits = append(server.Limits, limit)
	}
	c.sent[name] = nil
	if api, err := mock.New(scenario.Scenario{Version: scenario.Version, Servers: []scenario.Server{server}}, "", mock.Local); err == nil {
		r := match.Request{}.WithKey(server.Caller.Key, "example")
		request := mock.Request{Method: "GET", Path: "/example", Query: r.Query, Headers: r.Headers, Address: match.UsualAddress}
		for _, header := range api.Handle(new(mock.State), &request, c.scenario.Start.UnixNano()).Headers {
			if get(c.described, "headers", header[0]) != nil {
				c.sent[name] = append(c.sent[name], header[0])
			}
		}
	}
	return c.sent[name]
}

// nameFor steps aside where the document has a component of its own with the name.
func (c *components) nameFor(kind, name string) string {
	name = strings.Map(func(r rune) rune {
		if strings.ContainsRune("!#$%&'*+^`|~", r) {
			return '_'
		}
		return r
	}, name)
	for taken := get(c.root, "components", kind); get(taken, name) != nil && !isMarked(get(taken, name)); {
		name += "_"
	}
	return name
}

func isMarked(component *yaml.Node) bool { return get(component, policyField) != nil }

func (c *components) reference(kind, name string) *yaml.Node {
	if !slices.Contains(c.used[kind], name) {
		c.used[kind] = append(c.used[kind], name)
	}
	return mappingOf(field{"$ref", textNode("#/components/" + kind + "/" + c.nameFor(kind, name))})
}

// write keeps the components that operations refer to, and removes earlier ones.
func (c *components) write(refused string) {
	for _, kind := range [...]string{"responses", "headers"} {
		var names []string
		for _, name := range c.used[kind] {
			component := get(c.described, kind, name)
			if component == nil {
				component = mappingOf(field{"description", textNode(refused)})
			}
			for _, header := range fieldsOf(get(component, "headers")) {
				*header.value = *c.reference("headers", header.name)
			}
			component.Content = append(component.Content, textNode(policyField), textNode("generated"))
			names = append(names, c.nameFor(kind, name))
			c.set(c.root, component, "components", kind, c.nameFor(kind, name))
		}
		c.removeWhere(get(c.root, "components", kind), func(f field) bool {
			return isMarked(f.value) && !slices.Contains(names, f.name) && !c.isNamedElsewhere(kind, f.name)
		})
	}
}

// isNamedElsewhere reports whether a reference that stays, such as one of the author's own, needs a component.
func (c *components) isNamedElsewhere(kind, name string) bool {
	reference := "#/components/" + kind + "/" + name
	for node, parent := range c.parents {
		if !isMapping(node) || placeOf(node, "$ref") < 0 || textOf(node, "$ref") != reference || isMarked(c.parents[parent]) {
			continue
		}
		if change := c.changes[parent]; change == nil {
			return true
		} else if _, goes := change.replaced[slices.Index(parent.Content, node)-1]; !goes {
			return true
		}
	}
	return false
}
