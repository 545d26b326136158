package match

import "strings"

// This file reads a header, cookie or argument that a request has more than once.

const everyPrefix = "every_"

// every is a source with a line for each occurrence, so that one that is empty differs from none.
func every(part Part, list func(r *Request, name string) []string) source {
	return source{part, true, func(r *Request, name string) (lines string) {
		for _, text := range list(r, name) {
			lines += strings.ReplaceAll(text, "\n", " ") + "\n"
		}
		return lines
	}}
}

func occurrences(lines string) []string {
	if lines == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(lines, "\n"), "\n")
}

// looseCookies also ends a cookie at a comma, and leaves out those that are empty.
func (r *Request) looseCookies(name string) (values []string) {
	for _, value := range valuesOf(strings.ReplaceAll(strings.Join(r.headerLines("Cookie"), ";"), ",", ";"), ";", name, false) {
		if value != "" {
			values = append(values, value)
		}
	}
	return values
}

// looseArguments also ends an argument at a semicolon, and decodes nothing.
func (r *Request) looseArguments(name string) []string {
	return valuesOf(strings.ReplaceAll(r.Query, ";", "&"), "&", name, false)
}

// decodedArguments decodes names too, and takes a name alone for an empty argument.
func (r *Request) decodedArguments(name string) (values []string) {
	for pair := range strings.SplitSeq(strings.NewReplacer("+", " ", ";", "&").Replace(r.Query), "&") {
		if given, value, _ := strings.Cut(pair, "="); decode(given) == name {
			values = append(values, decode(value))
		}
	}
	return values
}
