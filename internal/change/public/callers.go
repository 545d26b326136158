package public

import (
	"slices"
	"strings"

	"ratescope/internal/change/table"
	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// caller is a plain caller of a plan: the one that the table's cell is about, whom no rule singles out.
type caller struct {
	plan    string
	hasKey  bool
	request match.Request
	// isStranger is set if the plan is what anyone gets, with no key or with any.
	isStranger bool
	// holder has a listed key. It stands in for the caller on the routes that let in only such keys.
	holder *match.Request
}

// send classifies the caller's request, once it is moved to some route.
func (who caller) send(classifier *policy.Classifier, move func(match.Request) match.Request) (match.Request, *policy.Class) {
	r := move(who.request)
	class := classifier.Classify(&r)
	if class.Denied != 0 && who.holder != nil {
		listed := move(*who.holder)
		if own := classifier.Classify(&listed); own.Denied == 0 {
			return listed, own
		}
	}
	return r, class
}

// toRouteOf moves a request to where another goes.
func toRouteOf(other match.Request) func(match.Request) match.Request {
	return func(r match.Request) match.Request {
		r.Method, r.Host, r.Path = other.Method, other.Host, other.Path
		return r
	}
}

// visit is what the whole policy makes of one caller at one place.
type visit struct {
	place
	caller  int
	request match.Request
	class   *policy.Class
}

func (v visit) isUnknown() bool { return v.class.Unknown != nil }

func (v visit) meets(rule int) bool { return !v.isUnknown() && v.class.Meets(rule) }

// strangersKey is on no list, and has no plan's prefix.
const strangersKey = "0example0"

func (c *cutter) findCallers(examples []match.Example) {
	classifier, keyless := c.policy.NewClassifier(), match.Request{Method: "GET", Host: "api.example.com", Path: "/", Peer: match.UsualAddress}
	if c.places != nil {
		keyless = c.moved(keyless, c.places[0])
		keyless.Lacks = nil
	}
	for i, r := range []match.Request{keyless, c.identified(keyless)} {
		who := caller{plan: classifier.Classify(&r).Plan, hasKey: i == 1, request: r, isStranger: true}
		// Where only listed callers are let in, the limits are about one of those.
		isLetIn := func(e match.Example) bool {
			class := classifier.Classify(&e.Request)
			return class.Plan == who.plan && class.Denied == 0 && len(class.Limits) > 0 && (classifier.Caller().Key != "") == who.hasKey
		}
		if at := slices.IndexFunc(examples, isLetIn); at >= 0 && classifier.Classify(&r).Denied != 0 {
			who.request = examples[at].Request
		}
		needsListedKey := func(e match.Example) bool {
			return who.hasKey && e.Request.Peer == r.Peer && isLetIn(e) && classifier.Classify(new(toRouteOf(e.Request)(r))).Denied != 0
		}
		if at := slices.IndexFunc(examples, needsListedKey); at >= 0 {
			who.holder = &examples[at].Request
		}
		c.callers = append(c.callers, who)
	}
	for _, plan := range c.written.Plans {
		if slices.ContainsFunc(c.callers, func(known caller) bool { return known.plan == plan.Name }) {
			continue
		}
		r := c.callers[1].request
		if at := slices.IndexFunc(examples, func(e match.Example) bool { return classifier.Classify(&e.Request).Plan == plan.Name }); at >= 0 {
			r = c.identified(examples[at].Request)
		}
		r.Plan = plan.Name
		c.callers = append(c.callers, caller{plan: plan.Name, hasKey: true, request: r})
	}
}

// identified gives a request a key, and each other header, cookie or argument that a limit counts by, where it has none.
func (c *cutter) identified(r match.Request) match.Request {
	if _, who := c.policy.Classify(&r); who.Key == "" {
		r = r.WithKey(c.written.Caller.Key, strangersKey)
	}
	m := c.policy.Matching
	forKey := match.ReadsOf([]match.Goal{{Program: m.Program, Counters: []*match.Expression{m.Key, m.Address}}}).Counted
	for i, limit := range c.written.Limits {
		for j, reference := range limit.By {
			for _, part := range c.partsOf(m.Limits[i].By[j]) {
				isNamed := strings.Contains(strings.ToLower(reference), strings.ToLower(string(part)))
				if _, name := part.Split(); name != "" && r.Part(part) == "" && (isNamed || !slices.Contains(forKey, part)) && !isForwarded(part) && !c.exempts(r, part) {
					r = r.With(part, strangersKey)
				}
			}
		}
	}
	return r
}

// exempts reports whether sending a part frees a request of a counter, as a header for getting past the limits does.
func (c *cutter) exempts(r match.Request, part match.Part) bool {
	without, with := c.policy.NewClassifier(), c.policy.NewClassifier()
	without.Start(&r)
	with.Start(new(r.With(part, strangersKey)))
	return slices.ContainsFunc(c.policy.Matching.Limits, func(limit scenario.LimitMatching) bool {
		return slices.ContainsFunc(limit.By, func(value *match.Expression) bool {
			before, _ := without.Text(value)
			after, _ := with.Text(value)
			return before != "" && after == ""
		})
	})
}

func isForwarded(part match.Part) bool {
	return strings.Contains(string(part), "forwarded") || strings.HasSuffix(string(part), "-ip")
}

func (c *cutter) partsOf(value *match.Expression) []match.Part {
	return match.ReadsOf([]match.Goal{{Program: c.policy.Matching.Program, Counters: []*match.Expression{value}}}).Counted
}

// visit classifies each caller at each place, and drops the plans that are private or exempt.
func (c *cutter) visit() {
	classifier := c.policy.NewClassifier()
	byCaller, metBy := make([][]visit, len(c.callers)), make([]map[int]bool, len(c.callers))
	for i, who := range c.callers {
		metBy[i] = map[int]bool{}
		for _, to := range c.places {
			r, class := who.send(classifier, func(r match.Request) match.Request { return c.moved(r, to) })
			byCaller[i] = append(byCaller[i], visit{place: to, request: r, class: class})
			for _, met := range class.Limits {
				metBy[i][met.Rule] = true
			}
		}
	}
	all := c.callers
	c.callers = nil
	for i, who := range all {
		if !who.isStranger && (c.isPrivate(who.plan) || table.IsInternal(c.policy, who.plan, metBy[i], metBy[1])) {
			c.HiddenPlans = append(c.HiddenPlans, who.plan)
			continue
		}
		for _, v := range byCaller[i] {
			v.caller = len(c.callers)
			c.visits = append(c.visits, v)
		}
		c.callers = append(c.callers, who)
	}
}

// isPrivate reports whether the policy's writer has named a plan or a limit to be left out of its docs.
func (c *cutter) isPrivate(name string) bool {
	return c.written.Docs != nil && table.IsListed(name, c.written.Docs.Private)
}

// plans keeps a key's prefix, which its holders know. A plan that is told in any other way can only be named.
func (c *cutter) plans() (plans []match.Plan) {
	keyless, keyed := c.callers[0].plan, c.callers[1].plan
	for _, plan := range c.written.Plans {
		switch {
		case slices.Contains(c.HiddenPlans, plan.Name), plan.Name == keyed:
			continue
		case plan.Name == keyless:
			plan.When = withKey(false)
		case !isKeyPrefix(plan.When):
			plan.When = &match.Condition{Not: &match.Condition{}}
		}
		plans = append(plans, plan)
	}
	// The plan for any key comes last, so that it takes none of a prefix's callers.
	if at := slices.IndexFunc(c.written.Plans, func(plan match.Plan) bool { return plan.Name == keyed }); at >= 0 {
		plan := c.written.Plans[at]
		if plan.When = nil; keyless == "" {
			plan.When = withKey(true)
		}
		plans = append(plans, plan)
	}
	return plans
}

// IsOnlyNamed reports whether a public plan leaves out who is on it.
func IsOnlyNamed(plan match.Plan) bool { return plan.When != nil && plan.When.Not != nil }

func withKey(present bool) *match.Condition {
	return &match.Condition{Key: &match.Test{Present: &present}}
}

// isKeyPrefix takes "pro_" for a prefix, but not the start of one key.
func isKeyPrefix(when *match.Condition) bool {
	if when == nil || when.Key == nil || when.Key.Prefix == nil {
		return false
	}
	return asText(when) == asText(match.Condition{Key: &match.Test{Prefix: when.Key.Prefix, IgnoreCase: when.Key.IgnoreCase}}) &&
		!slices.ContainsFunc(when.Key.Prefix, func(prefix string) bool { return strings.TrimRight(prefix, "_-.:") == prefix })
}

// callersOf lists those with a visit that passes a test.
func callersOf(visits []visit, passes func(visit) bool) (callers []int) {
	for _, v := range visits {
		if !slices.Contains(callers, v.caller) && passes(v) {
			callers = append(callers, v.caller)
		}
	}
	return callers
}

// plansOf names the callers' plans in the public order, or gives nil for all of them.
func (c *cutter) plansOf(callers []int) (plans []string) {
	has := func(plan string) bool {
		return slices.ContainsFunc(callers, func(i int) bool { return c.callers[i].plan == plan })
	}
	if has("") || !slices.ContainsFunc(c.callers, func(who caller) bool { return !has(who.plan) }) {
		return nil
	}
	for _, plan := range c.Server.Plans {
		if has(plan.Name) {
			plans = append(plans, plan.Name)
		}
	}
	return plans
}
