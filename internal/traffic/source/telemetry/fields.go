package telemetry

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/response/reader"
	"ratescope/internal/traffic/record"
)

// object is decoded JSON, with its numbers as text.
type object map[string]any

// get takes the first of the names that is there, in any case and with or without underscores.
func (o object) get(names ...string) any {
	for _, name := range names {
		if value := o[name]; value != nil {
			return value
		}
	}
	for _, name := range names {
		for key, value := range o {
			if value != nil && len(key) >= len(name) && len(key) <= len(name)+3 && strings.EqualFold(plain(key), name) {
				return value
			}
		}
	}
	return nil
}

func objectOf(value any) object {
	o, _ := value.(map[string]any)
	return o
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

// textOf gives "" for an object, and joins a list as a header's values are joined.
func textOf(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case json.Number:
		return string(v)
	case []any:
		texts := make([]string, len(v))
		for i, item := range v {
			texts[i] = textOf(item)
		}
		return strings.Join(texts, ", ")
	}
	return ""
}

// plain drops what the spellings of one name differ in.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '@' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// field is one value of a record. path is its dotted name made plain, and name the last part of that.
type field struct{ path, name, value string }

// fields are a record laid flat, so that one table of names serves nested JSON and dotted attributes alike.
type fields struct {
	list []field
	// These are taken out of the list, so that a body's "status" or a header's "date" is not taken for the record's.
	sent, received        []record.Header
	requestBody, response string
}

func (f *fields) addAll(o object, path string) {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		f.add(path, key, o[key])
	}
}

func (f *fields) add(path, key string, value any) {
	for more := true; more; {
		var name string
		name, key, more = strings.Cut(key, ".")
		name = plain(name)
		path += "." + name
		isHeaders := strings.HasSuffix(name, "headers") || name == "header"
		switch {
		case isHeaders && more:
			// OpenTelemetry's older conventions write retry_after.
			f.addHeader(path, strings.ReplaceAll(key, "_", "-"), value)
			return
		case isHeaders:
			f.addHeaders(path, value)
			return
		case !more && (strings.HasSuffix(name, "body") || name == "data") && sideOf(path) != "":
			f.addBody(path, value)
			return
		case more:
		case objectOf(value) != nil:
			f.addAll(objectOf(value), path)
		case reader.IsLimitHeader(headerSpelling(name)):
			f.received = append(f.received, record.Header{headerSpelling(name), textOf(value)})
		case textOf(value) != "":
			f.list = append(f.list, field{path[1:], name, textOf(value)})
		}
	}
}

// headerSpelling knows the limit headers that logs keep as fields of their own.
func headerSpelling(name string) string {
	if figure, found := strings.CutPrefix(strings.TrimPrefix(name, "x"), "ratelimit"); found && slices.Contains([]string{"limit", "remaining", "reset"}, figure) {
		return "x-ratelimit-" + figure
	}
	if name == "retryafter" {
		return "retry-after"
	}
	return ""
}

// sideOf tells "res" from "req" by the innermost name that says. axios calls its request config.
func sideOf(path string) string {
	for _, name := range slices.Backward(strings.Split(path, ".")) {
		switch name = strings.TrimPrefix(name, "http"); {
		case name == "res" || strings.HasPrefix(name, "resp") || name == "resheaders" || name == "resbody":
			return "res"
		case strings.HasPrefix(name, "req") || name == "config":
			return "req"
		}
	}
	return ""
}

// addHeaders takes an object, or a list of pairs.
func (f *fields) addHeaders(path string, headers any) {
	for _, name := range slices.Sorted(maps.Keys(objectOf(headers))) {
		f.addHeader(path, name, objectOf(headers)[name])
	}
	for _, header := range listOf(headers) {
		if pair := listOf(header); len(pair) == 2 {
			f.addHeader(path, textOf(pair[0]), pair[1])
		} else {
			f.addHeader(path, textOf(objectOf(header).get("name", "key")), objectOf(header).get("value"))
		}
	}
}

// censored is what loggers write in place of a secret. Taken for one, it would make all keys the same.
var censored = pattern(`(?i)^(\w+ )?\W*(redacted|filtered|hidden|masked|secure|removed|\*+|x+)\W*$`)

func (f *fields) addHeader(path, name string, value any) {
	header, side := record.Header{name, textOf(value)}, sideOf(path)
	if name == "" || len(header[1]) < 24 && censored().MatchString(header[1]) {
		return
	}
	if side != "res" {
		f.sent = append(f.sent, header)
	}
	if side != "req" {
		f.received = append(f.received, header)
	}
}

func (f *fields) addBody(path string, value any) {
	body, isText := value.(string)
	if !isText && value != nil {
		encoded, _ := json.Marshal(value)
		body = string(encoded)
	}
	if sideOf(path) == "req" {
		f.requestBody = body
	} else {
		f.response = body
	}
}

// at is the value at the first of these paths that has one.
func (f *fields) at(paths ...string) string {
	for _, path := range paths {
		for _, field := range f.list {
			if field.path == path {
				return field.value
			}
		}
	}
	return ""
}

// named finds, at any depth, a field with the first of these names whose value fits.
func (f *fields) named(fits func(string) bool, names ...string) field {
	for _, name := range names {
		for _, field := range f.list {
			if field.name == name && (fits == nil || fits(field.value)) {
				return field
			}
		}
	}
	return field{}
}

func (f *fields) call(method, url, status string) *call {
	code, _ := strconv.Atoi(status[:min(len(status), 3)])
	return &call{Exchange: record.Exchange{
		Method: method, URL: url, Status: code,
		RequestHeaders: f.sent, ResponseHeaders: f.received, RequestBody: f.requestBody, Body: f.response,
	}}
}
