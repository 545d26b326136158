package reader

import (
	"slices"
	"strings"

	"ratescope/internal/response/classifier"
	"ratescope/internal/response/scan"
)

// Openings are the ways in which a message allows another reading than its plainest.
type Openings struct {
	// BareQuota is true of a quota that is not said to count requests or to renew. It may be on storage.
	BareQuota bool
	// Exhausted says that the error has gRPC's code for a 429, which is sent for things held as well.
	Exhausted bool
	// BareLimit is true if all that an error says of its cause is that a limit was met.
	BareLimit bool
	// ListsRights is true of a list of causes of which one is bad credentials.
	ListsRights bool
	// Ban is a message that tells of a ban, but not of its reason or its length.
	Ban string
	// BanNamesCaller says that it tells who is banned. Such a ban is most often one that stays.
	BanNamesCaller bool
	// LastingBan is a message that says that a ban will not end, whatever limit led to it.
	LastingBan string
	// BadRequest and TooLarge are messages that blame the request, whatever the status says.
	BadRequest, TooLarge string
	// WrongRequest is a message that the classifier takes for a complaint about the request, though it may not be sure.
	WrongRequest string
	// Duplicate is a message that refuses a request because it was made before.
	Duplicate string
}

const (
	trafficWords = "request requests call calls api rate tokens usage later again reset resets retry wait queries"
	bareWords    = "quota quotas limit limits hit ve went are past surpassed over exhausted exceeded exceed reached the your has have been you is was client error exception"
	blameWords   = "invalid missing malformed unsupported unknown unrecognized required"
	requestParts = "parameter parameters param argument arguments field input operation specified"
	serverParts  = "response upstream memory pointer backend"
)

func (p *parser) findOpenings() {
	saysMore := false
	for _, candidate := range p.passages {
		own := candidate.ownWords()
		words := scan.Words(own)
		saysMore = saysMore || hasAny(words, trafficWords) && (candidate.sign != "" || !isIdentifier(own))
		p.Open.Exhausted = p.Open.Exhausted || strings.Contains(strings.Join(scan.Words(candidate.text), " "), "resource exhausted")
		if candidate.refusal == QuotaSpent {
			isBare := hasBareQuota(own)
			p.Open.BareQuota, saysMore = p.Open.BareQuota || isBare, saysMore || !isBare
		}
		if hasAny(words, "banned") && candidate.sign == "" && !hasAny(words, "permanent permanently forever request account key terms violation violating country region") {
			p.Open.Ban, p.Open.BanNamesCaller = candidate.text, hasAny(words, "ip address user you phone device")
		}
		if statesLastingBan(words) {
			p.Open.LastingBan = candidate.text
		}
		wrong := ratingOf(own).wrong
		if blamesRequest(words) || wrong >= overruling && len(words) > 2 && !hasAny(words, serverParts) {
			p.Open.BadRequest = candidate.text
		}
		if wrong >= classifier.Sure && len(words) > 1 || wrong >= possible && slices.ContainsFunc(p.passages, passage.saysError) {
			p.Open.WrongRequest = candidate.text
		}
		if wrong >= classifier.Sure && hasAny(words, "duplicate duplicated") {
			p.Open.Duplicate = candidate.text
		}
		if chancesOf(own)[classifier.Large] >= classifier.Sure {
			p.Open.TooLarge = candidate.text
		}
		if p.Verdict.Rival == "" && listsRights(own) {
			p.Verdict.Rival, p.Open.ListsRights = Unauthorised, true
		}
	}
	p.Open.BareQuota = p.Open.BareQuota && !saysMore
}

// statesLastingBan is false of a threat, as in "or you will be banned permanently".
func statesLastingBan(words []string) bool {
	isForever := func(word string) bool {
		return strings.HasPrefix(word, "perman") || scan.Among(word, "forever indefinitely")
	}
	at := slices.IndexFunc(words, func(word string) bool { return scan.Among(word, "banned blocked suspended") })
	return at >= 0 && slices.ContainsFunc(words[max(at-1, 0):min(at+2, len(words))], isForever) &&
		!hasAny(words, "may might can could will avoid risk result lead not temporarily")
}

// isBareLimit is true of a text that says that a limit was met, and nothing else. In another language it has two words.
func isBareLimit(text string) bool {
	words := scan.Words(text)
	return hasAny(words, "limit limits") && !slices.ContainsFunc(words, isTelling) ||
		len(words) == 2 && !isASCII(rune(words[0][0])) && wordingOf(text, false).refusal == MetLimit
}

// hasBareQuota is true if every clause that names a quota says that it is exceeded, and nothing else.
func hasBareQuota(text string) (found bool) {
	for clause := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(":().", r) }) {
		if words := scan.Words(clause); hasAny(words, "quota quotas") && !strings.Contains(clause, "/") {
			if slices.ContainsFunc(words, isTelling) || hasAny(words, "limit limits") {
				return false
			}
			found = true
		}
	}
	return found
}

func isTelling(word string) bool { return !scan.Among(word, bareWords) && !scan.IsDigit(word[0]) }

// blamesRequest is true of "missing parameter" and "operation x is unknown", but not of "invalid response" or "unknown error".
func blamesRequest(words []string) bool {
	for i, word := range words {
		isOfError := i+1 < len(words) && scan.Among(words[i+1], "error exception")
		if scan.Among(word, blameWords) && !isOfError && hasAny(words[max(0, i-8):min(len(words), i+4)], requestParts) {
			return !hasAny(words, serverParts)
		}
	}
	return false
}

// listsRights is true of a list of possible causes of which one is about rights: "wrong password or too many logins".
func listsRights(text string) bool {
	return strings.Contains(text, " or ") && slices.ContainsFunc(strings.Split(strings.ReplaceAll(text, " or ", ", "), ", "), func(part string) bool {
		words := scan.Words(part)
		return hasAny(words, "incorrect invalid wrong expired") && hasAny(words, "password key token credentials")
	})
}

// OffersWait reports whether a message names waiting for a renewal as a way out.
func (s *Signal) OffersWait() bool {
	words := scan.Words(s.Quote)
	at := slices.Index(words, "wait")
	return at > 0 && words[at-1] == "or" && hasAny(words[at:], "reset resets renew renews renewal refill refills next")
}
