package reader

import (
	"slices"
	"strings"

	"ratescope/internal/response/classifier"
	"ratescope/internal/response/language"
	"ratescope/internal/response/scan"
)

// Verdict is what the classifier makes of an error's codes and messages together.
type Verdict struct {
	// Label is the likeliest reading of text, which is the codes and messages that spoke of a cause.
	Label classifier.Label
	text  string
	// Source and Quote are the field that says it best.
	Source, Quote string
	// Rival is a reading that no wait cures, and that is too likely to pass over though it is not sure.
	Rival Sign
	// Unread is a message that was not understood, in a response that names no cause elsewhere.
	Unread string
	// IsGuess says that Label became a signal though it is not sure.
	IsGuess bool
	// DeniesRights says that the text is about rights beyond reasonable doubt.
	DeniesRights bool
	// Renews says that the words speak of time, or of something that is used up and comes back, such as calls or downloads.
	Renews bool
	// Lasting is the likeliest of the readings that no wait cures. LeansLasting says that together they outweigh a limit
	// over time, and MayLast that they cannot be ruled out.
	Lasting               Sign
	LeansLasting, MayLast bool
}

const (
	// overruling is what it takes to call something else what a listed phrase calls a limit.
	overruling = classifier.Certain * 90 / 100
	likely     = classifier.Certain * 50 / 100
	possible   = classifier.Certain * 25 / 100
	ruledOut   = classifier.Certain * 5 / 100
	// maxPassages bounds how many of a long log's lines are read together.
	maxPassages = 4
)

var labelSigns = [classifier.Labels]Sign{
	classifier.Rate: Limited, classifier.Quota: QuotaSpent, classifier.Limit: MetLimit, classifier.Parallel: TooManyOpen,
	classifier.Busy: Overloaded, classifier.Billing: NoCredit, classifier.Auth: Unauthorised, classifier.Large: TooLarge,
	classifier.Full: AccountFull, classifier.Bot: Challenge, classifier.Locked: Locked,
	classifier.Outdated: Outdated, classifier.Fault: Transient,
}

// Sign returns the sign that stands for the likeliest reading.
func (v *Verdict) Sign() Sign { return labelSigns[v.Label] }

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

// rating is what the classifier makes of one text.
type rating struct {
	// chances counts a wrong request as Other, because it says nothing about limits. wrong is its own chance.
	chances classifier.Scores
	wrong   int32
	renews  bool
}

var ratings memo

func ratingOf(text string) *rating {
	return ratings.get(text, func(text string) any {
		features := Features(text)
		r := &rating{chances: classifier.Trained().Classify(features)}
		r.wrong, r.chances[classifier.Wrong] = r.chances[classifier.Wrong], 0
		r.chances[classifier.Other] += r.wrong
		r.renews = slices.ContainsFunc(features, func(feature string) bool { return scan.Among(feature, renewalFeatures) })
		return r
	}).(*rating)
}

func chancesOf(text string) *classifier.Scores { return &ratingOf(text).chances }

// renewalFeatures are the words, and groups of words, that show a limit to be on use over time.
const renewalFeatures = "=calls =acts =often =again =lately =long =short query usage api"

// Renews reports whether a signal's own words speak of time, or of something that is used up and comes back.
func (s *Signal) Renews() bool { return ratingOf(passage{text: s.Quote}.ownWords()).renews }

// weighLasting compares the readings that no wait cures with a limit over time.
func (v *Verdict) weighLasting() {
	r := ratingOf(v.text)
	best, lasting := classifier.Full, r.wrong
	for _, label := range [...]classifier.Label{classifier.Full, classifier.Large, classifier.Billing, classifier.Auth} {
		if lasting += r.chances[label]; r.chances[label] > r.chances[best] {
			best = label
		}
	}
	passing := r.chances[classifier.Rate] + r.chances[classifier.Quota] + r.chances[classifier.Limit] + r.chances[classifier.Parallel]
	v.Lasting, v.LeansLasting, v.MayLast = labelSigns[best], lasting > max(passing, likely), lasting >= possible
}

// classify reads the passages that speak of a cause as one text, and lets the result add to the phrases' signals or overrule them.
func (p *parser) classify() {
	telling := p.tellingPassages()
	texts := make([]string, len(telling))
	for i, passage := range telling {
		texts[i] = passage.ownWords()
	}
	v := &p.Verdict
	if v.text = strings.Join(texts, "\n"); v.text == "" {
		p.findReasonPhrase()
		p.findUnread()
		return
	}
	chances := chancesOf(v.text)
	label, chance := chances.Likeliest()
	if p.Open.BareLimit = isBareLimit(v.text); p.Open.BareLimit && label > classifier.Limit {
		// Words with no subject cannot show that a limit is on things or sizes.
		label, chance = classifier.Limit, classifier.Sure
	}
	v.Label = label
	v.weighLasting()
	v.Renews = slices.ContainsFunc(telling, func(text passage) bool {
		return (text.sign != "" || !isIdentifier(text.text)) && ratingOf(text.ownWords()).renews
	})
	best := int32(-1)
	for i, passage := range telling {
		if own := chancesOf(texts[i])[label]; own > best {
			best, v.Source, v.Quote = own, passage.source, passage.text
		}
	}
	// Another line of a log may only be the client's complaint that it has no token.
	v.DeniesRights = label == classifier.Auth && chance >= overruling && (v.Source != "" || !p.response.LooseBody || len(p.passages) == 1)
	if chance >= p.chanceNeeded(label) && label != classifier.Other {
		p.overrule(label, chances)
		p.addVerdict(labelSigns[label], chance >= overruling)
		return
	}
	if p.takesGuess(label, chances) {
		p.addVerdict(labelSigns[label], false)
		v.IsGuess = true
	}
	for _, rival := range [...]classifier.Label{classifier.Full, classifier.Billing} {
		if chances[rival] >= possible && (!v.IsGuess || rival != label) {
			v.Rival = labelSigns[rival]
		}
	}
	p.findUnread()
}

// takesGuess reports whether a reading that is not sure serves better than what the status and the phrases say without it.
func (p *parser) takesGuess(label classifier.Label, chances *classifier.Scores) bool {
	_, chance := chances.Likeliest()
	isVague := !slices.ContainsFunc(p.Signals, func(s Signal) bool { return s.Sign != MetLimit && s.Sign != Transient && s.Sign != NamesPeriod })
	switch status := p.response.Status; {
	case label == classifier.Other || !isVague:
		return false
	case label <= classifier.Limit && chance >= likely && (status == 0 || status >= 400) &&
		slices.ContainsFunc(p.passages, func(text passage) bool { return text.sign == Limited }):
		// An error that names a rate limit, though with no word for meeting it.
		return true
	case label == classifier.Fault:
		return len(p.Signals) == 0 && status == 0 && chance+chances[classifier.Busy] >= likely
	case status == 403:
		// APIs send their limits as 403 too.
		return label < classifier.Limit && chance >= likely && chances[classifier.Auth] < ruledOut
	case len(p.Signals) == 0 && status == 0:
		isOnlyCause := chance >= likely && chance+chances[classifier.Other] >= overruling && slices.ContainsFunc(p.passages, passage.saysError)
		return isOnlyCause || chance >= possible && chances[classifier.Other] < possible && len(p.Hints) == 0
	default:
		// "Limit reached" and "try again later" name no cause, and neither does a status that APIs send for anything.
		return chance >= likely && chances[classifier.Other] < ruledOut && (status == 0 || status == 400 || status == 500) && p.Period() == nil
	}
}

// chanceNeeded is how sure the classifier must be for a label to count. It takes more to go against a phrase, a 429 or a 503.
func (p *parser) chanceNeeded(label classifier.Label) int32 {
	isCalledLimit := slices.ContainsFunc(p.Signals, func(s Signal) bool { return (s.Sign == Limited || s.Sign == QuotaSpent) && !s.IsStock() })
	isFull429 := label == classifier.Full && p.response.Status == 429
	switch {
	case isFull429 && strings.Contains(strings.ToLower(p.Verdict.text), "too many"):
		// "Too many projects created" may as well be too many today, so it keeps both readings.
		return classifier.Certain + 1
	case isFull429, label == classifier.Large && p.response.Status == 429, isCalledLimit && label > classifier.Limit,
		p.response.Status == 503 && label != classifier.Busy && label != classifier.Fault && label != classifier.Parallel:
		return overruling
	}
	return classifier.Sure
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
	if met := p.Find(MetLimit); sign == MetLimit && met != nil {
		met.Loose = false
		return
	}
	isSaid := slices.ContainsFunc(p.Signals, func(s Signal) bool { return slices.Contains(agreeing, s.Sign) && !s.IsStock() })
	if !isSaid && !isDocumented {
		p.source = p.Verdict.Source
		w := wordingOf(p.Verdict.Quote, isIdentifier(p.Verdict.Quote))
		p.signal(Signal{Sign: sign, Period: w.period, Loose: true, Classified: true, Firm: isFirm}, p.Verdict.Quote)
	}
}
