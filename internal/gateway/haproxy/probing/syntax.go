package probing

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
)

// line is a statement, in words.
type line struct {
	config.Place
	words []string
}

func (l line) word(i int) string {
	if i >= len(l.words) {
		return ""
	}
	return l.words[i]
}

func (l line) keyword(i int) string { return strings.ToLower(l.word(i)) }

// after gives the word that follows a keyword.
func (l line) after(keyword string) string {
	for i := range l.words {
		if strings.EqualFold(l.words[i], keyword) {
			return l.word(i + 1)
		}
	}
	return ""
}

type section struct {
	config.Place
	kind, name string
	// from names the defaults that it takes.
	from  string
	lines []line
}

var sectionKinds = []string{
	"global", "defaults", "frontend", "backend", "listen", "peers", "userlist", "resolvers", "mailers", "cache", "program",
	"http-errors", "ring", "log-forward", "fcgi-app", "crt-store", "traces", "acme",
}

// parseSections takes lines that come before any section as a frontend's, since people paste just those.
func parseSections(text string, remarks *config.Remarks) ([]*section, error) {
	current := &section{kind: "frontend"}
	sections := []*section{current}
	var place config.Place
	// broken is the start of a line that a web page wrapped with a backslash.
	var broken line
	for text := range strings.Lines(text) {
		place.Line++
		words, closed := splitWords(text)
		l := line{cmp.Or(broken.Place, place), append(broken.words, words...)}
		broken = line{}
		switch {
		case !closed:
			return nil, place.Fault("gateway.unclosed_quote")
		case l.words == nil:
		case l.words[len(l.words)-1] == `\`:
			broken = line{l.Place, l.words[:len(l.words)-1]}
			remarks.Traps.Add(place, "haproxy.continued")
		case slices.Contains(sectionKinds, l.keyword(0)):
			current = &section{Place: place, kind: l.keyword(0), name: l.word(1), from: l.after("from")}
			sections = append(sections, current)
		default:
			current.lines = append(current.lines, l)
		}
	}
	return sections, nil
}

func splitWords(text string) (words []string, closed bool) {
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(text) && (quote != 0 || text[i] != '#'); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(text) && strings.IndexByte(` #\'"`, text[i+1]) >= 0:
			i++
			word, inWord = append(word, text[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, inWord = c, true
		case quote != 0 || c > ' ':
			word, inWord = append(word, c), true
		case inWord:
			words = append(words, string(word))
			word, inWord = word[:0], false
		}
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, quote == 0
}

// maxPeriod is the longest time that HAProxy's counters take.
const maxPeriod = (1<<31 - 1) * time.Millisecond

var timeUnits = map[string]time.Duration{
	"": time.Millisecond, "ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
}

func parseTime(text string) (time.Duration, bool) {
	suffix := strings.TrimLeft(text, "0123456789")
	count, err := strconv.ParseInt(strings.TrimSuffix(text, suffix), 10, 64)
	unit := timeUnits[strings.ToLower(suffix)]
	if err != nil || unit == 0 || count > int64(maxPeriod/unit) {
		return 0, false
	}
	return time.Duration(count) * unit, true
}

// call is one step of a sample expression: a fetch or a converter, with its arguments.
type call struct {
	name string
	args []string
}

func (c call) arg(i int) string { return line{words: c.args}.word(i) }

// parseCalls reads such as req.hdr_ip(x-forwarded-for,-1),ipmask(24). The result is never empty.
func parseCalls(text string) (calls []call) {
	for {
		end := strings.IndexAny(text+",", ",(")
		c := call{name: strings.ToLower(text[:end])}
		text = text[end:]
		if inner, found := strings.CutPrefix(text, "("); found {
			inner, text, _ = strings.Cut(inner, ")")
			c.args = strings.Split(inner, ",")
		}
		calls = append(calls, c)
		if text = strings.TrimPrefix(text, ","); text == "" {
			return calls
		}
	}
}
