package reader

import (
	"slices"
	"strings"

	"ratescope/internal/response/classifier"
	"ratescope/internal/response/scan"
)

// passage is one code or message of an error.
type passage struct {
	*wording
	source, text string
}

// stockWords are what clients write of any 429, whatever its cause. They say no more than the status does.
var stockWords = strings.NewReplacer("Too Many Requests", " ", "TOO MANY REQUESTS", " ", "TOO_MANY_REQUESTS", " ",
	"TooManyRequestsException", " ", "TooManyRequests", " ", "RateLimitError", " ", "rate_limit_error", " ", "RESOURCE_EXHAUSTED", " ",
	"resource_exhausted", " ", "ResourceExhausted", " ",
	"426 Upgrade Required", " ", "LimitExceededException", " limit exceeded ")

// IsStock reports whether a signal rests on such words alone.
func (s *Signal) IsStock() bool {
	own := stockWords.Replace(s.Quote)
	return s.Sign == Limited && !s.Classified && own != s.Quote && wordingOf(own, s.IsCode).sign != Limited
}

// vagueWords are the codes that gRPC and AWS send for a limit of any kind.
var vagueWords = strings.NewReplacer("RESOURCE_EXHAUSTED", " ", "resource_exhausted", " ", "ResourceExhausted", " ", "LimitExceededException", " ")

// NamesRate reports whether a signal is a standard term that is said of nothing but a rate.
func (s *Signal) NamesRate() bool {
	own := vagueWords.Replace(s.Quote)
	return s.Sign == Limited && !s.Loose && (own == s.Quote || wordingOf(own, s.IsCode).sign == Limited)
}

// ownWords returns what the server said in a passage. A client puts what it was doing first, as in
// "Error updating wallet balance: 429", and that is no sign of the cause. Neither is its plan to retry, or the URL.
func (p passage) ownWords() string {
	text := p.text
	if _, name, found := strings.Cut(text, "#"); found && isIdentifier(text) {
		text = name
	}
	if _, logged, found := strings.Cut(text, ` err="`); found {
		text = logged
	}
	for _, plan := range [...]string{". Will try again", ". Will retry", " for url"} {
		text, _, _ = strings.Cut(text, plan)
	}
	parts := strings.Split(text, ": ")
	for i := len(parts) - 2; i >= 0; i-- {
		if words := scan.Words(parts[i]); namesTask(words) && !hasAny(words, "many exceeded reached") {
			parts = parts[i+1:]
			break
		}
	}
	own := stockWords.Replace(strings.Join(parts, ": "))
	if rest := stockFaults.Replace(own); rest != own && len(scan.Words(rest)) > 8 {
		return rest
	}
	return own
}

// stockFaults are what servers and clients write of any 500. A long message beside them says more.
var stockFaults = strings.NewReplacer("Internal Server Error", " ", "InternalServerError", " ")

// isLogLine is true of a line that starts with a date or a time of day.
func isLogLine(text string) bool {
	start := strings.TrimLeft(text, "[ ")
	start = start[:len(start)-len(strings.TrimLeft(start, "0123456789-/:."))]
	return len(start) >= len("00:00:00")
}

// namesTask is true of "failed to ...", "could not ..." and "error fetching ...".
func namesTask(words []string) bool {
	for i := 1; i < len(words); i++ {
		if scan.Among(words[i-1], "failed unable") && scan.Among(words[i], "to after") || words[i-1] == "could" && words[i] == "not" ||
			words[i-1] == "error" && (strings.HasSuffix(words[i], "ing") || scan.Among(words[i], "while when during")) {
			return true
		}
	}
	return false
}

// speaksOfCreating is true of a short text that names the making or keeping of something, and no count of requests.
func speaksOfCreating(body string) bool {
	if len(body) > maxText || !strings.Contains(body, "uota") {
		return false
	}
	words := scan.Words(strings.ReplaceAll(body, "requests.exceptions", ""))
	return hasAny(words, "create creating storing storage provision provisioning allocate allocating") && !hasAny(words, "requests calls operations later")
}

// tellingPassages leaves out ids, the lines of a log and a client's stock words. Of the rest it keeps the last, as a log ends with its failure.
func (p *parser) tellingPassages() (telling []passage) {
	// If a field names a limit, the loose words around the fields are a client's.
	fieldSays := slices.ContainsFunc(p.passages, func(other passage) bool {
		return other.source != "" && other.refusal == Limited && !isIdentifier(other.text)
	})
	for _, candidate := range slices.Backward(p.passages) {
		if fieldSays && candidate.source == "" && candidate.sign == "" {
			continue
		}
		isRepeat := slices.ContainsFunc(telling, func(other passage) bool { return other.text == candidate.text })
		if !isRepeat && len(telling) < maxPassages && candidate.hintsAtCause() {
			telling = append(telling, candidate)
		}
	}
	slices.Reverse(telling)
	// Beside a passage that is clear, the stray lines of a log would only add up to a reading of their own.
	if slices.ContainsFunc(telling, passage.isClear) {
		return slices.DeleteFunc(telling, func(other passage) bool {
			_, chance := chancesOf(other.ownWords()).Likeliest()
			return other.sign == "" && (other.source == "" && !other.isClear() || chance < likely)
		})
	}
	return telling
}

// reasonSigns are what a status's own name says, in a body that was pasted without its status.
var reasonSigns = map[string]Sign{" forbidden ": Unauthorised, " service unavailable ": Unavailable, " bad gateway ": Transient}

// findReasonPhrase reads a message that is nothing but the name of a status, such as {"message": "Forbidden"}.
func (p *parser) findReasonPhrase() {
	for _, candidate := range p.passages {
		if sign := reasonSigns[candidate.joined]; sign != "" && p.response.Status == 0 {
			p.source = candidate.source
			p.signal(Signal{Sign: sign, Loose: true}, candidate.text)
		}
	}
}

// sourceBlamingRequest names the part of an error that calls the request wrong, as in {"error": "invalid_cursor"}.
func (p *parser) sourceBlamingRequest() string {
	for _, candidate := range p.passages {
		isErrorField := strings.Contains(strings.ToLower(candidate.source), "error") ||
			candidate.source == "message" && strings.Contains(p.response.Body, `"error`)
		if isErrorField && hasAny(candidate.words, "invalid missing malformed unsupported") {
			return candidate.source
		}
	}
	if p.Open.WrongRequest != "" && len(p.Budgets) == 0 {
		return "body"
	}
	return ""
}

// hintsAtCause is false of ids, times and stray words, of which the classifier knows too little to favour any cause.
func (p passage) hintsAtCause() bool {
	chances := chancesOf(p.ownWords())
	_, chance := chances.Likeliest()
	return chances[classifier.Other] < likely && (chance >= possible || p.sign != "")
}

func (p passage) saysError() bool {
	return hasAny(p.words, "error exception failed") || strings.Contains(p.joined, " went wrong ")
}

// isClear reports whether the classifier is sure of a cause from this passage alone.
func (p passage) isClear() bool {
	label, chance := chancesOf(p.ownWords()).Likeliest()
	return label != classifier.Other && label != classifier.Fault && chance >= classifier.Sure
}

// findUnread notes a sentence of the server's own that neither a phrase nor the classifier could read.
func (p *parser) findUnread() {
	for _, s := range p.Signals {
		if s.Sign != Code429 && s.Sign != NamesPeriod && !s.IsStock() {
			return
		}
	}
	for _, candidate := range p.passages {
		isSentence := len(candidate.words) > 1 && !isIdentifier(candidate.text) || len(candidate.words) == 1 && !isASCII(rune(candidate.text[0]))
		isServers := candidate.source != "" || !p.response.LooseBody
		if isSentence && isServers && candidate.sign == "" && len(candidate.amounts) == 0 && !strings.Contains(candidate.text, "429") {
			p.Verdict.Unread = candidate.text
			return
		}
	}
}

// errorSenses are the groups of words of which an error's message has at least one, and a recipe none.
const errorSenses = "=many =often =calls =limit =spent =size =quota =money =unpaid =pay =plan =parallel =busy =rights =human =lock =broke " +
	"=wire =ended =old =odd =barred"

// retryRequests are how a program, and not a recipe, asks for a wait.
var retryRequests = []string{" please try again ", " try again later ", " you must wait ", " you can request "}

// readsAsError reports whether a text with no status and no standard term may be an error at all.
func (p *parser) readsAsError() bool {
	if p.response.Status > 0 || len(p.Fields) > 0 {
		return true
	}
	isBareRetry := len(p.passages) == 1 && len(p.passages[0].words) <= 8 && hasAny(p.passages[0].words, "try retry")
	asksToWait := func(text passage) bool {
		return len(text.words) <= 25 && slices.ContainsFunc(retryRequests, func(phrase string) bool { return strings.Contains(text.joined, phrase) })
	}
	return isBareRetry || slices.ContainsFunc(p.passages, asksToWait) ||
		slices.ContainsFunc(p.Signals, func(s Signal) bool { return s.Sign != NamesPeriod && (s.Sign != Transient || s.IsCode) }) ||
		slices.ContainsFunc(p.passages, func(text passage) bool {
			// Words of time are as common in a recipe, so the classifier vouches only for the other causes.
			chances := chancesOf(text.ownWords())
			label, _ := chances.Likeliest()
			return text.source != "" || chances[classifier.Fault]+chances[classifier.Busy] >= classifier.Sure || label > classifier.Limit && text.isClear() || text.saysError() || hasAny(text.words, "retry") ||
				slices.ContainsFunc(Features(text.text), func(feature string) bool { return scan.Among(feature, errorSenses) })
		})
}

// forgetMessages drops what was read from a text that is no error. A recipe also says "wait 10 minutes".
func (p *parser) forgetMessages() {
	p.Signals, p.amounts = nil, nil
	p.Hints = slices.DeleteFunc(p.Hints, func(h Hint) bool { return h.Rank == Sentence })
}
