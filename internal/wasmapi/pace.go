package wasmapi

import (
	"fmt"
	"net/url"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/pacer"
	"ratescope/internal/response"
	"ratescope/internal/wasmapi/call"
)

// paceSettings also name a pacer, which starts at its first step.
type paceSettings struct {
	Limits   []string `json:"limits"`
	MaxWaitS *float64 `json:"max_wait_s,omitempty"`
	MaxQueue *float64 `json:"max_queue,omitempty"`
}

// paceStepInput tells the time, and may bring one event of the request that the host calls ID.
type paceStepInput struct {
	Settings paceSettings `json:"settings"`
	Now      float64      `json:"now_ms"`
	ID       int64        `json:"id,omitempty"`
	Add      *paceRequest `json:"add,omitempty"`
	Answer   *paceAnswer  `json:"answer,omitempty"`
	Cancel   bool         `json:"cancel,omitempty"`
}

type paceRequest struct {
	URL     string            `json:"url"`
	Headers []response.Header `json:"headers"`
	Body    string            `json:"body"`
	Once    bool              `json:"once"`
}

// paceAnswer has a Body only once the verdict has asked for it.
type paceAnswer struct {
	Status  int               `json:"status"`
	Headers []response.Header `json:"headers"`
	Body    *string           `json:"body,omitempty"`
}

type paceStep struct {
	Verdict pacer.Verdict `json:"verdict"`
	Due     []paceTurn    `json:"due,omitempty"`
	// WakeAt is when to step again, or 0 if that depends on a response.
	WakeAt  float64 `json:"wake_ms"`
	Waiting int     `json:"waiting"`
}

// paceTurn lets a request go, unless it has a Refusal.
type paceTurn struct {
	ID      int64              `json:"id"`
	Refusal *response.Response `json:"refusal,omitempty"`
}

// hostedPacer is a pacer with its tickets, by the host's numbers.
type hostedPacer struct {
	*pacer.Pacer
	tickets map[int64]*pacer.Ticket
}

var pacers = map[string]hostedPacer{}

func init() {
	call.Register("pace.step", stepPacer)
	call.Register("pace.status", func(in paceStepInput) ([]pacer.Lane, error) {
		p, err := in.pacer()
		if err != nil {
			return nil, err
		}
		return p.Status(in.now()), nil
	})
}

func (in *paceStepInput) now() int64 { return int64(in.Now*1000) * 1000 }

func (in *paceStepInput) pacer() (hostedPacer, error) {
	var bounds [2]float64
	for i, given := range [...]*float64{in.Settings.MaxWaitS, in.Settings.MaxQueue} {
		if given != nil && *given <= 0 {
			return hostedPacer{}, message.New("pace.bad_option", "name", [...]string{"maxWait", "maxQueue"}[i])
		} else if given != nil {
			bounds[i] = *given
		}
	}
	name := fmt.Sprintf("%q %v", in.Settings.Limits, bounds)
	if _, started := pacers[name]; !started {
		limits, err := pacer.ParseLimits(in.Settings.Limits)
		if err != nil {
			return hostedPacer{}, err
		}
		settings := pacer.Settings{Limits: limits, MaxWait: time.Duration(bounds[0] * 1e9), MaxQueue: int(bounds[1])}
		pacers[name] = hostedPacer{pacer.New(in.now(), settings), map[int64]*pacer.Ticket{}}
	}
	return pacers[name], nil
}

func stepPacer(in paceStepInput) (step paceStep, err error) {
	p, err := in.pacer()
	if err != nil {
		return step, err
	}
	switch ticket := p.tickets[in.ID]; {
	case in.Add != nil:
		address, err := url.Parse(in.Add.URL)
		if err != nil {
			return step, message.New("pace.bad_url")
		}
		request := pacer.Describe(address, in.Add.Headers, []byte(in.Add.Body))
		request.Once = in.Add.Once
		p.tickets[in.ID] = p.Add(request, in.ID)
	case ticket == nil:
	case in.Answer != nil:
		answer := response.Response{Status: in.Answer.Status, Headers: in.Answer.Headers}
		if in.Answer.Body != nil {
			answer.Body = *in.Answer.Body
		}
		if step.Verdict = p.Answer(in.now(), ticket, &answer, in.Answer.Body != nil); !step.Verdict.Retry && !step.Verdict.NeedsBody {
			delete(p.tickets, in.ID)
		}
	case in.Cancel:
		p.Cancel(ticket)
		delete(p.tickets, in.ID)
	}
	due, wakeAt := p.Due(in.now())
	for _, ticket := range due {
		if step.Due = append(step.Due, paceTurn{ticket.Owner.(int64), ticket.Refusal}); ticket.Refusal != nil {
			delete(p.tickets, ticket.Owner.(int64))
		}
	}
	step.WakeAt, step.Waiting = float64(wakeAt/1000)/1000, p.Waiting()
	return step, nil
}
