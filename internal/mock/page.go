package mock

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/response"
)

// Page limits a web page's requests from inside its browser. What it admits goes on to the page's own servers.
type Page struct {
	api   *API
	state State
}

// NewPage demands no key, since a page may sign in with cookies, which a script cannot see.
func NewPage(s scenario.Scenario, server string) (*Page, error) {
	s.Servers = slices.Clone(s.Servers)
	for i := range s.Servers {
		s.Servers[i].RequireKey = false
	}
	api, err := New(s, server, Local)
	if err != nil {
		return nil, err
	}
	return &Page{api: api, state: State{Shape: api.shape}}, nil
}

// Describe has a sentence for each limit. It names routes and plans, as a page that is on none of them is never refused.
func (p *Page) Describe() []message.Message {
	limits := []message.Message{}
	for _, rule := range p.api.Policy.Rules {
		title := rule.Title()
		if len(rule.Routes) > 0 {
			title = message.New("limit_page.only_under", "limit", title, "routes", strings.Join(rule.Routes, ", "))
		}
		if len(rule.Plans) > 0 {
			title = message.New("limit_page.only_plans", "limit", title, "plans", strings.Join(rule.Plans, ", "))
		}
		if rule.When != nil {
			title = message.New("limit_page.only_when", "limit", title)
		}
		limits = append(limits, title)
	}
	return limits
}

// Handle is API.Handle without the mock's own routes: every path is the page's.
func (p *Page) Handle(r Request, wall int64) Reply {
	r.Forwards = true
	p.state.Clock.tick(wall)
	return p.dress(p.api.enforce(&p.state, &r, wall), &r)
}

// Finish ends a reply's flight. The real response is not read, so none of an estimate is returned.
func (p *Page) Finish(flight int64, aborted bool) {
	p.api.CorrectUsage(&p.state, flight, "")
	p.api.Finish(&p.state, flight, aborted)
}

// dress leaves out CORS headers, which mean nothing on a response that never crosses an origin.
func (p *Page) dress(reply Reply, r *Request) Reply {
	reply = reply.dressed(r, p.state.Clock)
	reply.Headers = slices.DeleteFunc(reply.Headers, func(h response.Header) bool { return strings.HasPrefix(h[0], "Access-Control-") })
	if r.Method == "HEAD" {
		reply.Body = ""
	}
	return reply
}

// Refusal is a cause for which a single request can be refused on demand.
type Refusal string

// The refusals that Refuse knows.
const (
	RefuseRate        Refusal = "rate"
	RefuseBare        Refusal = "bare"
	RefuseQuota       Refusal = "quota"
	RefuseConcurrency Refusal = "concurrency"
	RefuseBilling     Refusal = "billing"
	RefuseOverload    Refusal = "overload"
)

type forcedRefusal struct {
	status     int
	code, text string
	// wait is what Retry-After says, if anything. With untilNext it ends at the next multiple of that on the clock.
	wait      time.Duration
	untilNext bool
}

var forcedRefusals = map[Refusal]forcedRefusal{
	RefuseRate:        {429, "rate_limit_exceeded", "Rate limit exceeded", 5 * time.Second, false},
	RefuseBare:        {429, "too_many_requests", "Too many requests", 0, false},
	RefuseQuota:       {429, "daily_quota_exceeded", "Daily quota exceeded", 24 * time.Hour, true},
	RefuseConcurrency: {429, "too_many_concurrent_requests", "Too many concurrent requests", time.Second, false},
	RefuseBilling:     {402, "insufficient_credit", "Your credit balance is too low", 0, false},
	RefuseOverload:    {503, "overloaded", "The server is overloaded", 5 * time.Second, false},
}

// Refuse turns a request down whatever is left, and spends nothing.
func (p *Page) Refuse(r Request, cause Refusal, wall int64) (Reply, error) {
	forced, known := forcedRefusals[cause]
	if !known {
		return Reply{}, message.New("limit_page.unknown_cause", "cause", string(cause))
	}
	now := time.Duration(p.state.Clock.tick(wall))
	reply := Reply{Status: forced.status, Body: compact(object{"error": object{"code": forced.code, "message": forced.text}})}
	if own := p.api.vendor.noCredit; cause == RefuseBilling && own.Status != 0 {
		reply = own
	}
	if forced.untilNext {
		forced.wait -= (now % forced.wait).Truncate(time.Second)
	}
	if forced.wait > 0 {
		reply.add("Retry-After", strconv.Itoa(int(forced.wait/time.Second)))
	}
	reply.Refused = true
	return p.dress(reply, &r), nil
}
