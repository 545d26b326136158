package tune

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/response/redact"
	"ratescope/internal/sorting"
	"ratescope/internal/traffic/source/accesslog"
)

// Trial is what one server's limits do to the log's requests, at their arrival times and with no retries.
type Trial struct {
	Name   string           `json:"name,omitempty"`
	Limits []scenario.Limit `json:"limits"`
	Title  message.Message  `json:"title"`
	// Terms is a candidate's title, shorter.
	Terms *message.Message `json:"terms,omitempty"`
	// Why is a candidate's claim to be one.
	Why *message.Message `json:"why,omitempty"`
	// Summary says the figures in sentences.
	Summary []message.Message `json:"summary"`
	// Warnings are those of the policy's file.
	Warnings []message.Message `json:"warnings,omitempty"`

	Refused int `json:"refused"`
	// RefusedSpread is the count with each whole second's requests spread over it, where that differs.
	RefusedSpread *int    `json:"refused_spread,omitempty"`
	Delayed       int     `json:"delayed"`
	LongestDelayS float64 `json:"longest_delay_s,omitempty"`
	// CallersHit counts those with a request refused, and OthersHit those of them that are not abusers.
	CallersHit int   `json:"callers_hit"`
	OthersHit  int   `json:"others_hit"`
	Abusers    Count `json:"abusers"`
	Others     Count `json:"others"`
	// Peak is that of the admitted requests. It is left out where some are delayed.
	Peak *Peak `json:"peak,omitempty"`
	// Ceiling is given for one plain bucket or window.
	Ceiling *Ceiling `json:"ceiling,omitempty"`
	// Hit has the callers with a request refused or delayed, worst first.
	Hit []Hit `json:"hit"`
	// HitPoints are their places in the Picture, if one was asked for.
	HitPoints []int `json:"hit_points,omitempty"`
	// missed are the abusers that get no refusal.
	missed []string
}

// Hit is one caller under a limit.
type Hit struct {
	Caller string `json:"caller"`
	Abuser bool   `json:"abuser"`
	Count
	Delayed int `json:"delayed,omitempty"`
	// Share is of the caller's own requests.
	Share float64 `json:"share"`
	// The rest describes the requests that were refused or, if none was, all of them. Routes has the commonest three.
	Routes []Route   `json:"routes"`
	Agent  string    `json:"agent,omitempty"`
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
}

// Route is a method and a path, with no query and no id.
type Route struct {
	Route    string `json:"route"`
	Requests int    `json:"requests"`
}

func (l *Log) trial(server scenario.Server, standings []standing, top int) Trial {
	replay := l.newReplay(server)
	played := replay.play(false)
	t := Trial{Name: server.Name, Limits: append([]scenario.Limit{}, server.Limits...), Title: l.title(server.Limits), Hit: []Hit{}}
	var hit []*caller
	for i, tally := range played.callers {
		c := &l.callers[i]
		t.count(tally, len(c.requests), standings[i] == abuser)
		if tally.refused+tally.delayed > 0 {
			hit = append(hit, c)
		}
		if standings[i] == abuser && tally.refused == 0 {
			t.missed = append(t.missed, l.name(c))
		}
	}
	sorting.Stable(hit, func(a, b *caller) int {
		first, second := played.callers[a.index], played.callers[b.index]
		return cmp.Or(second.refused-first.refused, second.delayed-first.delayed)
	})
	t.Hit = make([]Hit, min(len(hit), max(top, 0)))
	for i := range t.Hit {
		t.Hit[i] = l.hit(hit[i], played)
		t.Hit[i].Abuser = standings[hit[i].index] == abuser
	}
	for point, index := range l.drawn {
		if tally := played.callers[index]; tally.refused+tally.delayed > 0 {
			t.HitPoints = append(t.HitPoints, point)
		}
	}
	if t.Delayed == 0 {
		peak := l.admittedPeak(played)
		t.Peak = &peak
	}
	if replay.plain != nil {
		t.Ceiling = l.ceiling(*replay.plain)
	}
	if l.wholeSeconds > 0 && !replay.ignoresFractions() {
		if spread := replay.play(true).refusals(); spread != t.Refused {
			t.RefusedSpread = &spread
		}
	}
	t.Summary = append(t.sentences(len(l.callers)), l.caveats(&replay.server)...)
	return t
}

func (t *Trial) count(tally tally, requests int, isAbuser bool) {
	group := &t.Others
	if isAbuser {
		group = &t.Abusers
	}
	group.Requests += requests
	group.Refused += tally.refused
	t.Refused += tally.refused
	t.Delayed += tally.delayed
	t.LongestDelayS = max(t.LongestDelayS, time.Duration(tally.longestDelay).Seconds())
	if tally.refused > 0 {
		t.CallersHit++
		if !isAbuser {
			t.OthersHit++
		}
	}
}

func (t *Trial) sentences(callers int) []message.Message {
	all := Count{Requests: t.Abusers.Requests + t.Others.Requests, Refused: t.Refused}
	sentences := []message.Message{message.New("tune.tried", "count", all.phrase(), "hit", t.CallersHit, "callers", callers)}
	if t.Refused == 0 {
		sentences[0] = message.New("tune.tried.none", "count", all.phrase())
	}
	if t.Abusers.Requests > 0 && t.Refused > 0 {
		stopped := percent(t.Abusers.Refused, t.Abusers.Requests)
		sentences = append(sentences, message.New("tune.tried.split", "abusers", stopped, "others", t.Others.phrase()))
	}
	if len(t.missed) > 0 {
		sentences = append(sentences, t.missedSentence())
	}
	if t.Delayed > 0 {
		sentences = append(sentences, message.New("tune.tried.delayed", "delayed", t.Delayed, "longest", t.LongestDelayS))
	}
	if t.RefusedSpread != nil {
		sentences = append(sentences, message.New("tune.tried.spread", "refused", *t.RefusedSpread))
	}
	return sentences
}

// missedSentence names the abusers that a share of all their requests would hide.
func (t *Trial) missedSentence() message.Message {
	const mostNamed = 5
	callers := strings.Join(t.missed[:min(len(t.missed), mostNamed)], ", ")
	if len(t.missed) > mostNamed {
		callers += ", …"
	}
	return message.New("tune.tried.missed", "count", len(t.missed), "callers", callers)
}

// title names the algorithm too, since "100 per 1 min" could be any of several.
func (l *Log) title(limits []scenario.Limit) message.Message {
	server := resolved(scenario.Server{Limits: limits})
	title := message.New("algorithm.none")
	for i := range server.Limits {
		limit := &server.Limits[i]
		if l.selection.isCaller(limit.Scope) {
			limit.Scope = l.selection.scope()
		}
		one := message.New("tune.limit", "terms", limit.Title(), "algorithm", message.New("algorithm."+string(limit.Algorithm)))
		if i > 0 {
			one = message.New("tune.limits", "first", title, "second", one)
		}
		title = one
	}
	return title
}

func (l *Log) hit(c *caller, played *outcome) Hit {
	tally, refused := played.callers[c.index], played.refusedOf(c)
	h := Hit{Caller: l.name(c), Count: Count{len(c.requests), tally.refused}, Delayed: tally.delayed}
	h.Share = share(h.Refused, h.Requests)
	var routes, agents runCounter
	var first, last int64
	for i := range c.requests {
		if r := &c.requests[i]; refused[i] || tally.refused == 0 {
			routes.add(r.route)
			agents.add(uint32(r.agent))
			first, last = cmp.Or(first, r.at), r.at
		}
	}
	h.First, h.Last = instant(first), instant(last)
	agent := agents.commonest(func(number uint32) string { return l.agents[number] })[0].Route
	if !isAgentField(l.selection.field()) {
		h.Agent = accesslog.Shown([]byte(agent), "")
	}
	routes.flush()
	names := l.spellings(maps.Keys(routes.counts))
	h.Routes = routes.commonest(func(number uint32) string { return names[number] })
	h.Routes = h.Routes[:min(len(h.Routes), 3)]
	for i := range h.Routes {
		h.Routes[i].Route = l.shownRoute(c, h.Routes[i].Route)
	}
	return h
}

func isAgentField(field string) bool { return strings.Contains(strings.ToLower(field), "agent") }

func (l *Log) shownRoute(c *caller, route string) string {
	if key, keyed := strings.CutPrefix(c.identity, "\x00"); keyed && len(key) > 3 {
		route = strings.ReplaceAll(route, key, l.name(c))
	}
	method, path, _ := strings.Cut(route, " ")
	return cmp.Or(strings.TrimSpace(accesslog.Shown([]byte(method+" "+redact.Path(path)), "")), "-")
}

// withoutIDs also folds the short numbers that a Shard keeps, in case they are versions, and mail addresses.
func withoutIDs(route string) string {
	segments := strings.Split(route, "/")
	for i, segment := range segments {
		isNumber := segment != "" && strings.Trim(segment, "0123456789") == ""
		if isNumber && i > 1 && segments[i-1] != "api" || strings.Index(segment, "@") > 0 || strings.Contains(segment, "%40") {
			segments[i] = ":id"
		}
	}
	return strings.Join(segments, "/")
}

// runCounter counts numbers, and spares its map the runs of one number that most callers send.
type runCounter struct {
	counts map[uint32]int
	last   uint32
	run    int
}

func (c *runCounter) add(number uint32) {
	if number != c.last {
		c.flush()
		c.last = number
	}
	c.run++
}

func (c *runCounter) flush() {
	if c.counts == nil {
		c.counts = map[uint32]int{}
	}
	if c.run > 0 {
		c.counts[c.last] += c.run
	}
	c.run = 0
}

func (c *runCounter) commonest(text func(uint32) string) []Route {
	c.flush()
	byText := map[string]int{}
	for number, count := range c.counts {
		byText[text(number)] += count
	}
	var counted []Route
	for text, count := range byText {
		counted = append(counted, Route{text, count})
	}
	sorting.Sort(counted, func(a, b Route) int { return cmp.Or(b.Requests-a.Requests, strings.Compare(a.Route, b.Route)) })
	return counted
}
