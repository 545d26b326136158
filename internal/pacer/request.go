package pacer

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"ratescope/internal/model/match"
	"ratescope/internal/model/prompt"
	"ratescope/internal/response"
	"ratescope/internal/response/redact"
)

// Request is all that the pacer knows of a request. It holds no credential.
type Request struct {
	// Origin, Key and Model choose the lane. Key is a hash, too short to give a credential away.
	Origin string
	Key    int64
	Model  string
	Path   string
	Size   prompt.Size
	// Once marks a request that cannot be sent again, such as one whose body is a stream.
	Once bool
}

// accountHeaders choose whose limits apply, where one key may act for several accounts.
var accountHeaders = []string{"openai-organization", "openai-project", "stripe-account", "x-goog-user-project"}

// Describe reads a request. A body that is no JSON object counts as empty.
func Describe(address *url.URL, headers []response.Header, body []byte) Request {
	r := Request{Origin: address.Scheme + "://" + address.Host, Path: address.Path}
	// A sum does not depend on the order of the headers.
	note := func(name, value string) {
		r.Key += match.Fingerprint(strings.ToLower(name) + ":" + redact.CallerIn(value))
	}
	for _, header := range headers {
		if redact.NamesCaller(header[0]) || slices.Contains(accountHeaders, strings.ToLower(header[0])) {
			note(header[0], header[1])
		}
	}
	for name, values := range address.Query() {
		// A bare "key" or "token" is as often a record's or a page's as the caller's. Google's keys have a prefix.
		if redact.NamesCaller(name) && (len(name) > len("token") || strings.HasPrefix(values[0], "AIza")) {
			note(name, values[0])
		}
	}
	var decoded any
	if len(body) > 0 && json.Unmarshal(body, &decoded) == nil {
		fields, _ := decoded.(map[string]any)
		r.Size = prompt.SizeOf(fields)
		r.Model, _ = fields["model"].(string)
	}
	// Azure and Google name the model in the path.
	if _, rest, found := strings.Cut(r.Path, "/openai/deployments/"); found {
		r.Model, _, _ = strings.Cut(rest, "/")
	} else if _, rest, found := strings.Cut(r.Path, "/models/"); found && strings.Contains(rest, ":") {
		r.Model, _, _ = strings.Cut(rest, ":")
	}
	r.Model = strings.Clone(r.Model[:min(len(r.Model), 100)])
	return r
}

// routeOf gives a path's first telling segment, such as "search", and the whole path without its numbers.
func routeOf(path string) (section, route string) {
	for segment := range strings.SplitSeq(path[:min(len(path), 200)], "/") {
		if strings.ContainsAny(segment, "0123456789") {
			segment = "*"
		} else if section == "" && segment != "api" && segment != "rest" {
			section = segment
		}
		route += segment + "/"
	}
	return section, route
}
