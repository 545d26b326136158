// Package har reads the entries of an HTTP Archive, from its JSON or from the flat encoding that
// web/traffic/har.ts makes of it. It is a source of records.
package har

import (
	"encoding/base64"
	"strconv"
	"strings"

	"ratescope/internal/traffic/record"
)

// Entry is the fields of a HAR entry that matter, each as text, because exporters disagree on types.
// A field that is absent, or is not a scalar, is empty.
type Entry struct {
	Started, Time                                   string
	Blocked, DNS, Connect, SSL, Send, Wait, Receive string
	Method, URL, RequestBody                        string
	Status, Error, HeadersSize, TransferSize        string
	Encoding, Body                                  string
	FromCache, FetchType, ResourceType, ServerAddr  string
	// ViaWorker and WorkerSource say that a service worker answered, and from where.
	ViaWorker, WorkerSource string
	Simulated               string
	// Usage is the part that reports tokens of a body that was left out.
	Usage string
	// Issued is the part of such a body that may hand out a credential.
	Issued string

	RequestHeaders, ResponseHeaders []record.Header
	// Frames is the stack that made the request, innermost first.
	Frames []record.Frame
}

// fill makes a record of the entry.
func (e *Entry) fill(x *record.Exchange) {
	timeline, timed := e.Timeline()
	status, isStatus := e.StatusCode()
	// Firefox does not say that its cache answered. It leaves out the server's address and gives no size, as tools
	// that know neither also do, so that alone settles it only if the wait was nil.
	noTransfer := e.ServerAddr == "" && (e.HeadersSize == "0" || e.TransferSize == "0")
	weightless := noTransfer && e.WorkerSource != "network" && status >= 200 && status < 304 && e.Method == "GET"
	saysCached := isSet(e.FromCache) || strings.HasSuffix(e.FetchType, "Cache") || strings.Contains(e.WorkerSource, "cache")
	*x = record.Exchange{
		Timeline: timeline, Broken: !timed || !isStatus, Simulated: isSet(e.Simulated), LimitRun: limitRun(e.Simulated),
		Method: e.Method, URL: e.URL, RequestHeaders: e.RequestHeaders, RequestBody: e.RequestBody,
		Status: status, ResponseHeaders: e.ResponseHeaders, Body: e.decodedBody(status), Error: e.Error, Issued: e.Issued,
		Browser: record.Browser{
			ResourceType: e.ResourceType, Frames: e.Frames,
			Cached: saysCached || weightless && e.Wait == "0", Remote: e.ServerAddr != "", Weightless: weightless,
			Relayed: isSet(e.ViaWorker) || e.FetchType == "Service Worker",
		},
	}
	if e.Usage != "" {
		x.Costs = []record.Cost{record.StatedTokens(e.RequestBody, e.Usage)}
	}
}

func isSet(flag string) bool { return flag != "" && flag != "false" }

// limitRun is 0 where _simulated is a plain flag.
func limitRun(simulated string) int32 {
	if !isSet(simulated) {
		return 0
	}
	run, _ := strconv.ParseInt(simulated, 10, 32)
	return int32(run)
}

// StatusCode is 0 without a response. It reports false for something that is no status.
func (e *Entry) StatusCode() (int, bool) {
	if e.Status == "" {
		return 0, true
	}
	status, err := strconv.Atoi(strings.TrimSpace(e.Status))
	return max(status, 0), err == nil && status < 1000
}

// decodedBody spares the work for long downloads, which say nothing of limits or costs.
func (e *Entry) decodedBody(status int) string {
	if e.Encoding != "base64" {
		return e.Body
	}
	longest := base64.StdEncoding.EncodedLen(record.MaxBodyLength)
	if status < 400 && len(e.Body) > longest && e.RequestBody == "" {
		return ""
	}
	// What decodes before a fault is still of use.
	decoded, _ := base64.StdEncoding.DecodeString(e.Body)
	return string(decoded)
}
