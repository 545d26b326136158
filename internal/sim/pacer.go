//go:build !small

package sim

import (
	"time"

	"ratescope/internal/model/policy"
	"ratescope/internal/model/prompt"
	"ratescope/internal/model/scenario"
	"ratescope/internal/pacer"
	"ratescope/internal/response"
	"ratescope/internal/sim/arrival"
)

// queueDepth is how many jobs a member hands to its pacer ahead of time. The rest of a backlog stays in its source.
const queueDepth = 64

// pacing runs the pacer that ships, for a member whose strategy it is. The pacer reads each response as text, as it would a real one.
type pacing struct {
	*pacer.Pacer
	// tickets and responses go by a job's slot.
	tickets   map[int32]*pacer.Ticket
	responses map[int32]response.Response
	// wakeAt is when the pacer wants to be asked again, or 0.
	wakeAt int64
}

func newPacing(start int64, strategy *scenario.Strategy) *pacing {
	settings := pacer.Settings{MaxWait: time.Duration(strategy.MaxWait)}
	return &pacing{Pacer: pacer.New(start, settings), tickets: map[int32]*pacer.Ticket{}, responses: map[int32]response.Response{}}
}

func (m *member) takesJobs() bool { return m.underWay < m.MaxJobs && m.pacing.Waiting() < queueDepth }

// nextPacing is when the member has anything to do.
func (m *member) nextPacing() (at int64) {
	at = arrival.End
	if m.takesJobs() {
		at = m.nextArrival
	}
	if m.pacing.wakeAt != 0 {
		at = min(at, m.pacing.wakeAt)
	}
	return at
}

// pace hands the pacer the jobs that have arrived, and sends those that it lets go.
func (r *Run) pace(m *member) {
	p := m.pacing
	for m.nextArrival <= r.now && m.takesJobs() {
		slot := r.startJob(m)
		m.describe(&r.jobs[slot])
		p.tickets[slot] = p.Add(pacer.Request{Size: promptOf(r.Policy, &m.request)}, slot)
	}
	var due []*pacer.Ticket
	due, p.wakeAt = p.Due(r.now)
	for _, ticket := range due {
		if slot := ticket.Owner.(int32); ticket.Refusal == nil {
			r.send(m, slot)
		} else {
			if m.Lost++; r.jobs[slot].Tries == 0 {
				m.Unsent++
			}
			delete(p.tickets, slot)
			r.lastDone = max(r.lastDone, r.now)
			r.endJob(m, slot)
		}
	}
}

// promptOf is what a request's body would say of its size. How long its reply will be, it cannot say.
func promptOf(p *policy.Policy, request *policy.Request) (size prompt.Size) {
	for place, given := range request.Sizes {
		unit := p.Units[place]
		if scenario.SameUnit(unit, "tokens") || scenario.SameUnit(unit, "input_tokens") {
			size.Input = max(size.Input, given.Used)
		}
		if scenario.SameUnit(unit, "tokens") || scenario.SameUnit(unit, "output_tokens") {
			size.MaxOutput = max(size.MaxOutput, given.Estimate)
		}
	}
	return size
}

func (p *pacing) expect(slot int32, answer response.Response) { p.responses[slot] = answer }

// retries gives the pacer a job's response, and reports whether it will send the job again.
func (p *pacing) retries(now int64, slot int32) bool {
	answer := p.responses[slot]
	retry := p.Answer(now, p.tickets[slot], &answer, true).Retry
	if delete(p.responses, slot); !retry {
		delete(p.tickets, slot)
	}
	p.wakeAt = now
	return retry
}
