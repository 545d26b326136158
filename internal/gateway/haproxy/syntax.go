package haproxy

import (
	"cmp"
	"regexp"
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
	// spans has where each word is written, with its quotes.
	spans []span
	// guard is the .if or .elif that the line is under, if any.
	guard config.Place
}

// span is part of a line. Its columns count bytes from 0, and end is past the last.
type span struct{ line, start, end int }

func (l line) word(i int) string {
	if i < 0 || i >= len(l.words) {
		return ""
	}
	return l.words[i]
}

func (l line) keyword(i int) string { return strings.ToLower(l.word(i)) }

// find gives the place of a keyword, or -1.
func (l line) find(keyword string) int {
	return slices.IndexFunc(l.words, func(word string) bool { return strings.EqualFold(word, keyword) })
}

// after gives the word that follows a keyword.
func (l line) after(keyword string) string {
	if i := l.find(keyword); i >= 0 {
		return l.word(i + 1)
	}
	return ""
}

// part is the words from one place up to another.
func (l line) part(start, end int) line {
	end = min(end, len(l.words))
	start = min(start, end)
	l.words, l.spans = l.words[start:end], l.spans[start:end]
	return l
}

func (l line) from(start int) line { return l.part(start, len(l.words)) }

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

// parser reads files one after another, as HAProxy does.
type parser struct {
	sections []*section
	// continued has the lines that a web page wrapped with a backslash.
	continued   []config.Place
	environment map[string]string
}

// parse takes lines that come before any section as a frontend's, since people paste just those.
func (p *parser) parse(file config.File) error {
	current := &section{Place: config.Place{File: file.Name, Line: 1}, kind: "frontend"}
	p.sections = append(p.sections, current)
	place := config.Place{File: file.Name}
	var broken line
	var guards []config.Place
	for text := range strings.Lines(file.Text) {
		place.Line++
		words, spans, closed := splitWords(text, place.Line)
		l := line{Place: cmp.Or(broken.Place, place), words: append(broken.words, p.expand(words)...), spans: append(broken.spans, spans...)}
		broken = line{}
		switch keyword := l.keyword(0); {
		case !closed:
			return place.Fault("gateway.unclosed_quote")
		case l.words == nil:
		case l.words[len(l.words)-1] == `\`:
			broken, p.continued = l.part(0, len(l.words)-1), append(p.continued, place)
		case keyword == ".if":
			guards = append(guards, place)
		case keyword == ".elif" || keyword == ".else":
			guards = append(guards[:max(len(guards)-1, 0)], place)
		case keyword == ".endif":
			guards = guards[:max(len(guards)-1, 0)]
		case slices.Contains(sectionKinds, keyword):
			current = &section{Place: place, kind: keyword, name: l.word(1), from: l.after("from")}
			p.sections = append(p.sections, current)
		case keyword == "setenv" || keyword == "presetenv":
			p.environment[l.word(1)] = l.word(2)
		default:
			if len(guards) > 0 {
				l.guard = guards[len(guards)-1]
			}
			current.lines = append(current.lines, l)
		}
	}
	return nil
}

// expand fills in the variables that the file itself has set.
func (p *parser) expand(words []string) []string {
	for i := range words {
		if name, found := config.Unset(words[i]); found && p.environment[name] != "" {
			words[i] = strings.ReplaceAll(words[i], config.MarkUnset(name), p.environment[name])
		}
	}
	return words
}

var variable = regexp.MustCompile(`^\$(?:\{([A-Za-z_][\w.]*)(?:-([^}]*))?\}|([A-Za-z_]\w*))`)

func splitWords(text string, number int) (words []string, spans []span, closed bool) {
	var word []byte
	var quote byte
	start := -1
	for i := 0; i <= len(text); i++ {
		if i == len(text) || quote == 0 && (text[i] <= ' ' || text[i] == '#') {
			if start >= 0 {
				words, spans = append(words, string(word)), append(spans, span{number, start, i})
			}
			if word, start = word[:0], -1; i < len(text) && text[i] == '#' {
				break
			}
			continue
		}
		if start < 0 {
			start = i
		}
		switch c := text[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(text) && (strings.IndexByte(` #\'"`, text[i+1]) >= 0 || text[i+1] == '$' && quote != 0):
			i++
			word = append(word, text[i])
		case c == '$' && quote == '"' && variable.MatchString(text[i:]):
			found := variable.FindStringSubmatch(text[i:])
			word, i = append(word, cmp.Or(found[2], config.MarkUnset(found[1]+found[3]))...), i+len(found[0])-1
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		default:
			word = append(word, c)
		}
	}
	return words, spans, quote == 0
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
		if text = text[end:]; strings.HasPrefix(text, "(") {
			c.args, text = parseArguments(text[1:])
		}
		calls = append(calls, c)
		if text = strings.TrimPrefix(text, ","); text == "" {
			return calls
		}
	}
}

// parseArguments reads up to the closing parenthesis. An argument has quotes of its own, inside those of its word.
func parseArguments(text string) (args []string, rest string) {
	var arg []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(text) && strings.IndexByte(`\ '"`, text[i+1]) >= 0:
			i++
			arg = append(arg, text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == ')':
			return append(args, string(arg)), text[i+1:]
		case quote == 0 && c == ',':
			args, arg = append(args, string(arg)), nil
		default:
			arg = append(arg, c)
		}
	}
	return append(args, string(arg)), ""
}
