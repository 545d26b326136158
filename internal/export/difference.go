package export

import (
	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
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

// compare takes a resolved scenario with one server.
func compare(s scenario.Scenario, enforced scenario.Server, can *config.Abilities) (*Difference, error) {
	traffic := message.New("export.own_traffic")
	if len(s.Clients) == 0 {
		showcase.Fill(&s)
		traffic = message.New("export.made_traffic")
	}
	deployed := s.Servers[0]
	deployed.Dialect, deployed.Custom, deployed.Limits = enforced.Dialect, enforced.Custom, enforced.Limits
	for i := range deployed.Limits {
		deployed.Limits[i].Unweighted = deployed.Limits[i].Unweighted || !can.Costs
	}
	s.Servers = []scenario.Server{s.Servers[0], deployed}
	s = s.Resolved()
	var d Difference
	for server, outcomes := range []*Outcomes{&d.Scenario, &d.Exported} {
		if err := outcomes.simulate(&s, server); err != nil {
			return nil, err
		}
	}
	d.Same = d.Scenario.digest == d.Exported.digest
	d.Says = d.sentence(traffic, can.Title)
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

func (d *Difference) sentence(traffic message.Message, target string) message.Message {
	own, got := d.Scenario, d.Exported
	say := func(code string, pairs ...any) message.Message {
		return message.New(code, append(pairs, "traffic", traffic, "target", target, "admitted", got.Admitted, "refused", got.Refused)...)
	}
	var says message.Message
	switch {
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
