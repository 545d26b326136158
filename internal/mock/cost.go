package mock

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/policy"
	estimate "ratescope/internal/model/prompt"
	"ratescope/internal/model/scenario"
)

const maxCost = 1e12

// The units that are estimated from a prompt.
const (
	allTokens    = "tokens"
	inputTokens  = "input_tokens"
	outputTokens = "output_tokens"
)

type size struct {
	unit string
	policy.Size
}

func (a *API) countsTokens() bool {
	return slices.ContainsFunc([]string{allTokens, inputTokens, outputTokens}, func(unit string) bool { return a.Policy.Unit(unit) >= 0 })
}

// ReadsBody reports whether a request's body can change the decision. A host that forwards need not wait for any other.
func (a *API) ReadsBody(r *Request) bool {
	isText := !strings.HasPrefix(strings.ToLower(r.header("Content-Type")), "multipart/")
	return a.countsTokens() && isText || a.Policy.Server.Idempotency && r.header("Idempotency-Key") != ""
}

// request sizes a request by its prompt, unless X-Mock-Cost says otherwise.
func (a *API) request(r *Request, class *policy.Class) (policy.Request, prompt, error) {
	request := policy.Request{Class: class, BodyBytes: r.BodyBytes, PageSize: r.pageSize(), Operation: r.operation()}
	cost, stated, err := r.statedCost()
	request.Cost = cost
	var asked prompt
	if a.countsTokens() || a.vendor.replier(r) != nil {
		asked = r.prompt(stated)
	}
	if cost == 0 && asked.input > 0 {
		stated = append(asked.sizes(), stated...)
	}
	if len(stated) > 0 {
		request.Sizes = make([]policy.Size, len(a.Policy.Units))
	}
	for _, one := range stated {
		if place := a.Policy.Unit(one.unit); place >= 0 {
			request.Sizes[place] = one.Size
		}
	}
	return request, asked, err
}

// statedCost reads X-Mock-Cost: a number, or sizes such as "input_tokens=900, output_tokens=120/4096" with an estimate.
func (r *Request) statedCost() (cost int64, sizes []size, err error) {
	stated := r.header("X-Mock-Cost")
	if !strings.Contains(stated, "=") {
		number, err := r.number("X-Mock-Cost", 1, maxCost)
		return int64(number), nil, err
	}
	for item := range strings.SplitSeq(stated, ",") {
		unit, amounts, _ := strings.Cut(item, "=")
		usedText, estimateText, _ := strings.Cut(amounts, "/")
		used, usedErr := strconv.ParseUint(strings.TrimSpace(usedText), 10, 64)
		estimate, estimateErr := strconv.ParseUint(cmp.Or(strings.TrimSpace(estimateText), "0"), 10, 64)
		if usedErr != nil || estimateErr != nil || max(used, estimate) > maxCost {
			return 0, nil, message.New("mock.bad_sizes", "most", maxCost)
		}
		sizes = append(sizes, size{unit, policy.Size{Used: int64(used), Estimate: int64(estimate)}})
	}
	return 0, sizes, nil
}

// prompt takes the sizes that were stated, so that the reply's usage agrees with them.
func (r *Request) prompt(stated []size) prompt {
	p := readPrompt(r.Body)
	if r.Body != "" && r.BodyBytes > int64(len(r.Body)) {
		p.input = r.BodyBytes / estimate.CharactersPerToken
	}
	if strings.HasSuffix(r.Path, "/embeddings") {
		p.output = 0
	}
	for _, one := range stated {
		switch {
		case scenario.SameUnit(one.unit, inputTokens):
			p.input = one.Used
		case scenario.SameUnit(one.unit, outputTokens):
			p.output = one.Used
		}
	}
	return p
}

// sizes leave it to each limit's estimates whether max_tokens counts.
func (p *prompt) sizes() []size {
	return []size{
		{allTokens, policy.Size{Used: p.input + p.output, Estimate: p.most}},
		{inputTokens, policy.Size{Used: p.input}},
		{outputTokens, policy.Size{Used: p.output, Estimate: p.most}},
	}
}

// CorrectUsage takes a forwarded request's output from the end of the real response, before Finish returns the rest
// of its estimate. Where the response states none, nothing is returned.
func (a *API) CorrectUsage(s *State, id int64, ending string) {
	at := slices.IndexFunc(s.Flights, func(flight Flight) bool { return flight.ID == id })
	if at < 0 || s.Flights[at].Request.Sizes == nil {
		return
	}
	output, isStated := statedOutput(ending)
	for _, unit := range [...]string{allTokens, outputTokens} {
		if place := a.Policy.Unit(unit); place >= 0 {
			held := &s.Flights[at].Request.Sizes[place]
			reserved := max(held.Used, held.Estimate)
			held.Used, held.Estimate = min(max(held.Used+output-replyTokens, 1), reserved), reserved
			if !isStated {
				held.Used = reserved
			}
		}
	}
}

// statedOutput finds the last count, since a stream gives a running one.
func statedOutput(text string) (tokens int64, found bool) {
	at := max(strings.LastIndex(text, `"output_tokens"`), strings.LastIndex(text, `"completion_tokens"`))
	if at < 0 {
		return 0, false
	}
	_, rest, _ := strings.Cut(text[at:], ":")
	digits := rest[:max(strings.IndexAny(rest, ",}"), 0)]
	tokens, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 32)
	return tokens, err == nil
}
