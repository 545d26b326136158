package tune

import (
	"cmp"
	"math"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

const (
	// DefaultMaxRefused is the share of ordinary callers' requests that may be refused.
	DefaultMaxRefused = "0.1%"
	defaultTop        = 1000
)

// Question is what is asked of a log.
type Question struct {
	// Stop names the abusers. Without it, or with WithOutliers, the outliers are taken for abusers too.
	Stop         []string `json:"stop,omitempty"`
	WithOutliers bool     `json:"with_outliers,omitempty"`
	// Keep names callers that must never be refused.
	Keep []string `json:"keep,omitempty"`
	// MaxRefused is a percentage, "0.1%" unless given.
	MaxRefused string `json:"max_refused,omitempty"`
	// Top is how many of the callers that a limit hits are listed: 1,000 unless given.
	Top int `json:"top,omitempty"`
}

// Check finds what is wrong with the question, whatever the log.
func (q *Question) Check() error {
	_, err := q.maxRefused()
	return err
}

func (q *Question) maxRefused() (float64, error) {
	return parseShare(cmp.Or(q.MaxRefused, DefaultMaxRefused))
}

// Report answers a Question.
type Report struct {
	Requests int `json:"requests"`
	Skipped  int `json:"skipped"`
	// LeftOut counts the requests that the selection of routes dropped.
	LeftOut int       `json:"left_out"`
	Callers int       `json:"callers"`
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
	By      string    `json:"by"`

	Files        []File       `json:"files"`
	FirstSkipped *SkippedLine `json:"first_skipped,omitempty"`
	// Reading says what was read and how. Warnings say why the answer may mislead.
	Reading  []message.Message `json:"reading"`
	Warnings []message.Message `json:"warnings"`

	Abusers []Abuser `json:"abusers"`
	Tried   []Trial  `json:"tried,omitempty"`

	// The rest is from a search. The first candidate is the recommendation, and Answer says it in sentences.
	Answer     []message.Message `json:"answer,omitempty"`
	Candidates []Trial           `json:"candidates,omitempty"`
	// Peak is that of the log, with no limit.
	Peak    *Peak    `json:"peak,omitempty"`
	Holdout *Holdout `json:"holdout,omitempty"`
}

func instant(at int64) time.Time { return time.Unix(0, at).UTC() }

func (l *Log) report(abusers []Abuser) *Report {
	r := &Report{
		Requests: len(l.requests), LeftOut: l.leftOut, Callers: len(l.callers), First: instant(l.first), Last: instant(l.last),
		By: l.selection.By, Files: l.files, FirstSkipped: l.firstSkipped, Abusers: abusers,
	}
	for _, file := range l.files {
		r.Skipped += file.Skipped
	}
	r.Reading, r.Warnings = l.describe(r.Skipped), l.warnings()
	return r
}

// Try plays the log against each server of each policy.
func (l *Log) Try(q Question, policies []Policy) (*Report, error) {
	standings, abusers, err := l.judge(&q)
	if err != nil {
		return nil, err
	}
	r := l.report(abusers)
	for _, policy := range policies {
		for _, server := range l.serversOf(policy) {
			trial := l.trial(server, standings, cmp.Or(q.Top, defaultTop))
			trial.Warnings = policy.Warnings
			r.Tried = append(r.Tried, trial)
		}
	}
	return r, nil
}

// Search finds the limit that refuses most of the abusers' requests, and no more than is allowed of everyone else's.
func (l *Log) Search(q Question) (*Report, error) {
	maxRefused, err := q.maxRefused()
	if err != nil {
		return nil, err
	}
	standings, abusers, err := l.judge(&q)
	if err != nil {
		return nil, err
	}
	s := l.newSearch(standings, l.first, l.first+l.span())
	if s.others.requests == 0 {
		return nil, message.New("tune.no_others")
	}
	r := l.report(abusers)
	for _, proposed := range s.proposals(maxRefused) {
		trial := l.trial(scenario.Server{Limits: l.limitsOf(proposed.shape)}, standings, cmp.Or(q.Top, defaultTop))
		trial.Why, trial.Terms = new(message.New(proposed.why)), new(trial.Limits[0].Terms())
		r.Candidates = append(r.Candidates, trial)
	}
	if len(r.Candidates) == 0 {
		return nil, message.New("tune.nothing_fits")
	}
	peak := l.totalLoad().peak()
	holdout, verdict := l.holdout(standings, maxRefused)
	r.Peak, r.Holdout, r.Answer = &peak, holdout, append(answer(r, maxRefused), verdict)
	return r, nil
}

func answer(r *Report, maxRefused float64) []message.Message {
	top := &r.Candidates[0]
	others := top.Others.phrase()
	if len(r.Abusers) == 0 {
		return []message.Message{message.New("tune.answer.no_abusers", "limit", top.Title, "others", others)}
	}
	stopped := percent(top.Abusers.Refused, top.Abusers.Requests)
	sentences := []message.Message{
		message.New("tune.answer", "limit", top.Title, "stopped", stopped, "abusers", len(r.Abusers), "others", others),
	}
	if len(top.missed) > 0 {
		sentences = append(sentences, message.New("tune.answer.missed", "missed", top.missedSentence()))
	}
	if top.Abusers.Refused*2 < top.Abusers.Requests {
		sentences = append(sentences, message.New("tune.answer.weak", "allowed", percentOf(maxRefused)))
	}
	if len(r.Candidates) > 1 && top.Limits[0].Burst == 0 {
		bucket := &r.Candidates[1]
		sentences = append(sentences, message.New("tune.answer.no_windows", "limit", *bucket.Terms, "stopped", bucket.Abusers.Percent()))
	}
	// The best limit uses up its allowance, often for very little.
	for _, other := range r.Candidates[1:] {
		if top.Others.Refused > 0 && other.Others.Refused == 0 && other.Abusers.Refused*100 >= top.Abusers.Refused*98 {
			return append(sentences, message.New("tune.answer.gentle", "limit", *other.Terms, "stopped", other.Abusers.Percent()))
		}
	}
	return sentences
}

// Count is some requests, and how many of them were refused.
type Count struct {
	Requests int `json:"requests"`
	Refused  int `json:"refused"`
}

// Percent is the share that was refused.
func (c Count) Percent() message.Message { return percent(c.Refused, c.Requests) }

func (c Count) phrase() message.Message {
	if c.Refused == 0 {
		return message.New("tune.count.none", "requests", c.Requests)
	}
	return message.New("tune.count", "refused", c.Refused, "requests", c.Requests, "share", percent(c.Refused, c.Requests))
}

// percent keeps two figures of a small share, and never rounds to none or to all.
func percent(part, whole int) message.Message {
	if part < whole {
		return percentOf(min(share(part, whole), 0.999))
	}
	return percentOf(share(part, whole))
}

func percentOf(fraction float64) message.Message {
	scale := 10.0
	for fraction > 0 && fraction*100*scale < 10 && scale < 1e4 {
		scale *= 10
	}
	rounded := math.Round(fraction*100*scale) / scale
	if fraction > 0 {
		rounded = max(rounded, 1/scale)
	}
	return message.New("tune.percent", "percent", rounded)
}
