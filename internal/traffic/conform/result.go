package conform

import (
	"slices"

	"ratescope/internal/message"
	"ratescope/internal/model/policy"
)

// Result is how a capture stands to a policy.
type Result struct {
	Summary message.Message `json:"summary"`
	// Messages say what was left out, and why.
	Messages []message.Message `json:"messages"`
	Host     string            `json:"host"`
	// Checked and Unknown count the requests to that host whose limits are known, and are not.
	Checked int `json:"checked"`
	Unknown int `json:"unknown"`
	// Mismatches counts the responses that contradict the policy, and Doubts those that other traffic could explain.
	Mismatches int `json:"mismatches"`
	Doubts     int `json:"doubts"`
	// Findings have the proven ones first.
	Findings []*Finding `json:"findings"`

	policy  *policy.Policy
	classes map[int]classified
	marks   map[int]message.Message
}

// Finding is the responses that are unexplained in one way.
type Finding struct {
	// Says is about the first of them.
	Says   message.Message `json:"says"`
	Proven bool            `json:"proven"`
	Count  int             `json:"count"`
	// Requests has the ids of the first hundred.
	Requests []int `json:"requests"`

	rule int
}

// mark gives a response its first finding only. rule tells findings with the same sentence apart.
func (r *Result) mark(id, rule int, proven bool, says message.Message) {
	if _, marked := r.marks[id]; marked {
		return
	}
	r.marks[id] = says
	i := slices.IndexFunc(r.Findings, func(f *Finding) bool { return f.rule == rule && f.Says.Code == says.Code })
	if i < 0 {
		i, r.Findings = len(r.Findings), append(r.Findings, &Finding{Says: says, Proven: proven, rule: rule})
	}
	f := r.Findings[i]
	if f.Count++; f.Count <= 100 {
		f.Requests = append(f.Requests, id)
	}
	if proven {
		r.Mismatches++
	} else {
		r.Doubts++
	}
}

// Concerns reports whether a request meets a limit, or is marked. A nil Result concerns none.
func (r *Result) Concerns(id int) bool {
	return r != nil && (r.marks[id].Text != "" || r.classes[id].Class != nil && len(r.classes[id].Limits) > 0)
}

// Brief is what a row of a list shows.
func (r *Result) Brief(id int) (plan, unexplained string) {
	if r == nil || r.classes[id].Class == nil {
		return "", ""
	}
	return r.classes[id].Plan, r.marks[id].Text
}

// Notes give a request's plan and limits, and what the policy does not explain of its response.
func (r *Result) Notes(id int) (notes []message.Message) {
	if r == nil || r.classes[id].Class == nil {
		return nil
	}
	class := r.classes[id]
	switch {
	case class.Unknown != nil && class.isLate:
		return []message.Message{message.New("conform.note.late")}
	case class.Unknown != nil:
		return []message.Message{message.New("conform.note.unknown", "reason", class.Unknown.Reason)}
	case class.Plan != "":
		notes = append(notes, message.New("conform.note.plan", "plan", class.Plan))
	}
	for _, met := range class.Limits {
		notes = append(notes, message.New("conform.note.limit", "limit", r.policy.Rules[met.Rule].Title()))
	}
	if len(class.Limits) == 0 {
		notes = append(notes, message.New("conform.note.no_limit"))
	}
	if says, marked := r.marks[id]; marked {
		notes = append(notes, says)
	}
	return notes
}
