// Package public cuts a policy down to what an API's callers may read in its OpenAPI document.
//
// What is left is true for a plain caller of each plan, on each of the document's operations. It has no listed key, no
// exempt caller, no rule that turns on an address or a header, and no route that the document does not describe.
package public

import (
	"slices"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/dialect"
	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// View is the public part of a policy.
type View struct {
	Server scenario.Server
	// Outcomes follow the operations.
	Outcomes []Outcome
	// Unmet are the limits that were left out, since no plain caller meets them on any operation.
	Unmet []message.Message
	// HiddenPlans are those left out, as exempt callers or as private.
	HiddenPlans []string
	// Masked counts the words in routes that look like credentials.
	Masked int
	// Names are what readers call plans, limits and routes, by their names in lower case. Numbered are those not the writer's own.
	Names, Numbered map[string]string
}

// Outcome is what plain callers meet on one operation.
type Outcome struct {
	Limits []Met
	// Unknown is set if that cannot be told for some of them.
	Unknown *match.Gap
	// Withheld is set if some of them meet only private limits. WithheldPlans is empty if all plans do.
	Withheld      bool
	WithheldPlans []string
	// PrivateStatuses are those with which private limits refuse them.
	PrivateStatuses []int
}

// Met is one limit of an operation.
type Met struct {
	// Limit is a place in the public server's limits.
	Limit int
	// Plans has the names that readers know. It is empty if all plans meet it.
	Plans []string
	// Partly is set if only some values of the path's parameters meet it.
	Partly bool
}

// cutter holds the work on one policy.
type cutter struct {
	written    scenario.Server
	policy     *policy.Policy
	operations []Operation
	callers    []caller
	places     []place
	// visits has each caller at each place.
	visits []visit
	// withPrivate has the private limits too. It is nil if there are none.
	withPrivate *policy.Classifier
	// privateStatuses has the status of each private limit's refusal, by the limit's place in withPrivate.
	privateStatuses map[int]int
	testsHost       bool
	// kept has, for each public limit, its place in the whole policy.
	kept []int
	View
}

// Of takes a server as it was written, or a resolved one, and keeps that form. Its own sentences are in the translator's language.
func Of(server scenario.Server, operations []Operation, translator message.Translator) (*View, error) {
	c := &cutter{written: server, operations: operations}
	server.Limits = slices.DeleteFunc(slices.Clone(server.Limits), func(limit scenario.Limit) bool { return limit.DryRun })
	isPrivate := func(limit scenario.Limit) bool { return c.isPrivate(limit.Name) }
	if slices.ContainsFunc(server.Limits, isPrivate) {
		whole := policyOf(server)
		c.withPrivate, c.privateStatuses = whole.NewClassifier(), map[int]int{}
		for i, limit := range server.Limits {
			if isPrivate(limit) {
				c.privateStatuses[i] = dialect.New(whole.Server).RefusalStatusOf(&whole.Rules[i])
			}
		}
	}
	server.Limits = slices.DeleteFunc(slices.Clone(server.Limits), isPrivate)
	c.written, c.policy = server, policyOf(server)
	examples, _ := policy.Examples(false, c.policy)
	c.findPlaces(examples)
	c.findCallers(examples)
	c.visit()

	c.Server = server
	s := &c.Server
	s.Replicas, s.Balancing, s.Limits, s.Unknown, s.Values = 0, "", []scenario.Limit{}, nil, nil
	s.Name, s.Docs, s.Operations, s.Denied, s.Upstreams = "", nil, nil, nil, nil
	if s.Caller = (match.Caller{Key: server.Caller.Key}); !c.keepValue(s.Caller.Key.Value) {
		first := c.callers[0].request
		s.Caller.Key, _ = KeyPlace(c.policy, first.Method, first.Host, first.Path)
	}
	s.Plans = c.plans()
	s.Costs = slices.DeleteFunc(slices.Clone(s.Costs), func(cost scenario.RouteCost) bool {
		return !c.holdsSomewhere(match.Condition{Routes: []string{cost.Route}})
	})
	for i := range server.Limits {
		c.addLimit(i)
	}
	c.addDenials()
	c.findOutcomes()
	if slices.ContainsFunc(c.visits, visit.isUnknown) {
		s.Unknown = []scenario.Unknown{{When: c.exactly(visit.isUnknown), Reason: translator.Say(message.New("page.api.unknown"))}}
	}
	if isWithheld := func(v visit) bool { return c.isWithheld(&v.request, v.class) }; slices.ContainsFunc(c.visits, isWithheld) {
		s.Unknown = append(s.Unknown, scenario.Unknown{When: c.exactly(isWithheld), Reason: translator.Say(message.New("table.unpublished"))})
	}
	if elsewhere := c.whereUntrue(); elsewhere != nil {
		s.Unknown = append(s.Unknown, scenario.Unknown{When: elsewhere, Reason: translator.Say(message.New("page.api.undescribed"))})
	}
	c.publishNames(translator)
	masked, count, err := WithoutSecrets(alone(c.Server))
	if err != nil {
		return nil, err
	}
	c.Server, c.Masked = masked.Servers[0], count
	return &c.View, nil
}

// Comparable takes a document's policy and a whole one, and gives of each what holds on the document's operations.
func Comparable(document, whole scenario.Server) (fromDocument, fromWhole scenario.Server) {
	var operations []Operation
	for _, written := range document.Operations {
		operations = append(operations, ParseOperation(written))
	}
	if view, err := Of(whole, operations, message.English); err == nil {
		whole = view.Server
		takeNames(&whole, document, operations, view.Numbered)
		// An operation that was added after the last patch is covered by the document's policy, but its readers see no limit.
		var unstated []string
		for i, operation := range operations {
			if view.Outcomes[i].Limits != nil && strings.HasSuffix(document.Operations[i], Silent) {
				unstated = append(unstated, operation.Method+" ="+operation.Path)
			}
		}
		if unstated != nil {
			gap := scenario.Unknown{When: &match.Condition{Routes: unstated}, Reason: message.English.Say(message.New("openapi.unstated"))}
			document.Unknown = append(slices.Clone(document.Unknown), gap)
		}
	}
	onOperations := func(server scenario.Server) scenario.Server {
		server.Unknown = slices.DeleteFunc(slices.Clone(server.Unknown), IsUndescribed)
		return alone(server).Resolved().Servers[0]
	}
	document, whole = onOperations(document), onOperations(whole)
	// Where both withhold the limits of the same requests, they agree.
	unpublished := message.English.Say(message.New("table.unpublished"))
	if own := slices.IndexFunc(whole.Unknown, func(u scenario.Unknown) bool { return u.Reason == unpublished }); own >= 0 {
		isSame := func(u scenario.Unknown) bool { return asText(u.When) == asText(whole.Unknown[own].When) }
		if at := slices.IndexFunc(document.Unknown, isSame); at >= 0 {
			document.Unknown, whole.Unknown = slices.Delete(document.Unknown, at, at+1), slices.Delete(whole.Unknown, own, own+1)
		}
	}
	return document, whole
}

// IsUndescribed tells, among a public server's unknown requests, those that are none of its operations.
func IsUndescribed(unknown scenario.Unknown) bool {
	return unknown.When != nil && unknown.When.Not != nil && unknown.When.Routes == nil
}

func alone(server scenario.Server) scenario.Scenario {
	return scenario.Scenario{Version: scenario.Version, Servers: []scenario.Server{server}}
}

func policyOf(server scenario.Server) *policy.Policy {
	return policy.New(&alone(server).Resolved().Servers[0])
}

// addDenials says which plain callers are turned away at any rate, such as those without a key.
func (c *cutter) addDenials() {
	for _, denial := range c.written.Denied {
		gets := func(v visit) bool { return v.class.Denied == int(denial.Status) }
		isAdded := func(added scenario.Denial) bool { return added.Status == denial.Status }
		if slices.ContainsFunc(c.visits, gets) && !slices.ContainsFunc(c.Server.Denied, isAdded) {
			c.Server.Denied = append(c.Server.Denied, scenario.Denial{When: c.exactly(gets), Status: denial.Status})
		}
	}
}

// isWithheld reports whether a request of some class would seem not to be limited, since all its limits are private.
func (c *cutter) isWithheld(r *match.Request, class *policy.Class) bool {
	return c.withPrivate != nil && len(class.Limits) == 0 && class.Denied == 0 && len(c.withPrivate.Classify(r).Limits) > 0
}

func (c *cutter) privateStatusesOf(visits []visit) (statuses []int) {
	for i := 0; c.withPrivate != nil && i < len(visits); i++ {
		for _, met := range c.withPrivate.Classify(&visits[i].request).Limits {
			if status := c.privateStatuses[met.Rule]; status != 0 && !slices.Contains(statuses, status) {
				statuses = append(statuses, status)
			}
		}
	}
	return statuses
}

func (c *cutter) findOutcomes() {
	c.Outcomes = make([]Outcome, len(c.operations))
	byOperation := make([][]visit, len(c.operations))
	for _, v := range c.visits {
		byOperation[v.operation] = append(byOperation[v.operation], v)
		if v.isUnknown() {
			c.Outcomes[v.operation].Unknown = v.class.Unknown
		}
	}
	for operation, visits := range byOperation {
		if callers := callersOf(visits, func(v visit) bool { return c.isWithheld(&v.request, v.class) }); callers != nil {
			c.Outcomes[operation].Withheld, c.Outcomes[operation].WithheldPlans = true, c.plansOf(callers)
		}
		c.Outcomes[operation].PrivateStatuses = c.privateStatusesOf(visits)
		for limit, rule := range c.kept {
			meeting := callersOf(visits, func(v visit) bool { return v.meets(rule) })
			if meeting == nil {
				continue
			}
			partly := slices.ContainsFunc(visits, func(v visit) bool { return slices.Contains(meeting, v.caller) && !v.meets(rule) })
			c.Outcomes[operation].Limits = append(c.Outcomes[operation].Limits, Met{limit, c.plansOf(meeting), partly})
		}
	}
}
