package table

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"ratescope/internal/model/match"
	"ratescope/internal/response/redact"
)

// A secret may read like any word, so it is told by where it stands. What follows one of the entrances is a name that
// only a machine or the API's staff is meant to know.
const entrances = " hook hooks webhook webhooks callback callbacks cron trigger triggers incoming inbound ipn secret private hidden" +
	" internal admin debug backdoor bypass staff ops invite unsubscribe share "

// privateNames are the words that tell, in a limit's name, that its routes are such entrances.
const privateNames = " hook hooks webhook webhooks callback callbacks cron secret hidden internal admin debug backdoor bypass staff "

// usuallyOpen are the words of the routes that APIs openly leave without a limit.
const usuallyOpen = " api health healthz healthcheck check ready readyz readiness live livez liveness ping status version docs static" +
	" assets public css js png jpg jpeg gif svg webp woff woff2 img images fonts favicon ico" +
	" robots txt sitemap xml well known openapi swagger json yaml rate limit limits usage "

// usualInside are words that follow an entrance openly.
const usualInside = " login logout signin auth oauth user users account accounts settings event events deliveries endpoints test search" +
	" orders payment payments github gitlab stripe slack paypal shopify twilio wp "

// insideHosts end the names that no customer can reach.
const insideHosts = " internal local localhost localdomain lan corp intranet "

// longestWord is the most letters of a word in a route. More are several words run together, as in a passphrase.
const longestWord = 15

// mostJoinedWords is the most that hyphens join in one segment, short of a passphrase.
const mostJoinedWords = 3

var patterns = sync.OnceValue(func() (p struct{ word, open, numbered, phrase *regexp.Regexp }) {
	// Placeholders, and a pattern's classes, escapes and flags, are matched so that they can be skipped.
	p.word = regexp.MustCompile(`\{[^}]*\}|\[[^]]*\]|\\.|\(\?[a-zP]*(<\w+>)?|[A-Z]*[a-z0-9]+|[A-Z]+`)
	p.open = regexp.MustCompile(`^v?\d{1,4}$`)
	p.numbered = regexp.MustCompile(`^([a-z]{9,}\d+|[a-z]{5,}\d{3,})$`)
	p.phrase = regexp.MustCompile(`[a-z]{3,}([-_][a-z]{3,})*`)
	return p
})

func isAmong(word, words string) bool { return strings.Contains(words, " "+word+" ") }

// IsListed reports whether the entries of docs.private or docs.public have a name, in any letter case.
func IsListed(name string, entries []string) bool {
	return name != "" && slices.ContainsFunc(entries, func(entry string) bool { return strings.EqualFold(strings.TrimSpace(entry), name) })
}

// signs are what the table shows of a route, beside its own words.
type signs struct {
	// lifts is set if the route is free of the limits around it, and isDenied if it turns plain callers away.
	lifts, isDenied bool
	// isEntrance is set if a limit of its own has a name such as deploy_hook.
	isEntrance bool
}

// hasPrivateName reports whether a limit that all of a row's callers meet, and nobody on another row, is named for an entrance.
func (b *publisher) hasPrivateName(t *Table, row int) bool {
	isPrivate := func(word string) bool { return isAmong(strings.ToLower(word), privateNames) }
	return slices.ContainsFunc(t.Rows[row].Cells[0].Limits, func(rule int) bool {
		if !slices.ContainsFunc(patterns().word.FindAllString(b.policy.Rules[rule].Name, -1), isPrivate) {
			return false
		}
		for i, other := range t.Rows {
			if slices.ContainsFunc(other.Cells, func(cell Cell) bool { return slices.Contains(cell.Limits, rule) != (i == row) && cell.Kind != Nobody }) {
				return false
			}
		}
		return true
	})
}

// secretStart is where a path begins to look private, or -1.
func secretStart(path string, s signs) int {
	p, isInside := patterns(), s.isEntrance
	for _, at := range p.word.FindAllStringIndex(path, -1) {
		word := strings.ToLower(path[at[0]:at[1]])
		switch {
		case strings.ContainsAny(word[:1], `{[\(`), p.open.MatchString(word), isAmong(word, " php html "):
		case strings.HasPrefix(word, strings.ToLower(redact.Mask)):
			// The secret here has been masked already.
			isInside = false
		case s.lifts && !isAmong(word, usuallyOpen), isInside && !isAmong(word, usuallyOpen+usualInside+entrances):
			return at[0]
		case len(word) > longestWord, p.numbered.MatchString(word):
			return at[0]
		case isAmong(word, entrances):
			isInside = true
		}
	}
	for _, at := range p.phrase.FindAllStringIndex(path, -1) {
		if phrase := path[at[0]:at[1]]; strings.Count(phrase, "-")+strings.Count(phrase, "_") >= mostJoinedWords {
			return at[0]
		}
	}
	return -1
}

// isUnder reports whether an entry of the policy's docs is a route that takes in a path, or a pattern that starts with one.
func isUnder(path string, method *match.Fact, entry string) bool {
	route := match.ParseRoute(entry)
	if route.Methods != nil && (method == nil || !slices.ContainsFunc(method.Texts, func(name string) bool { return IsListed(name, route.Methods) })) {
		return false
	}
	plain := strings.NewReplacer("^", "", "$", "", "(?i)", "", `\`, "", "(", "/").Replace(path)
	return path == entry || strings.HasPrefix(route.Path, "/") && (path == route.Path || match.Under(plain, entry))
}

// isPrivate also marks the entries that have named something.
func (b *publisher) isPrivate(names func(entry string) bool) (found bool) {
	for _, entry := range b.docs.Private {
		if names(entry) {
			b.used[entry], found = true, true
		}
	}
	return found
}

// route leaves out the hosts and paths that are private. It gives nil if none is left.
func (b *publisher) route(r Route, s signs) (kept *Route, isWhole bool) {
	hidesHost := func(host string) bool {
		if b.isPrivate(func(entry string) bool { return IsListed(host, []string{entry}) }) {
			return true
		}
		_, isAddress := match.ParseAddress(host)
		isInside := slices.ContainsFunc(strings.Split(host, "."), func(label string) bool { return isAmong(label, insideHosts) })
		isClosed := s.isDenied && (r.Path == nil || r.Path.Texts == nil)
		return !IsListed(host, b.docs.Public) && (isInside || isAddress || isClosed) && b.noteRoute(host, len(host))
	}
	hidesPath := func(path string) bool {
		names := func(entry string) bool { return isUnder(path, r.Method, entry) }
		if b.isPrivate(names) {
			return true
		} else if slices.ContainsFunc(b.docs.Public, names) {
			return false
		}
		if at := secretStart(path, s); at >= 0 || s.isDenied {
			methods := ""
			if r.Method != nil && r.Method.Texts != nil {
				// The path may be published with other methods.
				methods = strings.Join(r.Method.Texts, ",") + " "
			}
			return b.noteRoute(methods+path, len(methods)+max(at, 1))
		}
		return false
	}
	isWhole = true
	without := func(fact *match.Fact, hides func(string) bool) (left *match.Fact, isGone bool) {
		if fact == nil || fact.Texts == nil {
			return fact, false
		}
		left = new(*fact)
		left.Texts = slices.DeleteFunc(slices.Clone(fact.Texts), func(text string) bool {
			hidden := hides(text)
			if hidden {
				b.Texts, isWhole = append(b.Texts, text), false
			}
			return hidden
		})
		return left, len(left.Texts) == 0
	}
	var noHost, noPath bool
	r.Host, noHost = without(r.Host, hidesHost)
	if r.Path, noPath = without(r.Path, hidesPath); noHost || noPath {
		return nil, false
	} else if !isWhole {
		r.Example = ""
	}
	return &r, isWhole
}

// noteRoute keeps enough of a route for its writer to know it, and too little for a log to give it away.
func (b *publisher) noteRoute(text string, secretStart int) bool {
	if secretStart < len(text) {
		text = strings.ToValidUTF8(text[:min(secretStart+2, len(text))], "") + "…"
	}
	if !slices.Contains(b.Routes, text) {
		b.Routes = append(b.Routes, text)
	}
	return true
}

// mayEnclose reports whether a route's requests could be taken for the row's, if the table did not name that route.
func (row *Row) mayEnclose(inner Route) bool {
	return slices.ContainsFunc(row.Routes, func(outer Route) bool {
		if outer.Path == nil || outer.Path.Texts == nil || inner.Path == nil || inner.Path.Texts == nil {
			return true
		}
		if isKind(inner.Method, match.Other) && outer.Method != nil && outer.Method.Texts != nil && slices.Equal(outer.Path.Texts, inner.Path.Texts) {
			// Nobody takes a row that names some of a path's methods for its other ones.
			return false
		}
		return slices.ContainsFunc(inner.Path.Texts, func(path string) bool {
			path = strings.TrimPrefix(path, "^")
			switch outer.Path.Kind {
			case match.OnRoute:
				return match.Under(path, outer.Path.Texts...)
			case "is":
				return slices.Contains(outer.Path.Texts, path)
			case "prefix":
				return slices.ContainsFunc(outer.Path.Texts, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
			}
			return true
		})
	})
}
