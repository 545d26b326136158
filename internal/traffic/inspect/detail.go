package inspect

import (
	"ratescope/internal/message"
	"ratescope/internal/response"
	"ratescope/internal/response/diagnosis"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/budget"
)

const maxAttemptsListed = 100

// Detail is all that is known of one request.
type Detail struct {
	Row Row `json:"row"`
	// Diagnosis is the preflight's for a blocked request. It is absent without a response, and on cache hits.
	Diagnosis *diagnosis.Diagnosis `json:"diagnosis,omitempty"`
	// Status, Headers and Body are what was kept of the diagnosed response, with secrets masked.
	Status    int               `json:"status"`
	Headers   []response.Header `json:"headers"`
	Body      string            `json:"body,omitempty"`
	Initiator string            `json:"initiator,omitempty"`
	// Key says which credential it carried, such as "key 2".
	Key string `json:"key,omitempty"`
	// Notes are on the request itself: a cache hit, a refused preflight, a network error, an audit finding.
	Notes []message.Message `json:"notes"`
	// Attempts has the ids of its job's tries (the nearest 100), when there was more than one.
	Attempts []int `json:"attempts,omitempty"`
	// LeadUp is set on refused and blocked requests.
	LeadUp *budget.LeadUp `json:"lead_up,omitempty"`
}

// Detail diagnoses one request.
func (c *Capture) Detail(id int) (*Detail, error) {
	r := c.Find(id)
	if r == nil {
		return nil, message.New("inspect.no_such_request", "id", id)
	}
	report, answer := c.latest(), answerer(r)
	d := &Detail{
		Row: c.row(r), Status: answer.Facts.Status, Headers: append([]response.Header{}, answer.Headers...),
		Initiator: r.Initiator, Key: budget.KeyName(r.Key), Notes: notes(r), Attempts: attempts(answer),
	}
	d.Notes = append(d.Notes, report.Policy.Notes(id)...)
	if answer.Reached() {
		explained := diagnosis.Explain(answer.Response())
		d.Diagnosis = &explained
	}
	if answer.Outcome == traffic.Refused {
		d.Body = answer.Body
		if b, place := report.budgetOf(answer); b != nil {
			d.LeadUp = b.LeadUp(place)
		}
	}
	for _, f := range report.Findings {
		if f.Concerns(r) {
			d.Notes = append(d.Notes, message.New("inspect.note.finding", "title", f.Sentences.Title, "fix", f.Sentences.Fix))
		}
	}
	return d, nil
}

func notes(r *traffic.Request) []message.Message {
	notes := []message.Message{}
	if r.Simulated {
		notes = append(notes, message.New("inspect.note.simulated"))
	}
	switch {
	case r.Outcome == traffic.Cached:
		notes = append(notes, message.New("inspect.note.cached"))
	case r.Outcome == traffic.Blocked:
		notes = append(notes, message.New("inspect.note.blocked"))
	case r.Outcome == traffic.Refused && r.Preflight:
		notes = append(notes, message.New("inspect.note.preflight"))
	case r.Outcome == traffic.Failed && r.NetworkError != "":
		notes = append(notes, message.New("inspect.note.failed_with", "error", r.NetworkError))
	case r.Outcome == traffic.Failed:
		notes = append(notes, message.New("inspect.note.failed"))
	}
	if answer := answerer(r); answer.Previous != nil {
		delay := traffic.Seconds(max(0, answer.Delay()))
		notes = append(notes, message.New("inspect.note.retry", "attempt", answer.Retries+1, "delay", delay))
	}
	return notes
}

func attempts(r *traffic.Request) (ids []int) {
	if r.Previous == nil && r.Next == nil {
		return nil
	}
	for back := 0; r.Previous != nil && back < maxAttemptsListed/2; back++ {
		r = r.Previous
	}
	for ; r != nil && len(ids) < maxAttemptsListed; r = r.Next {
		ids = append(ids, r.ID)
	}
	return ids
}
