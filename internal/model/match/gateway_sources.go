//go:build !small

package match

import (
	"maps"
	"strings"
)

// These sources and steps read a request as one gateway or another does. Imports use them, and few people would.
func init() {
	maps.Copy(sources, map[string]source{
		"raw_path":        {PathPart, false, func(r *Request, _ string) string { return r.Path }},
		"routing_path":    {PathPart, false, func(r *Request, _ string) string { return routingPath(r.Path) }},
		"normal_path":     {PathPart, false, func(r *Request, _ string) string { return normalPath(r.Path) }},
		"uri":             {PathPart, false, func(r *Request, _ string) string { return r.Target() }},
		"query_string":    {QueryPart, false, func(r *Request, _ string) string { return r.Query }},
		"last_header":     {"header", true, func(r *Request, name string) string { return itemAt(r.headerLines(name), -1) }},
		"last_cookie":     {"cookie", true, func(r *Request, name string) string { return itemAt(r.looseCookies(name), -1) }},
		"any_case_cookie": {"cookie", true, func(r *Request, name string) string { return itemAt(r.cookies(name, true), 1) }},
		"raw_query":       {"query", true, func(r *Request, name string) string { return itemAt(valuesOf(r.Query, "&", name, false), 1) }},
		"any_case_query":  {"query", true, func(r *Request, name string) string { return itemAt(valuesOf(r.Query, "&", name, true), 1) }},
		"loose_query":     {"query", true, func(r *Request, name string) string { return itemAt(r.looseArguments(name), 1) }},

		// A repeated test reads these in place of the source whose name they end with.
		"every_header":      every("header", (*Request).headerLines),
		"every_cookie":      every("cookie", (*Request).looseCookies),
		"every_query":       every("query", (*Request).decodedArguments),
		"every_loose_query": every("query", (*Request).looseArguments),
	})
	maps.Copy(steps, map[string]step{
		"upper":      {0, func(text string, _ []int) string { return strings.ToUpper(text) }},
		"decode":     {0, func(text string, _ []int) string { return decode(text) }},
		"tidy":       {0, func(text string, _ []int) string { return tidy(text) }},
		"cut":        {1, func(text string, n []int) string { return text[:min(len(text), max(n[0], 0))] }},
		"item":       {1, func(text string, n []int) string { return itemAt(items(text), n[0]) }},
		"ip":         {0, func(text string, _ []int) string { return addressIn("any", text) }},
		"bare_ip":    {0, func(text string, _ []int) string { return addressIn("bare", text) }},
		"leading_ip": {0, func(text string, _ []int) string { return eachLine(text, leadingAddress) }},

		"quoted_list": {0, func(text string, _ []int) string { return withQuotedCommas(text) }},
		"leading_ips": {0, func(text string, _ []int) string { return eachLine(text, leadingAddresses) }},
	})
}

// needsFull does nothing here, where the whole language is built in.
func needsFull() {}
