package reader

import (
	"slices"
	"strings"
	"unicode"

	"ratescope/internal/response/scan"
)

// MaxBody is how much of an error's body is read. Errors say what they have to say early.
const MaxBody = 64 << 10

func (p *parser) readBody() {
	body, status := strings.TrimSpace(p.response.Body), p.response.Status
	succeeded := status > 0 && status < 400
	switch {
	case body == "":
		return
	case !succeeded:
		body = withBareCounts(unwrapped(body[:min(len(body), MaxBody)]))
		if p.CutOff = isCutOff(body); p.CutOff {
			body = withoutLastNumber(body)
		}
	case p.readGRPCTrailers(body):
		return
	case len(body) > 4096 && !mayHoldLimit(body):
		return
	}
	pairs, prose := splitBody(body)
	if !succeeded {
		p.readError(pairs, prose)
		if p.response.Status == 0 && p.Failure == "" {
			p.Failure = p.sourceBlamingRequest()
		}
		return
	}
	envelope := inspectEnvelope(body, pairs, prose)
	kept := pairs[:0]
	for _, pair := range pairs {
		if envelope.covers(pair) {
			kept = append(kept, pair)
		}
	}
	if envelope.failure == "" && !envelope.suspect {
		p.readNumbers(kept, false)
		return
	}
	p.readError(kept, envelope.prose)
	switch {
	case envelope.failure != "":
		p.Failure, p.Partial = envelope.failure, envelope.partial
	case envelope.isText:
		p.doubtText()
	case p.Find(Limited, Code429, QuotaSpent) != nil:
		p.Failure = "body"
	case envelope.oddCode != "" && p.Find(Banned, TooManyOpen, NoCredit, Overloaded, NoAllowance, MetLimit) != nil:
		p.Failure = envelope.oddCode
	case envelope.oddCode != "":
		p.Doubt = envelope.oddCode
	default:
		p.doubtText()
	}
}

// doubtText withholds the all-clear from a success whose only words read like a refusal. They may be content, so they decide nothing.
func (p *parser) doubtText() {
	if s := p.Find(Limited, QuotaSpent, Banned, TooManyOpen, NoCredit, Overloaded, NoAllowance, MetLimit, Challenge); s != nil {
		p.Doubt, p.Verdict.Unread = "body", s.Quote
	}
}

// mayHoldLimit spares a long, successful body from being parsed unless it may have an error or a budget.
func mayHoldLimit(body string) bool {
	for _, mark := range [...]string{`"error`, `"throttle`, `_usage"`, ":429"} {
		if strings.Contains(body, mark) {
			return true
		}
	}
	return false
}

// readGRPCTrailers finds gRPC-web's status in the frame that ends the body.
func (p *parser) readGRPCTrailers(body string) bool {
	if kind, _ := p.response.Header("content-type"); !strings.Contains(kind, "grpc") {
		return false
	}
	for _, header := range [...]string{"grpc-status", "grpc-message"} {
		if at := strings.LastIndex(body, header+":"); at >= 0 {
			line, _, _ := strings.Cut(body[at+len(header)+1:], "\n")
			p.source, p.value = header, strings.TrimSpace(line)
			p.readVerdict(nameOf(header))
		}
	}
	return true
}

// splitBody reads markup or pairs. Of a long page it keeps the headings and the start, for the rest is navigation.
func splitBody(body string) (pairs []scan.Pair, prose string) {
	if !strings.Contains(body, "</") && !strings.HasPrefix(body, "<h") && !strings.HasPrefix(body, "<?xml") || body[0] == '{' ||
		body[0] == '[' {
		pairs, prose = scan.Pairs(body)
		return withoutRetryPlan(joinEntries(pairs)), prose
	}
	length := 0
	for _, pair := range scan.Markup(body) {
		if length += len(pair.Value); length < 1500 && pair.Key != "li" || scan.Among(pair.Key, "title h1 h2 message") {
			pairs = append(pairs, pair)
		}
	}
	return pairs, ""
}

// withoutRetryPlan drops what a client's retry logic adds to an error, as AWS's for JavaScript does. Only a random number has
// ten decimals, and a server sends no such delay.
func withoutRetryPlan(pairs []scan.Pair) []scan.Pair {
	isPlan := func(pair scan.Pair) bool { return pair.Key == "retryDelay" || pair.Key == "retryable" }
	if slices.ContainsFunc(pairs, func(pair scan.Pair) bool {
		_, decimals, _ := strings.Cut(pair.Value, ".")
		return isPlan(pair) && len(decimals) >= 10 && !pair.Quoted
	}) {
		return slices.DeleteFunc(pairs, isPlan)
	}
	return pairs
}

// joinEntries makes one pair of a map's entry that is written as {key: "a", value: "b"}, as protocol buffers are.
func joinEntries(pairs []scan.Pair) []scan.Pair {
	joined := pairs[:0]
	for _, pair := range pairs {
		last := len(joined) - 1
		if pair.Key == "value" && last >= 0 && joined[last].Key == "key" && joined[last].Object == pair.Object {
			pair.Key = joined[last].Value
			joined = joined[:last]
		}
		joined = append(joined, pair)
	}
	return joined
}

// unreadKeys hold links, echoes of the request and stack traces, where a limit's words prove nothing.
const unreadKeys = "url uri href link links help documentation docs instance path param method stack trace traceback request config " +
	"query model input prompt upgrade"

const unreadObjects = "links help config options request"

func (p *parser) readError(pairs []scan.Pair, prose string) {
	for _, pair := range pairs {
		key := scan.Words(pair.Key)
		p.source, p.value = pair.Key, pair.Value
		switch n := nameOf(pair.Key); {
		case n.role == ShouldRetry:
			p.readVerdict(n)
		case n.secret, hasAny(key, unreadKeys) && !hasAny(key, "limit") || scan.Among(pair.Parent, unreadObjects):
		case pair.Value == "429" && hasAny(key, "code status"):
			p.signal(Signal{Sign: Code429, IsCode: true}, pair.Value)
		case hasAny(key, "violated") || hasAny(key, "policy") && hasAny(key, "name"):
			p.signal(Signal{Sign: NamesPolicy, IsCode: true}, pair.Value)
			p.readText(pair.Value, true)
		case pair.Quoted || pair.Depth > 0 && hasAny(key, "code"):
			p.readText(pair.Value, isIdentifier(pair.Value))
			p.HasMessage = p.HasMessage || pair.Quoted
			if pair.Quoted && len(prose) < maxText {
				// An unquoted key stays among the loose words, where "payload" would pass for the server's own.
				prose = strings.Replace(prose, "\n"+pair.Key+":", "\n", 1)
			}
		}
	}
	p.source = ""
	for line := range strings.Lines(prose) {
		line = strings.TrimSpace(line)
		p.readText(line, false)
		p.HasMessage = p.HasMessage || strings.Trim(line, " ,") != ""
	}
	p.Creating = speaksOfCreating(p.response.Body)
	if p.readsAsError() {
		p.classify()
	} else {
		p.forgetMessages()
	}
	p.findOpenings()
	p.readNumbers(pairs, true)
}

// readNumbers reads budgets and waits from fields, by the rules for header names.
// Outside errors, only an object that is named for a limit counts: {"limit": 50, "remaining": 70} may be a page.
func (p *parser) readNumbers(pairs []scan.Pair, isError bool) {
	isLimit := isError && (p.response.Status == 429 || p.Find(Limited, Code429, QuotaSpent, Banned) != nil)
	for _, pair := range pairs {
		n, parent := *nameOf(pair.Key), nameOf(pair.Parent)
		inBudget := parent.anchored || parent.role == Used && parent.period > 0
		if pair.Key == "seconds" && parent.role == Retry {
			n = *parent
		}
		if isLimit && pair.Depth > 1 && (parent.role == Limit || parent.role == Used) && hasAny(scan.Words(pair.Parent), countedWords) {
			// An object such as max_calls may hold a count for each period, and a total that is no budget.
			if periodOf(pair.Key) > 0 {
				p.source, p.value = pair.Key, pair.Value
				p.readField(&Field{Role: parent.role, name: nameOf("ratelimit-" + string(parent.role) + "-" + pair.Key)}, 0, 1)
			}
			if periodOf(pair.Key) > 0 || strings.HasPrefix(pair.Key, "total") && parent.role == Used {
				continue
			}
		}
		if isLimit && n.role != Retry && !n.anchored && namesReturn(scan.Words(pair.Key)) {
			n.role, n.anchored = Retry, true
		}
		if !isError && (!inBudget || n.role == Retry) || scan.Among(pair.Parent, unreadObjects) || !holdsItsRole(pair, &n) {
			continue
		}
		// A server's "backoff" is in its body. Among a log line's own fields it is the client's.
		isOwnBackOff := pair.Depth == 0 && hasAny(scan.Words(pair.Key), "backoff")
		if n.role == Retry && p.response.LooseBody && (isOwnBackOff || isSetting(p.response.Body, pair.Key)) {
			continue
		}
		if !n.anchored && inBudget {
			n.label, n.anchored = strings.Trim(parent.label+"-"+n.label, "-"), isError && n.role == Limit
			n.period = max(n.period, parent.period)
		}
		p.source, p.value = pair.Key, pair.Value
		p.readField(&Field{Role: n.role, name: &n}, 0, pair.Object+1)
	}
}

// namesReturn is true of a field that says when to come back without the word "retry": nextValidRequestDate, try_again_in.
func namesReturn(key []string) bool {
	return hasAny(key, "next") && hasAny(key, "request allowed") && hasAny(key, "at in date time") ||
		hasAny(key, "again available unblock unblocked") && hasAny(key, "at in after") ||
		len(key) == 2 && hasAny(key, "time seconds") && hasAny(key, "left remaining") ||
		hasAny(key, "blocked banned locked") && hasAny(key, "until")
}

// isSetting is true of the key "wait" in a text that has "max wait: 60s".
func isSetting(text, key string) bool {
	before, _, _ := strings.Cut(text, " "+key+":")
	word := before[len(strings.TrimRightFunc(before, unicode.IsLetter)):]
	return len(before) < len(text) && scan.Among(strings.ToLower(word), settingWords)
}

// holdsItsRole passes over fields such as "expires_at", or a "limit" that holds a sentence.
func holdsItsRole(pair scan.Pair, n *name) bool {
	switch n.role {
	case Retry, Window:
		return true
	case Reset:
		return n.anchored || n.timeUnit > 0 || hasAny(scan.Words(pair.Key), "reset resets until")
	case Limit, Remaining, Used, Cost, RefillRate, Policy:
		return pair.Value != "" && (scan.IsDigit(pair.Value[0]) || n.draft)
	}
	return false
}
