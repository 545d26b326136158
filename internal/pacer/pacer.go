// Package pacer decides when each of a program's requests may go, so that an API's limits do not refuse it.
//
// It needs no settings: it learns each budget from the responses, and finds a rate by itself where they describe none.
// A host does the sending and the sleeping. It calls Add for a new request, Due to learn what to send and when to ask
// again, and Answer with each response. pacedFetch, `ratescope pace` and the simulator's strategy are such hosts.
//
// Requests with the same origin, key and model form a lane. A lane has the budgets that its responses describe, the
// limits that were stated, and a probe for those that are hidden. A request goes when all three allow it.
package pacer

import (
	"cmp"
	"math"
	"slices"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/prompt"
	"ratescope/internal/model/scenario"
	"ratescope/internal/response"
)

// The bounds that apply unless Settings has others.
const (
	DefaultMaxWait  = 2 * time.Minute
	DefaultMaxQueue = 100_000
)

// Past maxLanes, lanes that are idle are forgotten.
const maxLanes = 10_000

// Settings may all be left out.
type Settings struct {
	// Limits apply to each lane from its first request.
	Limits []scenario.Rate
	// MaxWait is the longest that a lane may stand still. Past it, its requests go back to their callers as refusals.
	MaxWait  time.Duration
	MaxQueue int
}

// ParseLimits reads rates such as "500/min", in the units that the pacer can tell from a request.
func ParseLimits(texts []string) (rates []scenario.Rate, err error) {
	for _, text := range texts {
		rate, err := scenario.ParseRate(text)
		if err != nil {
			return nil, err
		}
		units := []string{"", "tokens", "input_tokens", "output_tokens"}
		known := slices.IndexFunc(units, func(unit string) bool { return scenario.SameUnit(unit, rate.Unit) })
		if known < 0 {
			return nil, message.New("pace.unknown_unit", "unit", rate.Unit)
		}
		rate.Unit = units[known]
		rates = append(rates, rate)
	}
	return rates, nil
}

// Pacer is not safe for concurrent use. Its callers' times are nanoseconds since the Unix epoch, and its own are seconds since its start.
type Pacer struct {
	settings Settings
	start    int64
	lanes    map[laneKey]*lane
	// busy are the lanes in which requests wait.
	busy    []*lane
	waiting int
	numbers int64
	due     []*Ticket
	Tally   Tally
}

// Tally counts what has happened since the start.
type Tally struct {
	// Sent counts retries too. Returned counts the refusals that went back to their callers.
	Sent     int64 `json:"sent"`
	Refused  int64 `json:"refused"`
	Returned int64 `json:"returned"`
}

// Ticket is one request's place in the pacer.
type Ticket struct {
	// Owner is for the host's own use.
	Owner any
	// Refusal is set if Due gives a ticket that must not be sent. It is the answer for its caller.
	Refusal *response.Response

	lane        *lane
	section     *section
	path, route string
	size        prompt.Size
	number      int64
	tries       int
	// passed counts the requests that went before it while it was first.
	passed      int
	once, waits bool
	// flying is nil unless a request is on its way.
	flying *try
}

// try is one sending of a ticket.
type try struct {
	number int64
	size   prompt.Size
	sentAt float64
	// took is the time until its answer, or 0 while it has none.
	took    float64
	budgets []*budget
	// A try is young until it has ended, or has gone unanswered for so long that it was not refused.
	young, ended bool
}

// New starts a pacer that knows nothing yet.
func New(now int64, settings Settings) *Pacer {
	settings.MaxWait, settings.MaxQueue = cmp.Or(settings.MaxWait, DefaultMaxWait), cmp.Or(settings.MaxQueue, DefaultMaxQueue)
	return &Pacer{settings: settings, start: now, lanes: map[laneKey]*lane{}}
}

func (p *Pacer) seconds(now int64) float64 { return float64(now-p.start) / 1e9 }

// Add puts a request in its queue. Due gives the ticket back when its time has come.
func (p *Pacer) Add(r Request, owner any) *Ticket {
	p.numbers++
	t := &Ticket{Owner: owner, path: r.Path, size: r.Size, once: r.Once, number: p.numbers}
	if p.waiting >= p.settings.MaxQueue {
		p.turnAway(t, Refusal(message.New("pace.queue_full", "most", p.settings.MaxQueue), 0))
		return t
	}
	t.lane = p.laneFor(r)
	var name string
	name, t.route = routeOf(r.Path)
	t.section = t.lane.section(name)
	p.enqueue(t, false)
	return t
}

func (p *Pacer) laneFor(r Request) *lane {
	key := laneKey{r.Origin, r.Model, r.Key}
	if p.lanes[key] == nil {
		if len(p.lanes) >= maxLanes {
			p.forgetIdleLanes()
		}
		p.lanes[key] = newLane(key, p.numbers, p.settings.Limits)
	}
	return p.lanes[key]
}

// forgetIdleLanes drops the half of the idle lanes that have gone unused the longest.
func (p *Pacer) forgetIdleLanes() {
	var used []float64
	for _, l := range p.lanes {
		used = append(used, l.probe.lastSent)
	}
	slices.Sort(used)
	for key, l := range p.lanes {
		if l.waiting+l.flying == 0 && l.probe.lastSent <= used[len(used)/2] {
			delete(p.lanes, key)
		}
	}
}

func (p *Pacer) enqueue(t *Ticket, first bool) {
	l := t.lane
	if !l.listed {
		p.busy, l.listed = append(p.busy, l), true
	}
	t.section.push(t, first)
	t.waits, l.wakeAt = true, 0
	l.waiting++
	p.waiting++
}

func (p *Pacer) dequeue(t *Ticket) {
	t.waits = false
	t.lane.waiting--
	p.waiting--
}

func (p *Pacer) turnAway(t *Ticket, answer *response.Response) {
	t.Refusal = answer
	p.Tally.Returned++
	p.due = append(p.due, t)
}

// Due gives the tickets to send now or to refuse, and when to call it again. That is 0 if only an answer can change anything.
// Call it after each Add, Answer and Cancel too.
func (p *Pacer) Due(now int64) (tickets []*Ticket, wakeAt int64) {
	at, wake := p.seconds(now), math.Inf(1)
	p.busy = slices.DeleteFunc(p.busy, func(l *lane) bool {
		if l.wakeAt <= at {
			p.release(l, at)
		}
		if l.listed = l.waiting > 0; l.listed {
			wake = min(wake, l.wakeAt)
		}
		return !l.listed
	})
	tickets, p.due = p.due, nil
	if math.IsInf(wake, 1) {
		return tickets, 0
	}
	return tickets, max(p.start+int64(math.Ceil(wake*1e9)), now) + 1
}

// release sends what a lane allows, and refuses what would wait too long.
func (p *Pacer) release(l *lane, now float64) {
	longest := p.settings.MaxWait.Seconds()
	for {
		t, hold := l.next(now, longest)
		switch {
		case t == nil:
			return
		case hold.until > now:
			p.turnAway(t, Refusal(message.New("pace.too_long", "reason", hold.reason(l), "wait", math.Ceil(hold.until-now)), hold.until-now))
		default:
			p.numbers++
			p.Tally.Sent++
			l.send(t, &try{number: p.numbers, size: t.size, sentAt: now, young: true})
			p.due = append(p.due, t)
		}
		p.dequeue(t)
	}
}

// Cancel ends a ticket that will get no answer: its caller has left, or its request failed on the way.
// A request that was sent stays counted, since it may have been served.
func (p *Pacer) Cancel(t *Ticket) {
	switch {
	case t.waits:
		p.dequeue(t)
		t.lane.wakeAt = 0
	case t.flying != nil:
		t.lane.land(t)
	}
}
