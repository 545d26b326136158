package diagnosis

import (
	"ratescope/internal/capture"
	"ratescope/internal/message"
	"ratescope/internal/reader"
	"ratescope/internal/redact"
)

// Diagnosis is the facts, with everything that a person needs to check them. It holds no credentials.
type Diagnosis struct {
	Facts
	Summary     message.Message  `json:"summary"`
	Remedy      message.Message  `json:"remedy"`
	URL         string           `json:"url,omitempty"`
	Headers     []capture.Header `json:"headers"`
	Annotations []Annotation     `json:"annotations"`
	Findings    []Finding        `json:"findings"`
}

// Annotation says what one header means.
type Annotation struct {
	Header string `json:"header"`
	// Index is the header's place in Diagnosis.Headers.
	Index   int    `json:"index"`
	Meaning string `json:"meaning"`
	// Text is Meaning in translatable form.
	Text message.Message `json:"text"`
}

// Finding is something odd or harmful about the response itself.
type Finding struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Text is Message in translatable form.
	Text message.Message `json:"text"`
}

// Assess is the cheap path, for whole recordings: it builds no sentences.
func Assess(r capture.Response) Facts {
	reading := reader.Read(&r)
	facts := Facts{Status: r.Status, Cause: None, Action: Nothing, Certainty: Stated, Limits: append([]reader.Budget{}, reading.Budgets...), Cached: r.FromCache}
	switch {
	case r.Status == 429 && reading.RetryAfter.Value > 0:
		facts.Cause, facts.Action, facts.After, facts.AfterResolution = Rate, Wait, reading.RetryAfter.Value, 1
	case r.Status == 429:
		facts.Cause, facts.Action = Rate, Backoff
	case r.Status >= 400:
		facts.Cause, facts.Action = Other, Fix
	}
	return facts
}

// Explain diagnoses one response in full.
func Explain(r capture.Response) Diagnosis {
	facts := Assess(r)
	d := Diagnosis{Facts: facts, URL: redact.URL(r.URL), Annotations: []Annotation{}, Findings: []Finding{}}
	d.Summary = message.New("explain.cause." + string(facts.Cause))
	d.Remedy = message.New("explain.action."+string(facts.Action), "after", facts.After)
	for _, header := range r.Headers {
		d.Headers = append(d.Headers, capture.Header{header[0], redact.Header(header[0], header[1])})
	}
	return d
}
