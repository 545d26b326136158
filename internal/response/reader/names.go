package reader

import (
	"slices"
	"strings"

	"ratescope/internal/response/redact"
	"ratescope/internal/response/scan"
)

// name is what the name of a header or a body's field says, split into prefix, role, resource and period.
type name struct {
	role Role
	// family is shared by the names of one budget, and label is the part of it that is worth showing.
	family, label string
	// anchored names speak of limits beyond doubt. Others count only if their family makes a whole budget.
	anchored bool
	kind     Kind
	unit     string
	period   float64
	// timeUnit is the length in seconds of the unit that the name gives its value, or 0.
	timeUnit float64
	// bare names have no role word, as in X-Rate-Limit.
	bare, draft, advisory, money, quota, secret bool
	// provider is set if only one provider sends this header. kept is the answer of KeepsHeader.
	provider *Provider
	kept     bool
	// refuses says that the header is sent only with a refusal, whatever the status.
	refuses bool
}

var parsedNames memo

func nameOf(text string) *name {
	if len(text) > 100 {
		text = ""
	}
	return parsedNames.get(text, func(text string) any {
		parsed := parseName(text)
		parsed.provider = providerMarkedBy(text)
		parsed.refuses = parsed.provider != nil && strings.EqualFold(text, parsed.provider.RefusalHeader)
		parsed.kept = parsed.mayMatter() || parsed.provider != nil || scan.Among(strings.ToLower(text), contextHeaders)
		return parsed
	}).(*name)
}

// nameWords splits a name so that RateLimit, Rate-Limit and ratelimit all give one word.
func nameWords(text string) (words []string) {
	if strings.Contains(text, "-") {
		// HTTP/2 lowers the case of header names, so their capitals must not matter.
		text = strings.ToLower(text)
	}
	for _, segment := range scan.Words(text) {
		for _, word := range unglue(segment) {
			last := len(words) - 1
			switch {
			case last >= 0 && words[last] == "rate" && word == "limited":
				words[last] = "ratelimited"
			case last >= 0 && words[last] == "rate" && strings.HasPrefix(word, "limit"):
				words[last] = "ratelimit"
			case last >= 0 && word == "rate" && scan.Among(words[last], "fill refill replenish restore leak"):
				words[last] = "fillrate"
			case last >= 0 && scan.IsDigit(words[last][0]) && unitLength(word) >= 1:
				words[last] += word
			default:
				words = append(words, word)
			}
		}
	}
	return words
}

func unglue(segment string) (words []string) {
	for rest := segment; rest != ""; {
		i := 0
		for i < len(gluedWords) && !strings.HasPrefix(rest, gluedWords[i]) {
			i++
		}
		if i < len(gluedWords) {
			words, rest = append(words, gluedWords[i]), rest[len(gluedWords[i]):]
		} else if before, _, found := strings.Cut(segment, "ratelimit"); found {
			return strings.Fields(before + " ratelimit")
		} else {
			return cutRoleSuffix(segment)
		}
	}
	return words
}

func cutRoleSuffix(segment string) []string {
	for _, role := range [...]string{"limit", "remaining", "reset"} {
		if owner, found := strings.CutSuffix(segment, role); found && len(owner) > 1 {
			return []string{owner, role}
		}
	}
	return []string{segment}
}

func hasAny(words []string, list string) bool {
	for _, word := range words {
		if scan.Among(word, list) {
			return true
		}
	}
	return false
}

func parseName(text string) *name {
	words := nameWords(text)
	n := &name{kind: OverTime, anchored: hasAny(words, anchorWords), quota: slices.Contains(words, "quota")}
	if redact.IsSecretName(text) {
		return &name{secret: true}
	}
	if len(words) == 0 || !n.anchored && hasAny(words, foreignWords) {
		return &name{}
	}
	n.advisory = slices.Contains(words[:min(2, len(words))], "beta")
	n.draft = strings.HasPrefix(strings.TrimPrefix(strings.ToLower(text), "beta-"), "ratelimit")
	n.money = !n.anchored && hasAny(words, moneyWords)
	n.role, n.bare = roleOf(words, n.anchored)
	n.describe(words)
	counts := n.role == Limit || n.role == Remaining || n.role == Used || n.role == Reset
	isCounter := hasAny(words, countedWords) && !hasAny(words, "count total current next expires ttl") ||
		n.period > 0 && hasAny(words, "limit remaining count")
	n.anchored = n.anchored || n.role == Retry || counts && (isCounter || n.role != Limit && slices.Contains(words, "limit"))
	return n
}

func roleOf(words []string, anchored bool) (role Role, bare bool) {
	last := words[len(words)-1]
	afterAnchor := len(words) > 1 && scan.Among(words[len(words)-2], anchorWords)
	switch {
	case hasAny(words, "retry") && hasAny(words, "should"), last == "retryable":
		return ShouldRetry, false
	case hasAny(words, "retry wait backoff") && hasAny(words, "total cumulative elapsed initial base"):
		// A client's setting, or the sum of its own waits.
		return "", false
	case hasAny(words, "retry") && hasAny(words, "after in at delay pushback ms seconds") && !hasAny(words, "max count"),
		hasAny(words, "wait backoff cooldown") && (anchored || len(words) == 1 || hasAny(words, "seconds ms time for")):
		return Retry, false
	case hasAny(words, "error errors mitigated overloaded") && !hasAny(words, "limit"),
		words[0] == "grpc" && scan.Among(last, "status message"):
		return ErrorCode, false
	case hasAny(words, "time") && hasAny(words, "remaining left"):
		return Reset, false
	case last == "status" && !anchored && hasAny(words, "limit"), last == "rl":
		return Remaining, false
	case hasAny(words, "max maximum") && last == "available", last == "limit" && hasAny(words, "usage"), last == "budget":
		return Limit, false
	case len(words) > 1 && hasAny(words, "total count") && !anchored && !hasAny(words, "limit used "+countedWords) && periodOf(last) == 0:
		// The size of a collection.
		return "", false
	case afterAnchor && scan.Among(last, labelWords):
		return Label, false
	case afterAnchor && scan.Among(last, scopeWords):
		return Scope, false
	case afterAnchor && scan.Among(last, markerWords), last == "ratelimited", last == "throttled":
		return Marker, false
	}
	for _, row := range roleWords {
		if hasAny(words, row.words) {
			return row.role, false
		}
	}
	if anchored && (scan.Among(last, anchorWords) || scan.Among(last, countedWords) || scan.Among(last, "value burst") ||
		periodOf(last) > 0) {
		return Limit, true
	}
	if anchored {
		return Unknown, true
	}
	return "", false
}

// describe sorts the words that are not the role into the budget's family, label, kind, unit and period.
func (n *name) describe(words []string) {
	var family, label []string
	anchor := 0
	for anchor < len(words) && !scan.Among(words[anchor], anchorWords) {
		anchor++
	}
	isTime := n.role == Retry || n.role == Reset || n.role == Window
	for i, word := range words {
		// A plural is the value's unit, and a singular the budget's period. x-ms- is Microsoft.
		if isTime && strings.HasSuffix(word, "s") && unitLength(word) > 0 && (i != 1 || words[0] != "x") {
			n.timeUnit = unitLength(word)
			continue
		}
		if isRoleWord(word) || scan.Among(word, fillerWords) && word != "x" ||
			i == len(words)-1 && (n.role == Label || n.role == Scope || n.role == Marker) {
			continue
		}
		family = append(family, word)
		n.period = max(n.period, periodOf(word))
		isVendor := i < anchor && anchor < len(words) && !scan.Among(word, ownerWords) && periodOf(word) == 0 &&
			!scan.Among(word, countedWords)
		if !isVendor && !scan.Among(word, anchorWords) && word != "x" {
			label = append(label, word)
		}
		if scan.Among(word, unitWords) {
			n.unit = word
		}
	}
	switch {
	case hasAny(words, inFlightWords):
		n.kind = InFlight
	case hasAny(words, "ips addresses"):
		n.kind = Addresses
	case hasAny(words, "network subnet"):
		n.kind = Subnet
	}
	n.family, n.label = strings.Join(family, "-"), strings.Join(label, "-")
}

func isRoleWord(word string) bool {
	for _, row := range roleWords {
		if scan.Among(word, row.words) {
			return true
		}
	}
	return false
}

// periodOf is the length of the period that one word names ("day", "hourly", "24hour", "10s"), or 0.
func periodOf(word string) float64 {
	if period := adverbPeriod(word); period > 0 {
		return period
	}
	if count, unit, counted := cutNumber(word); counted {
		return count * unitLength(unit)
	}
	if len(word) > 2 && !strings.HasSuffix(word, "s") && unitLength(word) >= 1 {
		return unitLength(word)
	}
	return 0
}

// IsLimitHeader reports whether a header's name speaks of a limit or of when to retry.
// Names that say less, such as X-Acme-Left, count only in company, so ask Read whether a response has budgets.
func IsLimitHeader(header string) bool {
	n := nameOf(header)
	return n.role != "" && n.anchored
}

// contextHeaders say nothing of limits, but change how limit headers read.
const contextHeaders = "date x-mock-date age via server content-type cf-cache-status x-cache access-control-allow-origin " +
	"access-control-expose-headers access-control-allow-credentials"

// KeepsHeader reports whether a diagnosis may depend on a header, so that a caller can drop all others.
func KeepsHeader(header string) bool { return nameOf(header).kept }

func (n *name) mayMatter() bool {
	switch n.role {
	case Limit, Remaining, Used, Reset, Window, ErrorCode, ShouldRetry:
		return true
	}
	return n.role != "" && n.anchored
}
