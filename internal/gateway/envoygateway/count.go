package envoygateway

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/kube"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// Envoy runs the local rules one by one, then the unshared global ones together, and then each policy's shared ones.
const (
	unsharedOrder = 1000
	sharedOrder   = 2000
)

// counting turns the rules on each way into counters.
type counting struct {
	*reader
	// ways has those that each rule is on, and reached the policies that are on any.
	ways    map[*rule][]*way
	reached map[*kube.Object]bool
	// shared has the one counter of each shared rule, and whens the requests of each of its checks.
	shared   map[*rule]*draft.Counter
	whens    map[*draft.Check][]*logic.Cond
	branches map[string]int
	// broken has the listeners of which Envoy takes no route, or whose configuration is patched.
	broken map[*listener]config.Note
}

func (r *reader) countAll() {
	c := &counting{r, map[*rule][]*way{}, map[*kube.Object]bool{}, map[*rule]*draft.Counter{}, map[*draft.Check][]*logic.Cond{}, map[string]int{}, map[*listener]config.Note{}}
	r.eachHost(func(h *host, _ func() *logic.Cond) {
		for _, w := range slices.Concat(h.doors...) {
			c.check(w)
		}
	})
	r.eachHost(c.countHost)
	for check, whens := range c.whens {
		check.When = logic.Or(whens...)
		check.Feed.When = check.When
	}
	for _, policy := range r.byKind[backendPolicy] {
		c.policyTraps(policy)
	}
}

// check finds what a way does to its whole listener, and the limits that it hides.
func (c *counting) check(w *way) {
	own, parent := c.policiesOn(w, backendPolicy)
	c.reached[own], c.reached[parent], c.reached[c.attached[attachment{backendPolicy, w.listener.gateway, ""}]] = true, true, true
	if w.answers {
		return
	}
	c.hiddenTraps(w)
	for _, one := range c.limitsOn(w).local {
		if len(one.methods) > 1 && !c.limitsOn(w).isInvalid {
			c.trap(config.Error, one.Place, "local_methods")
			c.broken[w.listener] = say(one.Place, "routes_rejected", "listener", w.listener.title())
		}
	}
	for _, patch := range c.byKind["EnvoyPatchPolicy"] {
		ref := patch.Spec.At("targetRef")
		if (ref.At("kind").Text() != "Gateway" || ref.At("name").Text() == w.listener.gateway.Name) && touchesLimits(patch.Spec.YAML) {
			c.broken[w.listener] = say(patch.Place, "patched", "name", patch.Name)
		}
	}
}

func touchesLimits(n *yaml.Node) bool {
	return n != nil && (strings.Contains(strings.ReplaceAll(strings.ToLower(n.Value), "_", ""), "ratelimit") || slices.ContainsFunc(n.Content, touchesLimits))
}

func (c *counting) matters(w *way) bool {
	_, denies := c.addressRules(w)
	return c.isLimited(w) || c.broken[w.listener].Line > 0 || denies
}

// countHost gives each request to the first way that matches it, on the main door if that has one.
func (c *counting) countHost(h *host, arrives func() *logic.Cond) {
	if !slices.ContainsFunc(slices.Concat(h.doors...), c.matters) {
		return
	}
	c.mainDoorFirst(h)
	if h.name != "*" {
		c.Site(h.name, strings.Replace(h.name, "*", "www", 1), arrives())
	}
	var matched logic.Index
	var ways []*way
	for _, door := range h.doors {
		earlier := len(ways)
		for _, w := range door {
			near := matched.Near(w.when)
			if at := slices.IndexFunc(near, func(i int) bool { return i < earlier && ways[i].entry == w.entry }); at >= 0 {
				c.compareDoors(ways[near[at]], w)
				continue
			} else if at := slices.IndexFunc(near, func(i int) bool { return i < earlier && logic.Overlap(ways[i].when, w.when) }); at >= 0 {
				c.compareDoors(ways[near[at]], w)
			}
			if wins := matched.Free(w.when); c.matters(w) && logic.Possible(wins) {
				c.countWay(w, logic.And(arrives(), wins.Labelled(w.route.Name)))
			}
			matched.Add(w.when)
			ways, c.Routes = append(ways, w), append(c.Routes, config.RouteOf{Host: strings.Replace(h.name, "*", "www", 1), Path: w.path})
		}
	}
}

func (c *counting) countWay(w *way, wins *logic.Cond) {
	l := c.limitsOn(w)
	if why, isBroken := c.broken[w.listener]; isBroken {
		c.CannotTell(wins, why)
		return
	} else if !c.isLimited(w) {
		c.arriving(w, wins)
		return
	} else if doubt := cmp.Or(l.doubt, w.doubt); doubt != nil {
		c.CannotTell(wins, *doubt)
		return
	} else if l.isInvalid {
		c.Deny(wins, 500)
		return
	}
	c.branches[w.route.Name]++
	step := draft.Step{Branch: strings.TrimSuffix(fmt.Sprint(w.route.Name, " ", c.branches[w.route.Name]), " 1")}
	wins, local := c.arriving(w, wins), slices.Clone(l.local)
	sorting.Stable(local, func(a, b *rule) int {
		return cmp.Compare(float64(a.requests)/a.period.Seconds(), float64(b.requests)/b.period.Seconds())
	})
	rest := wins
	for _, one := range local {
		step.Order += 2
		rest = logic.Without(rest, c.count(w, one, step, wins))
	}
	if step.Order += 2; l.rest != nil {
		c.count(w, l.rest, step, rest)
	}
	for _, one := range l.global {
		step.Order = unsharedOrder
		c.count(w, one, step, wins)
	}
	c.stageTraps(l)
}

// count applies a rule to some requests, and gives what it selects.
func (c *counting) count(w *way, one *rule, step draft.Step, requests *logic.Cond) *logic.Cond {
	selects, by := c.selected(w, one)
	step.Place, step.When = one.Place, logic.And(requests, selects)
	refusal, doubt := c.refusal(w, one)
	if one.isGlobal && len(one.methods) > 1 && logic.Overlap(one.methods[0], logic.Or(one.methods[1:]...)) {
		doubt = new(say(one.Place, "counts_twice"))
	}
	switch doubt = cmp.Or(one.doubt, doubt); {
	case !logic.Possible(step.When) || one.requests >= config.Uncapped && doubt == nil:
	case doubt != nil:
		if !one.isShadow {
			c.CannotTell(step.When, *doubt)
		}
	case one.requests == 0:
		if !one.isShadow {
			c.Deny(step.When, cmp.Or(refusal.Status, 429))
		}
	default:
		c.ways[one] = append(c.ways[one], w)
		c.addCounter(w, one, &draft.Check{Step: step, Most: one.requests, Refusal: refusal}, by)
	}
	return selects
}

func (c *counting) addCounter(w *way, one *rule, check *draft.Check, by []string) {
	limit := scenario.Limit{Name: one.name, Algorithm: scenario.FixedWindow, Period: scenario.Period(one.period), Central: one.isGlobal, DryRun: one.isShadow}
	limit.Quiet = one.headers == "Off" || one.headers == "" && isTrue(c.setting(w, clientPolicy, "headers", "disableRateLimitHeaders"))
	if !one.isGlobal {
		limit.Algorithm = scenario.TokenBucket
		if len(by) > 1 {
			by = []string{c.Define("caller", match.Value{Text: "{" + strings.Join(by, "} {") + "}"})}
		}
		if limit.MaxCallers = int64(10_000 * len(by)); c.Release.Forgets() {
			limit.MaxCallers = int64(20 * len(by))
		}
	}
	counter := c.shared[one]
	if counter == nil {
		counter = &draft.Counter{Limit: limit}
		c.Counters = append(c.Counters, counter)
	}
	if one.isShared {
		c.shared[one] = counter
		check.Branch, check.Order = "", sharedOrder+2*c.domainOf(one)
		for _, other := range counter.Checks {
			if slices.Equal(other.Feed.By, by) && fmt.Sprint(other.Refusal) == fmt.Sprint(check.Refusal) {
				c.whens[other] = append(c.whens[other], check.When)
				return
			}
		}
		c.whens[check] = []*logic.Cond{check.When}
	}
	// The service counts before it decides, and a bucket after.
	check.Feed = &draft.Feed{Step: check.Step, By: by}
	if one.isGlobal {
		check.Order++
	} else {
		check.Feed.Order++
	}
	counter.Feeds, counter.Checks = append(counter.Feeds, check.Feed), append(counter.Checks, check)
}

// domainOf is the place of a shared rule's policy among all, in the order of their names.
func (c *counting) domainOf(one *rule) (place int) {
	for _, policy := range c.byKind[backendPolicy] {
		if policy.Namespace < one.policy.Namespace || policy.Namespace == one.policy.Namespace && policy.Name < one.policy.Name {
			place++
		}
	}
	return place
}

// refusal follows the first responseOverride for 429.
func (c *counting) refusal(w *way, one *rule) (refusal scenario.Refusal, doubt *config.Note) {
	if !one.isGlobal {
		refusal.Body = "local_rate_limited"
	}
	if c.Release.AtLeast(1, 10, 0) && !isTrue(c.setting(w, clientPolicy, "headers", "disableRetryAfterHeader")) {
		refusal.RetryAfter = "exact"
	}
	for _, override := range c.setting(w, backendPolicy, "responseOverride").Items() {
		if override.At("source").Text() == "Backend" || !slices.ContainsFunc(override.At("match", "statusCodes").Items(), takes429) {
			continue
		}
		status, _ := strconv.ParseInt(override.At("response", "statusCode").Text(), 10, 64)
		if override.At("redirect").Exists() || len(override.At("match").Map()) > 1 || status != 0 && (status < 200 || status > 599) {
			return refusal, new(say(override.Place, "other_answer"))
		}
		refusal.Status, refusal.Body = status, cmp.Or(override.At("response", "body", "inline").Text(), refusal.Body)
		for _, header := range append(override.At("response", "header", "set").Items(), override.At("response", "header", "add").Items()...) {
			if seconds, err := strconv.Atoi(header.At("value").Text()); err == nil && seconds > 0 && strings.EqualFold(header.At("name").Text(), "Retry-After") {
				refusal.RetryAfter, refusal.RetryAfterFixed = "", scenario.Duration(seconds)*scenario.Duration(Units["Second"])
			}
		}
		break
	}
	return refusal, nil
}

func takes429(code kube.Node) bool {
	start, _ := strconv.Atoi(code.At("range", "start").Text())
	end, _ := strconv.Atoi(code.At("range", "end").Text())
	return code.At("value").Text() == "429" || start <= 429 && 429 <= end
}
