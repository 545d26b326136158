package diagnosis

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/response/classifier"
	"ratescope/internal/response/reader"
	"ratescope/internal/response/redact"
)

// rival is a second reading of a message.
type rival struct {
	sign  reader.Sign
	label classifier.Label
	cause Cause
}

// rivals are in the order in which they are preferred.
var rivals = []rival{
	{reader.NoCredit, classifier.Billing, Billing},
	{reader.AccountFull, classifier.Full, Other},
	{reader.TooLarge, classifier.Large, Other},
	{reader.Unauthorised, classifier.Auth, Auth},
}

// findOpenError handles the errors whose plainest reading is often wrong: a bare ban, and a server error that blames the request.
func (j *judgement) findOpenError() bool {
	open, rights, fault := j.clues.Open, j.clues.Find(reader.Unauthorised), j.clues.Find(reader.Transient)
	isServerError := j.Status == 500 || j.Status == 0 && fault != nil && strings.Contains(strings.ToLower(fault.Quote), "internal server error")
	switch {
	case j.hasWait() || j.clues.Find(reader.Overloaded, reader.Unavailable, reader.TooLarge) != nil:
	case open.Ban != "" && (j.Status == 0 || j.Status == 403) && (rights == nil || rights.Classified):
		why := ground{code: "says", certainty: Guess, quote: open.Ban}
		if j.readFirst, j.remedy = true, "or.ban"; open.BanNamesCaller {
			return j.conclude(Auth, Fix, why)
		}
		j.Alternative = Auth
		return j.conclude(Rate, Backoff, why)
	case isServerError && j.clues.Verdict.DeniesRights && rights != nil:
		j.remedy = "bad_request_as_fault"
		return j.conclude(Auth, Fix, ground{code: "says", certainty: Guess, source: rights.Source, quote: rights.Quote})
	case isServerError && cmp.Or(open.TooLarge, open.BadRequest) != "":
		j.remedy = "bad_request_as_fault"
		return j.conclude(Other, Fix, ground{code: "says", certainty: Guess, quote: cmp.Or(open.TooLarge, open.BadRequest)})
	}
	return false
}

// findDoubt qualifies the advice to retry a limit when the message may mean something that no wait cures, or was not understood.
func (j *judgement) findDoubt() {
	if j.clues.Verdict.IsGuess {
		j.why.certainty = Guess
	}
	if !j.Cause.IsLimit() || j.Action == Fix || j.readFirst {
		return
	}
	verdict, isNamed := &j.clues.Verdict, j.namesItsLimit()
	for _, row := range rivals {
		signal := j.clues.Find(row.sign)
		isOutweighed := signal != nil && (row.cause != Auth && j.headersOutweigh(signal) && !j.endsByItself(signal) && !isNamed ||
			row.cause == Auth && !isNamed && !j.hasWait())
		if isOutweighed || verdict.Rival == row.sign && (!isNamed || j.Action == Backoff && j.period == 0) {
			j.Alternative, j.readFirst, j.remedy = row.cause, true, "or."+string(row.cause)
			j.rival, j.why.certainty = ground{code: "rival", certainty: Guess, quote: verdict.Quote}, Guess
			if j.clues.Open.ListsRights && j.Action == Backoff && j.Status < 404 {
				// Each retry with a wrong password brings a lockout nearer.
				j.Cause, j.Alternative, j.Action, j.when, j.rival = Auth, "", Fix, ground{}, ground{}
			}
			return
		}
	}
	restsOnWords := j.Action == Backoff && j.Status != 429 && len(j.Limits) == 0 && j.clues.Find(reader.Code429) == nil
	if j.why.code == "unnamed_limit" && j.Action == Backoff {
		// "Widget limit reached" may count acts, which time forgives, or things, which it does not.
		j.Alternative, j.readFirst, j.remedy, j.why.certainty = Other, true, "or.other", Guess
		return
	}
	if restsOnWords && j.why.certainty == Guess {
		j.readFirst, j.remedy = true, "unsure"
		return
	}
	if verdict.Unread == "" || isNamed {
		return
	}
	j.rival = ground{code: "not_understood", quote: verdict.Unread}
	switch {
	case j.Status == 403 && !j.hasWait():
		// The request that took the last of a budget may have been refused for its rights.
		j.Alternative, j.readFirst, j.remedy, j.why.certainty = Auth, true, "or.auth", Guess
	case j.Action == Backoff && j.blamed == nil:
		j.readFirst, j.remedy, j.why.certainty = true, "unread", Guess
	}
}

// namesItsLimit reports whether the words of a response speak of a limit, and not only its status and headers.
func (j *judgement) namesItsLimit() bool {
	return slices.ContainsFunc(j.clues.Signals, func(s reader.Signal) bool {
		return s.Documented || slices.Contains(limitSigns, s.Sign) && s.Sign != reader.Code429 && !s.IsStock()
	})
}

// maxWords is how many deciding words are shown.
const maxWords = 5

// decidingWords quotes the words on which the classifier's reading rests. Credentials are masked before the text is split.
func (j *judgement) decidingWords(g ground) string {
	label := j.clues.Verdict.Label
	switch g.code {
	case "classified":
	case "rival":
		at := slices.IndexFunc(rivals, func(row rival) bool { return row.cause == j.Alternative })
		label = rivals[at].label
	default:
		return ""
	}
	words := classifier.Trained().DecidingWords(redact.Text(g.quote), label)
	return strings.Join(words[:min(len(words), maxWords)], ", ")
}
