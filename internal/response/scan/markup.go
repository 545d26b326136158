package scan

import (
	"strconv"
	"strings"
)

// Markup returns the text of an XML or HTML document, each run under the name of its element, in lower case.
// Scripts and styles are left out, and inline elements do not break a sentence. Root is the document's first element.
func Markup(text string) (pairs []Pair) {
	var run strings.Builder
	element, root := "", ""
	flush := func() {
		if value := strings.Join(strings.Fields(run.String()), " "); value != "" && !Among(element, "script style") {
			pairs = append(pairs, Pair{Key: element, Value: Entities(value), Quoted: true, Root: root, Depth: 1})
		}
		run.Reset()
	}
	for text != "" {
		before, rest, _ := strings.Cut(text, "<")
		run.WriteString(before)
		if Among(element, "script style") && !strings.HasPrefix(rest, "/") {
			text = rest
			continue
		}
		var tag string
		tag, text, _ = strings.Cut(rest, ">")
		tag, closes := strings.CutPrefix(tag, "/")
		name := strings.ToLower(tag[:strings.IndexAny(tag+" ", " \t\n/")])
		if Among(name, "a b i em strong span") || closes && Among(element, "script style") && name != element {
			continue
		}
		flush()
		if element = name[strings.IndexByte(name, ':')+1:]; closes {
			element = ""
		}
		if strings.HasPrefix(element, "err") || strings.Contains(tag, " message=") {
			// Some errors say it all in their attributes.
			run.WriteString(strings.TrimSuffix(tag[len(name):], "/") + " ")
		}
		if root == "" && element != "" && IsLetter(element[0]) {
			root = element
		}
	}
	flush()
	return pairs
}

var namedEntities = map[string]rune{"nbsp": ' ', "thinsp": ' ', "amp": '&', "quot": '"', "apos": '\'', "lt": '<', "gt": '>'}

// Entities decodes HTML's character references. The package html does too, with a table too large for an embed.
func Entities(text string) string {
	parts := strings.Split(text, "&")
	for i := 1; i < len(parts); i++ {
		name, rest, closed := strings.Cut(parts[i], ";")
		char := namedEntities[name]
		if digits, isCode := strings.CutPrefix(name, "#"); isCode {
			code, _ := strconv.ParseUint(strings.Replace(strings.TrimLeft(digits, "0"), "x", "0x", 1), 0, 21)
			char = rune(code)
		}
		if parts[i] = "&" + parts[i]; closed && char != 0 {
			parts[i] = string(char) + rest
		}
	}
	return strings.Join(parts, "")
}
