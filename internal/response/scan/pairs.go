package scan

import "strings"

// Pair is a value with the name that it stands under.
type Pair struct {
	Key, Value string
	// Quoted tells a string from a number or a bare word.
	Quoted bool
	// Parent names the object that holds the pair, and Root the outermost named one. At the top, Root is Key.
	Parent, Root string
	// Object is the same for the pairs of one object. Depth counts the brackets around the pair.
	Object, Depth int
}

type container struct {
	key, root string
	id        int
	isList    bool
}

type pairScanner struct {
	pairs   []Pair
	open    []container
	objects int
}

// maxNesting bounds how deep strings inside strings are opened.
const maxNesting = 4

// Pairs returns the pairs in a text, and the prose that is left around them.
func Pairs(text string) (pairs []Pair, prose string) {
	s := pairScanner{open: make([]container, 1, 8)}
	prose = s.scan(text, 0)
	return s.pairs, prose
}

func (s *pairScanner) scan(text string, nesting int) string {
	var prose strings.Builder
	key, floor, proseEnd := "", len(s.open), 0
	for at := 0; at < len(text); {
		c, end := text[at], at+1
		switch {
		case c == '{' || c == '[':
			s.push(key, c == '[')
			key = ""
			prose.WriteByte(' ')
		case c == '}' || c == ']':
			s.open, key = s.open[:max(floor, len(s.open)-1)], ""
			prose.WriteByte(' ')
		case strings.HasPrefix(text[at:], `\"`) && nesting < maxNesting:
			// Escaped JSON whose outer quote was not copied.
			prose.WriteString(s.scan(Unescape(text[at:]), nesting+1))
			end = len(text)
		case c == 'b' && strings.HasPrefix(text[end:], "'"):
		case opensString(text, at):
			var token string
			token, end = Quoted(text, at)
			if width := separator(text[end:]); width > 0 {
				key, end = token, end+width
			} else {
				prose.WriteString(s.addString(key, token, nesting))
				key = ""
			}
		case isWordByte(text, at):
			for end < len(text) && isWordByte(text, end) {
				end++
			}
			if key != "" && IsDigit(c) {
				end = endOfGroups(text, end)
			}
			word, width := text[at:end], separator(text[end:])
			isProse := len(s.open) == 1 || width == 0 && (key == "" || IsLetter(c) && !Among(word, "true false null None True False"))
			// The word before a colon may also end a sentence, as in "[Rate Limit Exceeded: ...]".
			isProse = isProse || width > 0 && key == "" && at > 1 && text[at-1] == ' ' && IsLetter(text[at-2]) && at-1 == proseEnd
			if end += width; isProse {
				proseEnd = end
				prose.WriteString(text[at:end])
			}
			if width > 0 || key == "" && opensObject(text[end:]) && strings.Contains(word, "_") {
				// Protocol buffers print a nested message with no sign after its name.
				key = word
			} else if key != "" && !opensObject(text[end:]) {
				s.add(key, strings.TrimRight(word, "."), false)
				key = ""
			}
		default:
			if c == ',' || c == '\n' {
				key = ""
			}
			prose.WriteByte(c)
		}
		at = end
	}
	s.open = s.open[:floor]
	return prose.String()
}

func (s *pairScanner) push(key string, isList bool) {
	outer := s.open[len(s.open)-1]
	if key == "" && outer.isList {
		key = outer.key
	}
	if outer.root == "" && len(s.open) > 1 {
		outer.root = key
	}
	s.objects++
	s.open = append(s.open, container{key, outer.root, s.objects, isList})
}

func (s *pairScanner) add(key, value string, quoted bool) {
	holder := s.open[len(s.open)-1]
	if holder.root == "" {
		holder.root = key
	}
	s.pairs = append(s.pairs, Pair{key, value, quoted, holder.key, holder.root, holder.id, len(s.open) - 1})
}

// addString files a string under its key or its list's, and returns it as prose if it has neither.
func (s *pairScanner) addString(key, value string, nesting int) (prose string) {
	if holder := s.open[len(s.open)-1]; key == "" && holder.isList {
		key = holder.key
	}
	if nesting < maxNesting && strings.Contains(value, "{") && (strings.Contains(value, `":`) || strings.Contains(value, "':")) {
		s.push(key, false)
		value = strings.Trim(s.scan(value, nesting+1), " ,\n")
		s.open = s.open[:len(s.open)-1]
	}
	if key != "" {
		s.add(key, value, true)
	}
	if key == "" || len(s.open) == 1 && strings.Contains(key, " ") {
		return value
	}
	return ""
}

func opensString(text string, at int) bool {
	if text[at] != '"' && text[at] != '\'' {
		return false
	}
	afterBytesPrefix := at > 0 && text[at-1] == 'b' && (at == 1 || !IsAlphanumeric(text[at-2]))
	return at == 0 || !IsAlphanumeric(text[at-1]) || afterBytesPrefix
}

// opensObject is true after a type's name, as in `error: ApiError { ... }`.
func opensObject(rest string) bool { return strings.HasPrefix(strings.TrimPrefix(rest, " "), "{") }

// separator measures the sign between a key and its value, or returns 0 if there is none.
func separator(rest string) int {
	sign := strings.TrimPrefix(rest, " ")
	switch {
	case strings.HasPrefix(sign, "=>"), strings.HasPrefix(sign, "->"):
		return len(rest) - len(sign) + 2
	case strings.HasPrefix(sign, "://"):
		return 0
	case strings.HasPrefix(sign, ":"), strings.HasPrefix(sign, "="):
		return len(rest) - len(sign) + 1
	}
	return 0
}

func isWordByte(text string, i int) bool {
	if c := text[i]; c != ':' {
		return IsAlphanumeric(c) || c >= 0x80 || c == '_' || c == '-' || c == '.' || c == '+'
	}
	return i > 0 && i+1 < len(text) && IsDigit(text[i-1]) && IsDigit(text[i+1])
}

// endOfGroups keeps the thousands of "retry_after=1,200" with their number.
func endOfGroups(text string, end int) int {
	for end+1 < len(text) && text[end] == ',' && IsDigit(text[end-1]) && IsDigit(text[end+1]) {
		for end++; end < len(text) && isWordByte(text, end); {
			end++
		}
	}
	return end
}
