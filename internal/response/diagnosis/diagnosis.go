package diagnosis

import (
	"math"
	"strings"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/response"
	"ratescope/internal/response/reader"
	"ratescope/internal/response/redact"
)

// Diagnosis is the facts, with everything that a person needs to check them. It holds no credentials.
type Diagnosis struct {
	Facts
	// Summary names the cause, Advice the action with its time, and Remedy says what to do in a sentence.
	Summary  message.Message `json:"summary"`
	Advice   message.Message `json:"advice"`
	Remedy   message.Message `json:"remedy"`
	Evidence []Evidence      `json:"evidence"`
	// Timeline says when the next request may go and when the budget is full again, as far as either is known.
	Timeline []message.Message `json:"timeline"`
	// RetryAt is After as a moment: on the client's clock if the arrival is known, else on the server's.
	RetryAt time.Time `json:"retry_at,omitzero"`
	Clock   Clock     `json:"clock"`
	// Budgets describes each of Limits in words.
	Budgets     []message.Message `json:"budgets"`
	Annotations []Annotation      `json:"annotations"`
	Findings    []Finding         `json:"findings"`

	Provider string            `json:"provider,omitempty"`
	URL      string            `json:"url,omitempty"`
	Headers  []response.Header `json:"headers"`
	// Body is the start of a failure's body.
	Body string `json:"body,omitempty"`
}

// Evidence is the ground for one answer.
type Evidence struct {
	// About is "cause" or "time".
	About     string          `json:"about" enum:"cause time"`
	Certainty Certainty       `json:"certainty,omitempty"`
	Text      message.Message `json:"text"`
}

// Clock is what the moments in a response were measured against.
type Clock struct {
	// Source is "date", "received" or "assumed".
	Source string    `json:"source" enum:"date received assumed"`
	At     time.Time `json:"at"`
	// Note is set when an answer depends on a clock that is not the server's.
	Note *message.Message `json:"note,omitempty"`
}

// Finding is something odd or harmful about the response itself.
type Finding struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Text is Message in translatable form.
	Text message.Message `json:"text"`
}

// How much of a response is shown.
const (
	maxHeaders = 200
	maxShown   = 2000
	maxQuoted  = 200
)

// Explain diagnoses one response in full.
func Explain(r response.Response) Diagnosis {
	j := judge(&r)
	d := Diagnosis{
		Facts: j.Facts, Provider: j.clues.Provider.Name, URL: shorten(redact.URL(r.URL), maxShown), Clock: j.clock(),
		Summary: j.summary(), Advice: j.advice(), Remedy: j.advise(),
		Evidence: j.evidence(), Timeline: j.timeline(), Budgets: []message.Message{}, Findings: []Finding{},
	}
	if j.clues.Provider.Preset && j.Certainty != Guess {
		// Only an error code pointed at this provider, and the answer did not rest on it.
		d.Provider = ""
	}
	d.Headers, d.Annotations = j.annotate()
	for i := range j.Limits {
		d.Budgets = append(d.Budgets, describe(&j.Limits[i]))
	}
	for _, n := range j.notes {
		text := say(strings.TrimSuffix("finding."+n.code+"."+n.detail, "."), "source", shorten(redact.Text(n.source), maxShown),
			"budget", nameBudget(quote(n.source)), "quote", quote(n.quote), "number", n.number)
		d.Findings = append(d.Findings, Finding{n.code, text.Text, text})
	}
	if arrival := r.Received; j.Action == Wait {
		if r.ClockAssumed || arrival.IsZero() {
			arrival = j.clues.Clock
		}
		d.RetryAt = arrival.Add(time.Duration(j.After*1e6) * time.Microsecond).UTC()
	}
	if (j.Cause != None || j.clues.Doubt != "") && !r.LooseBody {
		d.Body = shorten(redact.Text(strings.TrimSpace(r.Body[:min(len(r.Body), reader.MaxBody)])), maxShown)
	}
	return d
}

// say builds a message of this area from the parameters that its template uses.
func say(code string, pairs ...any) message.Message {
	code = "explain." + code
	template := message.Catalogue()[code]
	var used []any
	for i := 0; i < len(pairs); i += 2 {
		if name := "{" + pairs[i].(string); strings.Contains(template, name+"}") || strings.Contains(template, name+":") {
			used = append(used, pairs[i], pairs[i+1])
		}
	}
	return message.New(code, used...)
}

// roundUp lifts a wait to the smallest unit in which it will be written, so that what people read is never early.
func roundUp(seconds float64) float64 {
	step := 0.01
	switch {
	case seconds < 1:
		return seconds
	case seconds >= reader.Day:
		step = reader.Hour
	case seconds >= reader.Hour:
		step = 60
	case seconds >= 60:
		step = 1
	}
	return math.Round(math.Ceil(float64(seconds/step)-1e-6)*step*100) / 100
}

func shorten(text string, length int) string {
	if len(text) > length {
		text = text[:length] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

func quote(text string) string { return shorten(redact.Text(text), maxQuoted) }

// nameBudget leaves out the name that a budget has only for want of one.
func nameBudget(name string) message.Message {
	if name == "default" {
		return say("budget.the")
	}
	return say("budget.called", "name", name)
}

func (j *judgement) summary() message.Message {
	if j.Cause == None && j.Status == 0 {
		return say("cause.unknown")
	}
	if j.Cause == None && j.clues.Doubt != "" {
		return say("cause.unclear")
	}
	if j.Alternative != "" {
		return say("cause.or."+string(j.Alternative), "cause", say("cause."+string(j.Cause)))
	}
	return say("cause." + string(j.Cause))
}

func (j *judgement) advice() message.Message {
	if j.Cause == None && j.clues.Doubt != "" {
		return say("action.unclear")
	}
	if j.Action != Wait && j.readFirst {
		return say("action.read_first")
	}
	return say("action."+string(j.Action), "after", roundUp(j.After))
}

func (j *judgement) advise() message.Message {
	code := j.remedy
	if code == "" && j.Cause == None && j.clues.Doubt != "" {
		code = "unclear"
	}
	if code == "" {
		code = string(j.Cause) + "." + string(j.Action)
	}
	return say("remedy."+code, "after", roundUp(j.NextIn.Value))
}

func (j *judgement) evidence() []Evidence {
	evidence := []Evidence{j.explainGround("cause", j.why)}
	if j.rival.code != "" {
		evidence = append(evidence, j.explainGround("cause", j.rival))
	}
	if j.when.code != "" {
		evidence = append(evidence, j.explainGround("time", j.when))
	}
	return evidence
}

func (j *judgement) explainGround(about string, g ground) Evidence {
	var source, form any = quote(g.source), ""
	if g.source == "" {
		source = say("the_text")
	}
	if g.form != "" {
		form = say("form." + string(g.form))
	}
	text := say("evidence."+g.code, "source", source, "quote", quote(g.quote), "number", g.number, "form", form, "budget",
		nameBudget(g.budget), "provider", j.clues.Provider.Name, "words", j.decidingWords(g))
	return Evidence{about, g.certainty, text}
}

func (j *judgement) clock() Clock {
	clock := Clock{Source: "received", At: j.clues.Clock.UTC()}
	if j.clues.HasDate {
		clock.Source = "date"
	} else if j.response.ClockAssumed {
		clock.Source = "assumed"
	}
	if !j.clues.HasDate && j.hasMoment() {
		note := say("clock."+clock.Source, "at", moment(clock.At))
		clock.Note = &note
	}
	return clock
}

func moment(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") }
