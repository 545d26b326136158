package serve

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/record"
	"ratescope/internal/traffic/source/har"
)

// Record holds the latest exchanges, masked as they come in.
type Record struct {
	capacity traffic.Capacity
	// seen is called for each masked exchange, one at a time, and must not block.
	seen func(number int, x *record.Exchange)

	mutex     sync.Mutex
	masker    *traffic.Masker
	exchanges []*record.Exchange
	bytes     int
	dropped   Dropped
	// masked has, for each exchange, how many secrets were known when it was last masked.
	masked   []int
	usedMost bool
}

// Dropped counts the oldest exchanges, which made room for others, and the failures among them.
type Dropped struct{ Requests, Failures int }

// NewRecord starts an empty record. Exchanges are numbered from 1, in the order in which they end.
func NewRecord(capacity traffic.Capacity, seen func(number int, x *record.Exchange)) *Record {
	return &Record{capacity: capacity, seen: seen, masker: traffic.NewMasker()}
}

// Exchanges returns what is kept. Nothing changes them afterwards.
func (rec *Record) Exchanges() ([]*record.Exchange, Dropped) {
	rec.mutex.Lock()
	defer rec.mutex.Unlock()
	rec.remask()
	return slices.Clone(rec.exchanges), rec.dropped
}

// UsedMost reports whether a Gauge saw the client use most of a limit.
func (rec *Record) UsedMost() bool {
	rec.mutex.Lock()
	defer rec.mutex.Unlock()
	return rec.usedMost
}

// remask takes out the credentials that only later requests showed to be such.
func (rec *Record) remask() {
	for i, x := range rec.exchanges {
		if known := rec.masker.Known(); rec.masked[i] != known {
			rec.exchanges[i], rec.masked[i] = rec.masker.Remask(x), known
			rec.bytes += weigh(rec.exchanges[i]) - weigh(x)
		}
	}
}

// WriteHAR writes the traffic so far.
func (rec *Record) WriteHAR(to io.Writer) error {
	exchanges, dropped := rec.Exchanges()
	comment := ""
	if dropped.Requests > 0 {
		comment = message.New("mock.dropped", "count", dropped.Requests).Text
	}
	return har.Write(to, comment, exchanges)
}

func (rec *Record) add(raw *record.Exchange, usedMost bool) {
	rec.mutex.Lock()
	defer rec.mutex.Unlock()
	rec.usedMost = rec.usedMost || usedMost
	if rec.masker.IsFull() {
		rec.remask()
		rec.masker.Forget()
	}
	x := rec.masker.Mask(raw)
	// Whatever its path looks like, it is no image or script.
	x.ResourceType = "fetch"
	rec.exchanges, rec.masked = append(rec.exchanges, &x), append(rec.masked, rec.masker.Known())
	rec.bytes += weigh(&x)
	rec.seen(rec.dropped.Requests+len(rec.exchanges), &x)
	for len(rec.exchanges) > rec.capacity.Rows || rec.bytes > rec.capacity.Bytes {
		rec.dropOldest()
	}
}

func (rec *Record) dropOldest() {
	oldest := rec.exchanges[0]
	rec.exchanges[0] = nil
	rec.exchanges, rec.masked = rec.exchanges[1:], rec.masked[1:]
	rec.bytes -= weigh(oldest)
	rec.dropped.Requests++
	if oldest.Status >= 400 {
		rec.dropped.Failures++
	}
}

func weigh(x *record.Exchange) int {
	weight := 400 + len(x.URL) + len(x.RequestBody) + len(x.Body)
	for _, headers := range [][]record.Header{x.RequestHeaders, x.ResponseHeaders} {
		for _, header := range headers {
			weight += 32 + len(header[0]) + len(header[1])
		}
	}
	return weight
}

// Recording records what next answers, and serves the record as GET /_mock/har. Only the first maxBody bytes of a
// request's body tell it from others.
func Recording(rec *Record, guard Guard, maxBody int, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.TrimSuffix(r.URL.Path, "/") == "/_mock/har" {
			rec.serve(w, r, guard)
			return
		}
		arrived, body := time.Now(), &bodyTap{body: r.Body, most: maxBody}
		response := &tap{ResponseWriter: w, request: body}
		r = response.attach(r)
		r.Body = body
		// The proxy panics to abort a response that the upstream cut short.
		defer func() {
			if !response.unrecorded {
				rec.add(exchangeOf(r, body.text(), response, arrived), response.usedMost)
			}
		}()
		next.ServeHTTP(response, r)
	})
}

func (rec *Record) serve(w http.ResponseWriter, r *http.Request, guard Guard) {
	if err := guard.check(r); err != nil {
		fail(w, http.StatusForbidden, err)
		return
	}
	allowOrigin(w, r)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// An error means that the caller has left.
	_ = rec.WriteHAR(w)
}

// allowOrigin is for requests that the guard has passed.
func allowOrigin(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
}

// exchangeOf counts the time that the mock's clock skipped as time that the client waited.
func exchangeOf(r *http.Request, body string, response *tap, arrived time.Time) *record.Exchange {
	at := func(moment time.Time) int64 { return moment.UnixNano() + response.skipped }
	ended := time.Now()
	x := &record.Exchange{
		Timeline: record.Timeline{
			Start: at(askedAt(r, arrived)), Sent: at(arrived), Answered: at(cmp.Or(response.answered, ended)), End: at(ended),
		},
		Method: r.Method, URL: "http://" + r.Host + r.URL.RequestURI(), RequestHeaders: listed(r.Header), RequestBody: body,
		Status: response.status, ResponseHeaders: response.headers, Body: response.text(), Error: response.failure,
	}
	if prefix, _ := tokenPrefix(r); prefix != "" {
		// Links that were pointed here start with the token.
		for i := range x.ResponseHeaders {
			x.ResponseHeaders[i][1] = strings.ReplaceAll(x.ResponseHeaders[i][1], prefix, "")
		}
	}
	if apart := setApart(r, response.resets); apart != "" {
		x.RequestHeaders = append(x.RequestHeaders, record.Header{"X-Mock-Derived-Api-Key", apart})
	}
	return x
}

// setApart stands for what the mock tells callers apart by, other than their keys. A reset makes new callers of all.
// As a header, it also reaches whoever opens the HAR.
func setApart(r *http.Request, resets int64) string {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	address = cmp.Or(r.Header.Get("X-Mock-Address"), address)
	account := r.Header.Get("X-Mock-Account")
	if resets == 0 && account == "" && (address == "127.0.0.1" || address == "::1") {
		return ""
	}
	return strconv.FormatInt(match.Fingerprint(fmt.Sprintln(resets, address, account)), 36)
}
