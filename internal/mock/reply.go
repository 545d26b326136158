package mock

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/response"
)

// Reply is a whole HTTP response.
type Reply struct {
	Status  int               `json:"status"`
	Headers []response.Header `json:"headers"`
	Body    string            `json:"body"`
	// DelayMs is how long the host waits before it answers, unless the caller leaves first.
	DelayMs float64 `json:"delay_ms"`
	// StreamMs is the last part of that wait, over which a host that can sends the body's events one by one.
	StreamMs float64 `json:"stream_ms,omitempty"`
	// Flight is not 0 if the host must call Finish after that wait.
	Flight int64 `json:"flight"`
	// Forward asks a host that set Forwards to pass the request on after the delay, and to add Headers to the response.
	// It calls Finish when that response has ended.
	Forward bool `json:"forward,omitempty"`
	// Refused is set when a limit refused the request, whatever the status.
	Refused bool `json:"refused,omitempty"`
	// Incidental marks a request that was not for the API, and Failure says why the mock itself turned one down.
	Incidental bool   `json:"-"`
	Failure    string `json:"-"`

	mediaType  string
	streamTime int64
}

type object = map[string]any

func success(body any) Reply {
	text, _ := json.MarshalIndent(body, "", "  ")
	return Reply{Status: 200, Body: string(text) + "\n"}
}

// Failure is the mock's own error. Its field is not "error", so that nobody takes it for the mocked API's.
func Failure(status int, cause error) Reply {
	reply := success(object{"mock_error": cause})
	reply.Status = status
	reply.Failure = cause.Error()
	return reply
}

func (reply *Reply) add(name, value string) {
	reply.Headers = append(reply.Headers, response.Header{name, value})
}

// answerIncidental covers what never reaches a policy: what browsers ask by themselves, and bodies past the bound.
func answerIncidental(r *Request, bounds Bounds) (reply Reply, answered bool) {
	switch {
	case r.isPreflight():
		reply.Status = 204
		reply.add("Access-Control-Allow-Methods", cmp.Or(r.header("Access-Control-Request-Method"), "*"))
		reply.add("Access-Control-Allow-Headers", cmp.Or(r.header("Access-Control-Request-Headers"), "*"))
		reply.add("Access-Control-Max-Age", "7200")
	case r.Path == "/favicon.ico" || match.Under(r.Path, "/.well-known/appspecific"):
		reply = Reply{Status: 404, Forward: r.Forwards}
	case r.BodyBytes > int64(bounds.BodyBytes) && !r.Forwards:
		return Failure(413, message.New("mock.body_too_large", "most", bounds.BodyBytes)), true
	}
	reply.Incidental = reply.Status != 0
	return reply, reply.Incidental
}

// isPreflight leaves any other OPTIONS to the policy.
func (r *Request) isPreflight() bool {
	return r.Method == "OPTIONS" && (r.header("Access-Control-Request-Method") != "" || !r.Forwards && r.header("Origin") != "")
}

// dressed adds what every response carries. Date is the mock's time, so that resets can be measured against it.
func (reply Reply) dressed(r *Request, clock Clock) Reply {
	date := time.Unix(0, clock.Now).UTC().Format("Mon, 02 Jan 2006 15:04:05 GMT")
	if clock.Frozen || clock.Ahead != 0 {
		// A CDN may put its own time in Date.
		reply.add("X-Mock-Date", date)
	}
	if !reply.Forward || r.header("Origin") != "" {
		reply.openToPages(r)
	}
	if reply.Forward {
		return reply
	}
	reply.add("Cache-Control", "no-store")
	reply.add("Date", date)
	if reply.Status == 204 || reply.Status == 205 || reply.Status == 304 {
		reply.Body = ""
	}
	if reply.Body != "" {
		reply.add("Content-Type", cmp.Or(reply.mediaType, contentType(reply.Body)))
		reply.add("X-Content-Type-Options", "nosniff")
	}
	return reply
}

func (reply *Reply) openToPages(r *Request) {
	exposed := "Date"
	for _, header := range reply.Headers {
		exposed += ", " + header[0]
	}
	if !r.isPreflight() {
		reply.add("Access-Control-Expose-Headers", exposed)
	}
	// The mock has no cookies, so any page may call it, however it sets fetch's credentials.
	reply.add("Access-Control-Allow-Origin", cmp.Or(r.header("Origin"), "*"))
	if r.header("Origin") != "" {
		reply.add("Access-Control-Allow-Credentials", "true")
	}
}

// contentType is never HTML: a scenario chooses its refusal's body, and shares the playground's origin.
func contentType(body string) string {
	switch {
	case !json.Valid([]byte(body)):
		return "text/plain; charset=utf-8"
	case strings.Contains(body, "/http-problem-types#"):
		return "application/problem+json"
	}
	return "application/json"
}

func checkHeaderNames(custom *scenario.CustomDialect) error {
	for _, name := range [...]string{custom.LimitHeader, custom.RemainingHeader, custom.ResetHeader} {
		if scenario.IsReservedHeader(name) {
			return message.New("mock.reserved_header", "name", name)
		}
	}
	return nil
}
