// Package reader turns the headers and body of a response into budgets, times and signals. It decides nothing.
//
// General rules do nearly all of the work: names.go splits a name, times.go knows a time by its shape and size, and
// wording.go, prose.go and sentences.go find codes and waits in a body, with the package language for all but English.
// verdict.go asks the package classifier what a message is about.
// providers.go holds only what no rule could know.
package reader

import (
	"time"

	"ratescope/internal/response"
	"ratescope/internal/response/language"
)

// Clues holds what a response says about limits, before anything is concluded from it.
type Clues struct {
	// Provider is never nil. Its Name is empty for an API that is in no list.
	Provider *Provider
	// Clock is what moments are measured against: Date and Age if the response has a Date, else its arrival.
	Clock   time.Time
	Date    time.Time
	HasDate bool
	// Age is how long a cache has held the response, in seconds.
	Age     float64
	Budgets []Allowance
	Hints   []Hint
	Signals []Signal
	Fields  []Field
	Flaws   []Flaw
	// Failure names what marks a response with a successful status, or with none, as an error.
	Failure string
	// Doubt names a field that may mark a successful status as an error, in words that could not be read.
	Doubt string
	// Verdict is empty for a response with no error message.
	Verdict Verdict
	// HasMessage says that an error's body has words, whether or not they were understood.
	HasMessage bool
	// Creating says that the error is of a request that makes or stores something.
	Creating bool
	// MailRefusal says that the error is an SMTP reply from 500 up. Unlike in HTTP, such a code is final.
	MailRefusal bool
	// Open holds what the message leaves undecided.
	Open Openings
	// CutOff says that the end of an error's body is missing.
	CutOff bool
	// Partial says that the body holds results as well as errors.
	Partial bool
}

// Rank orders the sources of a wait, from the most trusted.
type Rank int

const (
	// PreciseHeader is a vendor's finer twin of Retry-After.
	PreciseHeader Rank = iota
	RetryAfter
	BodyField
	Sentence
	// LoneReset is a reset that belongs to no stated budget.
	LoneReset
)

// Hint is a stated time to wait.
type Hint struct {
	Time
	Rank Rank
	// Source is the header or field, and Value what it held.
	Source, Value string
	// Incidental times stand in a sentence that does not speak of retrying, and count only if a limit refused.
	Incidental bool
	// Unsure says that the time has more than one reading, as a number with no unit or a date with no zone has.
	// MayBeThousands is true of "3.600 seconds" in English, which is read as decimals and would then be far too short.
	Unsure, MayBeThousands bool
	// Rescaled says that the unit is not the one that the name promises.
	Rescaled bool
}

// Field is how one header was read.
type Field struct {
	// Index is the header's place in the response.
	Index int
	Role  Role
	// Time is set for a retry, a reset or a window.
	Time Time
	// Ignored is the kind of flaw for which the value was left out, if it was.
	Ignored string
	// Advisory headers announce a limit that is not enforced.
	Advisory bool
	name     *name
}

// Flaw is something wrong with a value. Kind is the finding's code, and Detail tells its variants apart.
type Flaw struct{ Kind, Detail, Source, Value string }

// The kinds of flaw.
const (
	Malformed     = "malformed-header"
	Placeholder   = "placeholder-value"
	Duplicated    = "duplicate-header"
	Contradictory = "contradictory-values"
	OddUnit       = "nonstandard-unit"
	Stale         = "stale-cache"
)

// Past these, further headers and budgets are not read. Real responses have a dozen at most.
const (
	maxFields  = 64
	maxBudgets = 64
)

// parser gathers Clues.
type parser struct {
	Clues
	response *response.Response
	// passages wait here to be classified together, and amounts until the budgets of the headers are known.
	passages []passage
	amounts  []language.Amount
	// policies wait here until the budgets that they describe are known.
	policies []Allowance
	// source is the header or field being read, and sourceBit stands for it in Budget.sources.
	source, value string
	sourceBit     uint64
}

// Read finds everything that a response says about limits.
func Read(r *response.Response) Clues {
	p := parser{response: r}
	p.Provider, p.Clock = findProvider(r), r.Received
	if date, sent := r.Header("date"); sent {
		if at := parseDate(date); !at.IsZero() {
			p.Clock, p.Date, p.HasDate = at, at, true
		} else {
			p.Flaws = append(p.Flaws, Flaw{Malformed, "date", "Date", date})
		}
	}
	// Where a CDN rewrites Date, only this has the time of a mock whose clock was moved.
	if date, sent := r.Header("x-mock-date"); sent {
		if at := parseDate(date); !at.IsZero() {
			p.Clock, p.Date, p.HasDate = at, at, true
		}
	}
	if age, sent := r.Header("age"); sent {
		p.Age, _ = parseNumber(age)
		p.addAge()
	}
	p.Fields = make([]Field, 0, min(len(r.Headers), 4))
	p.readHeaders()
	p.readBody()
	p.settleBudgets()
	p.settleUnits()
	return p.Clues
}

// addAge moves the clock to when the cache sent the response. Some caches rewrite Date, so it stops at the arrival.
func (p *parser) addAge() {
	if !p.HasDate || p.Age <= 0 || p.Age > longestDelay {
		return
	}
	age := time.Duration(p.Age * float64(time.Second))
	if arrival := p.response.Received; !arrival.IsZero() {
		age = min(age, max(0, arrival.Sub(p.Date)))
	}
	p.Clock = p.Date.Add(age)
}

func (p *parser) flaw(kind, detail string) {
	flaw := Flaw{kind, detail, p.source, p.value}
	if count := len(p.Flaws); count < maxFields && (count == 0 || p.Flaws[count-1] != flaw) {
		p.Flaws = append(p.Flaws, flaw)
	}
}

func (p *parser) hint(t Time, rank Rank) {
	if len(p.Hints) < maxFields {
		p.Hints = append(p.Hints, Hint{Time: t, Rank: rank, Source: p.source, Value: p.value})
	}
}

// BudgetsOf returns the budgets to which the i-th of Fields contributed.
func (r *Clues) BudgetsOf(i int) (budgets []Allowance) {
	for _, budget := range r.Budgets {
		if budget.sources&(1<<i) != 0 {
			budgets = append(budgets, budget)
		}
	}
	return budgets
}
