package mock

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// noCreditKey is the key whose balance is empty, where a vendor has an answer for that.
const noCreditKey = "no-credit"

// vendor has the replies that an API's own SDKs can read. Its dialect has the headers and the refusals.
type vendor struct {
	// routes are tried in order, and otherwise, if any, answers the rest.
	routes              []vendorRoute
	otherwise           func(*call) Reply
	malformed, noCredit Reply
}

// vendorRoute matches the end of a path, so a base URL works with or without its version.
type vendorRoute struct {
	method, ending string
	reply          func(*call) Reply
}

// vendors are found by dialect. The zero vendor leaves every reply as it is.
var vendors = map[string]vendor{"openai": openAI, "anthropic": anthropic, "github": gitHub}

// replier is nil where the dialect's own body stands.
func (v *vendor) replier(r *Request) func(*call) Reply {
	for _, route := range v.routes {
		if r.Method == route.method && strings.HasSuffix(strings.TrimSuffix(r.Path, "/"), route.ending) {
			return route.reply
		}
	}
	return v.otherwise
}

// objection answers a request that the vendor turns down before it reaches a limit.
func (v *vendor) objection(r *Request, key string, p *prompt) (reply Reply, objects bool) {
	switch {
	case key == digest(noCreditKey):
		reply = v.noCredit
	case p.malformed && !r.Forwards && v.replier(r) != nil:
		reply = v.malformed
	}
	return reply, reply.Status != 0
}

// call is an admitted request to a vendor's API.
type call struct {
	prompt
	*Request
	visit *visit
	// number counts the API's requests, and created is the mock's time in seconds.
	number, created int64
}

func (c *call) id(prefix string) string { return prefix + "mock" + strconv.FormatInt(c.number, 10) }

func compact(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// events is a body of server-sent events.
type events struct {
	strings.Builder
	count int64
}

// eventGap is the time between two events.
const eventGap = 25 * time.Millisecond

func (e *events) data(text string) {
	e.WriteString("data: " + text + "\n\n")
	e.count++
}

// named sends fields as an event that also gives its name as their type.
func (e *events) named(name string, fields object) {
	fields["type"] = name
	e.WriteString("event: " + name + "\n")
	e.data(compact(fields))
}

func (e *events) reply() Reply {
	return Reply{Status: 200, Body: e.String(), mediaType: "text/event-stream; charset=utf-8", streamTime: (e.count - 1) * int64(eventGap)}
}

func answer(body any) Reply { return Reply{Status: 200, Body: compact(body)} }
