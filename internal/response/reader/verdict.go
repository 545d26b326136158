package reader

import (
	"slices"
	"strings"

	"ratescope/internal/response/classifier"
	"ratescope/internal/response/language"
)

// Verdict is what the classifier makes of an error's codes and messages together.
type Verdict struct {
	// Label is the likeliest reading of Text, which is the codes and messages that spoke of a cause.
	Label classifier.Label
	Text  string
	// Source and Quote are the field that says it best.
	Source, Quote string
	// Rival is a reading that no wait cures, and that is too likely to pass over though it is not sure.
	Rival Sign
	// Unread is a message that was not understood, in a response that names no cause elsewhere.
	Unread string
	// refuses says that the words are surely an error, whatever its kind.
	refuses bool
}

const (
	// overruling is what it takes to call something else what a listed phrase calls a limit.
	overruling = classifier.Certain * 90 / 100
	possible   = classifier.Certain * 25 / 100
	ruledOut   = classifier.Certain * 5 / 100
	// maxPassages bounds how many of a long log's lines are read together.
	maxPassages = 4
)

var labelSigns = [classifier.Labels]Sign{
	classifier.Rate: Limited, classifier.Quota: QuotaSpent, classifier.Limit: MetLimit, classifier.Parallel: TooManyOpen,
	classifier.Busy: Overloaded, classifier.Billing: NoCredit, classifier.Auth: Unauthorised, classifier.Large: TooLarge,
	classifier.Full: AccountFull, classifier.Bot: Challenge, classifier.Locked: Locked, classifier.Fault: Transient,
}

// Features returns what the classifier sees of some codes and messages, one to a line. The listed phrases are among them.
func Features(text string) []string {
	var senses, signs []string
	add := func(list *[]string, item string) {
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimSpace(line)
		w := wordingOf(line, isIdentifier(line))
		if w.refusal != "" {
			add(&signs, "="+strings.ToUpper(string(w.refusal)))
		}
		if w.period > Hour {
			add(&senses, "long")
		} else if w.period > 0 {
			add(&senses, "short")
		}
		if !isIdentifier(line) {
			for _, sense := range language.Senses(withoutLinks(line, false)) {
				add(&senses, sense)
			}
		}
	}
	return append(classifier.Features(withoutLinks(text, false), senses), signs...)
}

var classified memo

func chancesOf(text string) *classifier.Scores {
	return classified.get(text, func(text string) any {
		chances := classifier.Trained().Classify(Features(text))
		return &chances
	}).(*classifier.Scores)
}

// classify reads the passages that speak of a cause as one text, and lets the result add to the phrases' signals or overrule them.
func (p *parser) classify() {
	telling := p.tellingPassages()
	texts := make([]string, len(telling))
	for i, passage := range telling {
		texts[i] = passage.ownWords()
	}
	v := &p.Verdict
	if v.Text = strings.Join(texts, "\n"); v.Text == "" {
		p.findUnread()
		return
	}
	chances := chancesOf(v.Text)
	label, chance := chances.Likeliest()
	v.Label, v.refuses = label, chances[classifier.Other] < ruledOut
	best := int32(-1)
	for i, passage := range telling {
		if own := chancesOf(texts[i])[label]; own > best {
			best, v.Source, v.Quote = own, passage.source, passage.text
		}
	}
	needed := int32(classifier.Sure)
	if label > classifier.Limit && slices.ContainsFunc(p.Signals, func(s Signal) bool {
		return (s.Sign == Limited || s.Sign == QuotaSpent) && !s.IsStock()
	}) {
		needed = overruling
	}
	if chance >= needed && label != classifier.Other {
		p.overrule(label, chances)
		p.addVerdict(labelSigns[label], chance >= overruling)
		return
	}
	for _, rival := range [...]classifier.Label{classifier.Full, classifier.Billing} {
		if chances[rival] >= possible {
			v.Rival = labelSigns[rival]
		}
	}
	p.findUnread()
}

// overrule drops the signals of phrases that the rest of the message shows to mean something else, as "credits" may be requests.
func (p *parser) overrule(label classifier.Label, chances *classifier.Scores) {
	if label == classifier.Auth || label == classifier.Fault {
		return
	}
	for i := range p.Signals {
		s := &p.Signals[i]
		if own := slices.Index(labelSigns[:], s.Sign); own > int(classifier.Limit) && own < int(classifier.Fault) && s.fromPhrase && !s.IsCode &&
			chances[own] < ruledOut {
			s.Sign = NamesPeriod
		}
	}
}

// addVerdict adds the classifier's reading as a signal, unless a listed phrase already says so.
func (p *parser) addVerdict(sign Sign, isFirm bool) {
	agreeing := []Sign{sign}
	switch sign {
	case Limited, QuotaSpent, MetLimit:
		agreeing = []Sign{Limited, QuotaSpent, Banned, NoAllowance, TooManyIPs, SharedSubnet}
	case AccountFull:
		agreeing = []Sign{AccountFull, StorageFull, TooManyIPs, NoAllowance}
	case NoCredit:
		agreeing = []Sign{NoCredit, NoAllowance}
	}
	isDocumented := slices.ContainsFunc(p.Signals, func(s Signal) bool { return s.Documented })
	isSaid := slices.ContainsFunc(p.Signals, func(s Signal) bool { return slices.Contains(agreeing, s.Sign) && !s.IsStock() })
	if !isSaid && !isDocumented {
		p.source = p.Verdict.Source
		w := wordingOf(p.Verdict.Quote, isIdentifier(p.Verdict.Quote))
		p.signal(Signal{Sign: sign, Period: w.period, Loose: true, Classified: true, Firm: isFirm}, p.Verdict.Quote)
	}
}
