package kong

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

// This file follows a request through the plugins that run before the limit. Those that turn it away keep it from being counted.

const keyAuth = "key-auth"

var authenticator = regexp.MustCompile(`auth|^jwt|oidc|openid|saml`)

func authenticates(name string) bool {
	return !strings.Contains(name, " ") && authenticator.MatchString(name)
}

// comesFirst reports whether a plugin can change what the limit sees.
func comesFirst(name string) bool {
	return authenticates(name) || slices.Contains([]string{"cors", "ip-restriction", "acl", "pre-function"}, name)
}

// caller is a kind of request that reaches the limit.
type caller struct {
	when *logic.Cond
	// consumer is one whose plugins apply, or nil.
	consumer *consumer
	// asConsumer and asCredential are zero for a caller without one.
	asConsumer, asCredential identity
	// mayBe are consumers with plugins of their own, any of whom it may be instead.
	mayBe []*consumer
	// isPreflight is set where only OPTIONS requests go without a consumer.
	isPreflight bool
}

// identity says whose counter a request spends: that of a value, or one for all with a fixed name. doubt is set where it cannot be told.
type identity struct {
	by, fixed string
	doubt     *config.Note
}

func (r *reader) callersOf(g *group) (callers []caller) {
	arrives := g.wins
	if p := r.running("cors", g.route, nil); p != nil && p.config.At("preflight_continue").Text() != "true" {
		arrives = logic.Without(arrives, logic.And(isOptions(), logic.Present("header:Origin"), logic.Present("header:Access-Control-Request-Method")))
	}
	if p := r.running("pre-function", g.route, nil); p != nil {
		r.CannotTell(g.wins, draft.Say(p.Place, "kong.script"))
	}
	for _, c := range r.authenticate(g.route, arrives) {
		if p := r.running("ip-restriction", g.route, c.consumer); p != nil {
			c.when = r.passing(c.when, addressPasses(p), 403)
		}
		callers = append(callers, c)
	}
	return callers
}

func isOptions() *logic.Cond { return logic.Test("method", match.Test{Is: []string{"OPTIONS"}}) }

// passing denies the requests that fail a test, and gives the rest.
func (r *reader) passing(arrives, test *logic.Cond, status int64) *logic.Cond {
	r.Deny(logic.Without(arrives, test), status)
	return logic.And(arrives, test)
}

func addressPasses(p *plugin) *logic.Cond {
	within := func(names ...string) *logic.Cond {
		list := cmp.Or(p.config.At(names[0]), p.config.At(names[1]))
		if slices.ContainsFunc(list.Texts(), func(text string) bool { _, valid := match.ParseRange(text); return !valid }) {
			return logic.Unknown(draft.Say(list.Place, "kong.bad_range"), "")
		}
		return logic.Test("address", match.Test{Range: list.Texts()})
	}
	allowed := within("allow", "whitelist")
	if allowed == logic.False {
		allowed = logic.True
	}
	return logic.Without(allowed, within("deny", "blacklist"))
}

func (r *reader) authenticate(rt *route, arrives *logic.Cond) (callers []caller) {
	var all []*plugin
	for _, name := range r.names {
		if p := r.running(name, rt, nil); p != nil && authenticates(name) {
			all = append(all, p)
		}
	}
	if all == nil {
		return []caller{{when: arrives}}
	}
	p := all[0]
	if len(all) > 1 {
		return r.unidentified(p, arrives, identity{doubt: new(draft.Say(all[1].Place, "kong.several_ways"))})
	}
	if p.config.At("run_on_preflight").Text() == "false" {
		callers, arrives = []caller{{when: logic.And(arrives, isOptions()), isPreflight: true}}, logic.Without(arrives, isOptions())
	}
	hasCredential := credentialOf(p)
	if p.name == keyAuth {
		callers, hasCredential = append(callers, r.withKeys(rt, p, arrives)...), logic.Not(r.keyless)
	} else {
		callers = append(callers, r.withTokens(p, logic.And(arrives, hasCredential))...)
	}
	without := logic.Without(arrives, hasCredential)
	if name := p.config.At("anonymous").Text(); name == "" {
		r.Deny(without, 401)
	} else {
		anonymous := &consumer{name: name}
		if at := slices.IndexFunc(r.consumers, func(c *consumer) bool { return c.name == name || c.id == name }); at >= 0 {
			anonymous = r.consumers[at]
		}
		without = r.passing(without, logic.Of(r.aclAllows(rt, anonymous)), 403)
		callers = append(callers, caller{when: without, consumer: anonymous, asConsumer: identity{fixed: anonymous.name}})
	}
	return callers
}

func (r *reader) withKeys(rt *route, p *plugin, arrives *logic.Cond) (callers []caller) {
	asConsumer, asCredential := identity{by: r.consumerOfKey}, identity{by: "key"}
	for _, plan := range r.plans {
		if plan.listed == logic.False {
			continue
		}
		when := logic.And(arrives, plan.listed)
		allowed := slices.DeleteFunc(slices.Clone(plan.consumers), func(c *consumer) bool { return !r.aclAllows(rt, c) })
		if keys := keysOf(allowed); len(keys) < len(keysOf(plan.consumers)) {
			when = r.passing(when, logic.Test("key", match.Test{Is: keys}), 403)
		}
		callers = append(callers, caller{when: when, consumer: plan.consumers[0], asConsumer: asConsumer, asCredential: asCredential})
	}
	if r.unlisted != logic.False {
		r.Explanation.AddOnce(p.Place, "kong.keys_assumed")
		noneListed := keysOf(r.consumers) == nil
		mayBe := r.withOwnPlugins(func(c *consumer) bool { return c.hasOtherKeys || noneListed })
		callers = append(callers, caller{when: logic.And(arrives, r.unlisted), asConsumer: asConsumer, asCredential: asCredential, mayBe: mayBe})
	}
	return callers
}

func (r *reader) aclAllows(rt *route, c *consumer) bool {
	p := r.running("acl", rt, nil)
	if p == nil {
		return true
	}
	isIn := func(groups []string) bool {
		return slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(c.groups, group) })
	}
	allowed := cmp.Or(p.config.At("allow"), p.config.At("whitelist")).Texts()
	return (allowed == nil || isIn(allowed)) && !isIn(cmp.Or(p.config.At("deny"), p.config.At("blacklist")).Texts())
}

// credentialOf holds for a request that shows a credential. For a plugin that is not known, every request may.
func credentialOf(p *plugin) *logic.Cond {
	either := func(part string, setting string, usual ...string) (sent []*logic.Cond) {
		if written := p.config.At(setting); written.Exists() {
			usual = written.Texts()
		}
		for _, name := range usual {
			sent = append(sent, logic.Present(part+":"+name))
		}
		return sent
	}
	switch p.name {
	case "jwt":
		return logic.Or(slices.Concat(either("header", "header_names", "Authorization"), either("query", "uri_param_names", "jwt"), either("cookie", "cookie_names"))...)
	case "basic-auth", "hmac-auth", "ldap-auth":
		return logic.Or(logic.Present("header:Authorization"), logic.Present("header:Proxy-Authorization"))
	}
	return logic.True
}

// withTokens is for credentials that the files cannot tie to a consumer, unless only one consumer has any.
func (r *reader) withTokens(p *plugin, arrives *logic.Cond) []caller {
	holders := slices.DeleteFunc(slices.Clone(r.consumers), func(c *consumer) bool { return !c.hasJWT })
	switch {
	case p.name == "jwt" && len(holders) == 1:
		r.Explanation.Add(p.Place, "kong.one_issuer", "name", holders[0].name)
		return []caller{{when: arrives, consumer: holders[0], asConsumer: identity{fixed: holders[0].name}, asCredential: identity{fixed: "jwt"}}}
	case p.name == "basic-auth":
		return r.unidentified(p, arrives, identity{by: "header:Authorization"})
	}
	return r.unidentified(p, arrives, identity{doubt: new(draft.Say(p.Place, "kong.whose_token", "name", p.name))})
}

func (r *reader) unidentified(p *plugin, arrives *logic.Cond, as identity) []caller {
	r.Explanation.Add(p.Place, "kong.credentials_assumed", "name", p.name)
	return []caller{{when: arrives, asConsumer: as, asCredential: as, mayBe: r.withOwnPlugins(func(*consumer) bool { return true })}}
}

// withOwnPlugins gives one consumer of each plan but the last, among those that pass a test.
func (r *reader) withOwnPlugins(passes func(*consumer) bool) (consumers []*consumer) {
	for _, plan := range r.plans[:len(r.plans)-1] {
		if at := slices.IndexFunc(plan.consumers, passes); at >= 0 {
			consumers = append(consumers, plan.consumers[at])
		}
	}
	return consumers
}
