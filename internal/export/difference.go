package export

import (
	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
	"ratescope/internal/sim/arrival"
	"ratescope/internal/sim/showcase"
)

// Difference compares a scenario's limits with an exported file's, by simulating both on the scenario's traffic.
type Difference struct {
	// Same is set where every request is admitted or refused alike.
	Same     bool            `json:"same"`
	Says     message.Message `json:"says"`
	Scenario Outcomes        `json:"scenario"`
	Exported Outcomes        `json:"exported"`
}

// Outcomes count one run's requests, and the jobs that it lost. Held requests are among the admitted.
type Outcomes struct {
	Admitted int64 `json:"admitted"`
	Held     int64 `json:"held"`
	Refused  int64 `json:"refused"`
	Lost     int64 `json:"lost"`
	// digest is equal for runs that decide the same requests alike.
	digest uint64
}

// asDrawn resolves a scenario with the jobs that its figure shows. Every server has a say in those, through made-up
// traffic and the place of a burst across a boundary, so they are fixed before any server is removed or added.
func asDrawn(written scenario.Scenario) scenario.Scenario {
	showcase.Fill(&written)
	s := written.Resolved()
	for i := range s.Clients {
		s.Clients[i].Traffic = arrival.Pinned(&s, s.Clients[i].Traffic)
	}
	return s
}

// compare runs the chosen server beside the limits that an exported file enforces.
func compare(from source, enforced *scenario.Server, target string, isLossy bool) (*Difference, error) {
	traffic := message.New("export.own_traffic")
	if len(from.written.Clients) == 0 {
		traffic = message.New("export.made_traffic")
	}
	s := asDrawn(from.written)
	s.Servers = []scenario.Server{s.Servers[from.server], *enforced}
	s = s.Resolved()
	var d Difference
	for server, outcomes := range []*Outcomes{&d.Scenario, &d.Exported} {
		if err := outcomes.simulate(&s, server); err != nil {
			return nil, err
		}
	}
	d.Same = d.Scenario.digest == d.Exported.digest
	d.Says = d.sentence(traffic, target, isLossy)
	return &d, nil
}

func (o *Outcomes) simulate(s *scenario.Scenario, server int) error {
	run, err := sim.New(s, server)
	if err != nil {
		return err
	}
	run.Observer = sim.OnAttempt(func(a *sim.Attempt) {
		digest := uint64(a.Outcome)
		for _, part := range [...]int64{int64(a.Member), a.Job, a.Try} {
			digest = (digest ^ digest>>29 ^ uint64(part)<<8) * 0x9e3779b97f4a7c15
		}
		o.digest += digest ^ digest>>32
		if a.Outcome != policy.Refused {
			o.Admitted++
		}
	})
	if _, err := run.Advance(run.End, sim.MaxAttempts); err != nil {
		return err
	}
	summary := run.Result().Summary
	o.Held, o.Refused, o.Lost = summary.Held, summary.Refused, summary.Lost
	return nil
}

func (d *Difference) sentence(traffic message.Message, target string, isLossy bool) message.Message {
	own, got := d.Scenario, d.Exported
	say := func(code string, pairs ...any) message.Message {
		return message.New(code, append(pairs, "traffic", traffic, "target", target, "admitted", got.Admitted, "refused", got.Refused)...)
	}
	var says message.Message
	switch {
	case d.Same && isLossy:
		says = say("export.same_elsewhere")
	case d.Same && got.Refused == 0:
		says = say("export.same_untested")
	case d.Same:
		says = say("export.same")
	case own.Admitted == got.Admitted && own.Refused == got.Refused:
		says = say("export.same_totals")
	default:
		says = say("export.differs", "own_admitted", own.Admitted, "own_refused", own.Refused)
	}
	if own.Held != got.Held {
		says = config.Then(says, "export.held_differs", "held", got.Held, "own", own.Held)
	}
	// Without retries, a lost job is a refused request by another name.
	if own.Lost != got.Lost && (own.Lost != own.Refused || got.Lost != got.Refused) {
		says = config.Then(says, "export.lost_differs", "lost", got.Lost, "own", own.Lost)
	}
	return says
}
