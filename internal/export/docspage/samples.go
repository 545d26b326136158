package docspage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"ratescope/internal/mock"
	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
	"ratescope/internal/response"
	"ratescope/internal/sim/showcase"
)

// SampleDelay is how long after a scenario's start its samples are taken. It is on no round boundary, so that waits look real.
const SampleDelay = 48 * time.Second

// refusal is a response, with the limits that refuse like that.
type refusal struct {
	response.Response
	cause policy.Cause
	rules []*policy.Rule
}

// mockHeaders come from the mock's host, and not from the API that it imitates.
var mockHeaders = []string{"Access-Control-Expose-Headers", "Access-Control-Allow-Origin", "Cache-Control", "X-Content-Type-Options"}

// sample has each limit refuse a request, and collects the headers of every answer.
func (p *Page) sample() error {
	steady := *p.server
	steady.Replicas, steady.ErrorShare, steady.NotModifiedShare = 0, 0, 0
	s := p.scenario
	s.Servers, s.Clients = []scenario.Server{steady}, nil
	api, err := mock.New(s, "", mock.Local)
	if err != nil {
		return err
	}
	var successes, refusals []response.Header
	for i, request := range showcase.RequestsTo(p.policy) {
		rule := &p.policy.Rules[i]
		first, refused, found := api.Sample(i, *cmp.Or(request, &match.Request{Method: "GET", Path: "/"}), s.Start.Add(SampleDelay).UnixNano())
		if !found {
			p.note("docs.no_sample", "limit", rule.Title())
			continue
		}
		successes, refusals = append(successes, first.Headers...), append(refusals, refused.Headers...)
		headers := slices.DeleteFunc(refused.Headers, func(header response.Header) bool { return slices.Contains(mockHeaders, header[0]) })
		p.addRefusal(response.Response{Status: refused.Status, Headers: headers, Body: refused.Body}, rule)
	}
	p.describeHeaders(successes, refusals)
	return nil
}

func (p *Page) addRefusal(answer response.Response, rule *policy.Rule) {
	at := slices.IndexFunc(p.refusals, func(known refusal) bool { return known.cause == rule.Cause && shape(known.Response) == shape(answer) })
	if at < 0 {
		at, p.refusals = len(p.refusals), append(p.refusals, refusal{Response: answer, cause: rule.Cause})
	}
	p.refusals[at].rules = append(p.refusals[at].rules, rule)
}

// shape is the same for responses that a client handles alike.
func shape(answer response.Response) string {
	_, statesWait := answer.Header("Retry-After")
	words := strings.FieldsFunc(answer.Body, func(r rune) bool { return !unicode.IsLetter(r) })
	return strconv.Itoa(answer.Status) + strconv.FormatBool(statesWait) + strings.Join(words, " ")
}

func (r *refusal) statesWait() bool {
	_, stated := r.Header("Retry-After")
	return stated
}

// resetHeader names the header that says when a refusal ends, if one does.
func (p *Page) resetHeader(r *refusal) string {
	at := slices.IndexFunc(p.headers, func(h header) bool { return h.meaning == "reset" })
	if at < 0 || !p.dialect.Describes(r.cause) {
		return ""
	}
	return p.headers[at].name
}

func (p *Page) causeTitle(r *refusal) string {
	title := p.say("cause." + r.cause.String())
	if slices.ContainsFunc(p.refusals, func(other refusal) bool { return other.cause == r.cause && other.rules[0] != r.rules[0] }) {
		title += " (" + p.label(r.rules[0]) + ")"
	}
	return title
}

// remedy says how to tell a refusal from the others, and what to do about it.
func (p *Page) remedy(r *refusal) string {
	s, reset := sentences{page: p}, p.resetHeader(r)
	s.addIf(len(p.refusals) > 1, "refused_by", "limits", p.labels(r.rules))
	s.addIf(p.habits.signs[r.cause] != "", p.habits.signs[r.cause])
	s.addIf(r.cause == policy.Concurrency, "remedy.concurrency")
	s.addIf(r.cause == policy.IPSlots, "remedy.slots")
	switch {
	case p.fixedWait(r.rules) > 0:
		s.add("remedy.fixed")
	case r.statesWait():
		s.add("remedy.retry_after")
	case reset != "":
		s.add("remedy.reset", "header", p.code(reset))
	case r.cause == policy.IPSlots:
	case r.cause == policy.Concurrency || r.rules[0].IsRate():
		s.add("remedy.backoff")
	default:
		s.add("remedy.renewal")
	}
	s.addIf(r.cause == policy.Network, "remedy.network")
	return s.paragraph()
}
