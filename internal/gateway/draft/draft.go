// Package draft turns what a gateway does, step by step, into a policy.
//
// A reader says where requests are counted (a Feed) and where a count is compared (a Check), in the order in which the
// gateway does so. Finish works out the limits, their stages and the plans.
package draft

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
)

// Draft is a deployment while it is read.
type Draft struct {
	config.Deployment
	logic.Writer
	Counters []*Counter
	unknown  []*doubt
	denied   []denial
	doubtAt  map[trapKey]*doubt
	trapped  map[trapKey]bool
	steps    int
}

// Counter is one set of counts, such as a stick table's request rate.
type Counter struct {
	// Limit says how it counts. Its checks give the numbers.
	Limit  scenario.Limit
	Feeds  []*Feed
	Checks []*Check
}

// Step is a point on a request's way through the gateway.
type Step struct {
	config.Place
	When *logic.Cond
	// Order is from Next. No request meets two steps whose branches differ, unless one of those is empty.
	Order  int
	Branch string
	stage  int
}

// Feed counts requests.
type Feed struct {
	Step
	// By names the request's counter. It is empty where all share one.
	By []string
}

// Check refuses those of a feed's requests that are past a limit. It may come before the feed.
type Check struct {
	Step
	Feed    *Feed
	Most    int64
	Refusal scenario.Refusal
	// Lockout is set where a refused caller is shut out for a time.
	Lockout scenario.Duration
	// rank orders the checks of a stage whose refusals differ.
	rank int
}

// Next is the Order of a step that comes after all earlier ones.
func (d *Draft) Next() int {
	d.steps++
	return d.steps
}

type doubt struct {
	note config.Note
	when []*logic.Cond
}

type denial struct {
	when   *logic.Cond
	status int64
}

type trapKey struct {
	config.Place
	text string
}

// Say makes a note.
func Say(place config.Place, code string, pairs ...any) config.Note {
	return config.Note{Place: place, Says: message.New(code, pairs...)}
}

// CannotTell marks requests whose limits are not known.
func (d *Draft) CannotTell(when *logic.Cond, why config.Note) {
	if !logic.Possible(when) {
		return
	}
	if d.doubtAt == nil {
		d.doubtAt = map[trapKey]*doubt{}
	}
	key := trapKey{why.Place, why.Says.Code}
	if d.doubtAt[key] == nil {
		d.doubtAt[key] = &doubt{note: why}
		d.unknown = append(d.unknown, d.doubtAt[key])
	}
	d.doubtAt[key].when = append(d.doubtAt[key].when, when)
}

// Deny marks requests that the gateway turns away whatever their rate. The first that holds gives the status.
func (d *Draft) Deny(when *logic.Cond, status int64) {
	if last := len(d.denied) - 1; last >= 0 && d.denied[last].status == status {
		d.denied[last].when = logic.Or(d.denied[last].when, when)
	} else if logic.Possible(when) {
		d.denied = append(d.denied, denial{when, status})
	}
}

// DenySurely is Deny for a rule that bears on no limit. It leaves out the requests that cannot be told, and those that a
// possible password tells, and says so.
func (d *Draft) DenySurely(when *logic.Cond, status int64) {
	sure := when.Surely(func(test *logic.Cond) bool {
		_, name := logic.PartOf(test.Ref)
		return test.Test.Present != nil || !MayBeSecret(name)
	})
	if !sure.Same(when) {
		d.Explanation.AddOnce(config.Place{}, "gateway.denials_left_out")
	}
	d.Deny(sure, status)
}

// Trap raises a mistake once for each line. Its fix is the sentence whose code adds "_fix", with the same parameters.
func (d *Draft) Trap(severity config.Severity, place config.Place, code string, edits []config.Edit, pairs ...any) {
	if d.trapped == nil {
		d.trapped = map[trapKey]bool{}
	}
	if key := (trapKey{place, code}); !d.trapped[key] {
		d.trapped[key] = true
		d.Traps = append(d.Traps, config.Trap{Note: Say(place, code, pairs...), Severity: severity, Fix: message.New(code+"_fix", pairs...), Edits: edits})
	}
}

// Replace is a fix that changes one word.
func Replace(place config.Place, old, by string) []config.Edit {
	return []config.Edit{{Place: place, Old: old, New: by}}
}

// Site adds a part of the deployment that can be looked at alone.
func (d *Draft) Site(name, host string, when *logic.Cond) {
	d.Sites = append(d.Sites, config.SiteOf{Name: name, Host: host, When: d.Write(when)})
}

// Finish writes the policy.
func (d *Draft) Finish() (*config.Deployment, error) {
	server := &d.Server
	if server.Caller.Proxies == nil {
		d.Aliases = map[string]string{"peer": "address"}
	}
	d.Counters = slices.DeleteFunc(d.Counters, func(c *Counter) bool { return c.Checks == nil })
	d.orderSteps()
	var budgets []*budget
	for _, counter := range d.Counters {
		budgets = append(budgets, counter.budgets()...)
	}
	limits := limitsOf(d.mergeAlike(budgets))
	if len(limits) > scenario.MaxLimits {
		return nil, limits[scenario.MaxLimits].place.Fault("draft.too_many_limits", "most", scenario.MaxLimits)
	}
	d.findKey(limits)
	d.findPlans(limits)
	server.Dialect, server.Limits = cmp.Or(server.Dialect, "custom"), []scenario.Limit{}
	for _, l := range limits {
		server.Limits, d.Places = append(server.Limits, d.written(l)), append(d.Places, l.place)
	}
	if server.Dialect == "custom" {
		shareRefusal(server)
	}
	shortenStages(server, limits)
	for _, doubt := range d.unknown {
		server.Unknown = append(server.Unknown, scenario.Unknown{When: d.Write(logic.Or(doubt.when...)), Reason: d.Doubt(doubt.note)})
	}
	for _, denial := range d.denied {
		if logic.Possible(denial.when) {
			server.Denied = append(server.Denied, scenario.Denial{When: d.Write(denial.when), Status: denial.status})
		}
	}
	server.Values, d.Unknown = d.Values, d.Doubts
	return &d.Deployment, nil
}

// written uses a scope where it names the same counter as the limit's values do.
func (d *Draft) written(l *limit) scenario.Limit {
	written, when := l.Limit, l.when
	written.By = nil
	for _, ref := range l.By {
		written.By = append(written.By, d.Use(ref))
	}
	key := d.Server.Caller.Key.Reference()
	uncut, _, _ := strings.Cut(strings.Join(l.By, " "), "|cut:")
	switch only := strings.Join(written.By, " "); {
	case !l.budget.keyedAlike():
		written.WhenMissing = "share"
		if written.By == nil {
			written.By = []string{d.Use(d.Define("everyone", match.Value{Text: "everyone"}))}
		}
	case only == "":
		written.Scope = "global"
	case only == "address":
		written.Scope, written.By = "ip", nil
	case only == "address|network:24,48":
		written.Scope, written.By = "network", nil
	case only == key && len(l.budget.limits) == 1 && !logic.Possible(logic.Without(l.whole, logic.Present(key))):
		written.Scope, written.By = "key", nil
	case len(l.By) == 1 && !logic.Possible(logic.Without(when, logic.Present(uncut))):
		written.WhenMissing, when = "skip", when.Given(logic.Present(uncut))
	default:
		written.WhenMissing = "share"
	}
	written.When = d.Write(when)
	return written
}

// shareRefusal lets the server give the first limit's refusal, and only those that differ give their own.
func shareRefusal(server *scenario.Server) {
	first := slices.IndexFunc(server.Limits, func(l scenario.Limit) bool { return l.Refusal.Status != 0 })
	if first < 0 {
		return
	}
	usual := server.Limits[first].Refusal
	server.Custom.RefusalStatus, server.Custom.RetryAfter = usual.Status, usual.RetryAfter == "exact"
	sameWait := !slices.ContainsFunc(server.Limits, func(l scenario.Limit) bool {
		return l.Refusal.Status != 0 && l.Refusal.RetryAfterFixed != usual.RetryAfterFixed
	})
	if sameWait {
		server.Custom.RetryAfterFixed = usual.RetryAfterFixed
	}
	for i := range server.Limits {
		own := &server.Limits[i].Refusal
		switch {
		case own.Status == 0:
		case own.RetryAfter == usual.RetryAfter:
			own.RetryAfter = ""
		default:
			own.RetryAfter = cmp.Or(own.RetryAfter, "none")
		}
		if own.Status == usual.Status {
			own.Status = 0
		}
		if sameWait {
			own.RetryAfterFixed = 0
		}
	}
}
