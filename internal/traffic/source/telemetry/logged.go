package telemetry

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/traffic/record"
	"ratescope/internal/traffic/source/accesslog"
)

// The names under which applications log a request, made plain. An earlier name is preferred.
var (
	methodNames = []string{"method", "httpmethod", "requestmethod"}
	urlNames    = []string{"url", "full", "requesturl", "httpurl", "fullurl", "uri", "requesturi", "href", "endpoint", "target", "path"}
	statusNames = []string{"statuscode", "status", "httpstatus", "httpstatuscode", "responsestatus", "responsestatuscode", "responsecode", "code"}
	timePaths   = []string{"time", "timestamp", "ts", "asctime", "datetime", "t", "date", "created", "timemillis", "record.time.timestamp"}
	// A request that was logged with its caller's address came in, and belongs to an access log.
	peerNames = []string{
		"remoteaddress", "remoteaddr", "remoteip", "clientip", "clientaddr", "clienthost", "sourceip", "xforwardedfor", "httpxforwardedfor",
	}
	peerPaths     = []string{"ip", "client.ip", "client.address", "source.ip", "req.ip", "request.ip", "network.client.ip"}
	messagePaths  = []string{"msg", "message", "event", "log", "textpayload", "m", "mt", "record.message"}
	levelPaths    = []string{"level", "levelname", "severity", "log.level", "lvl"}
	servicePaths  = []string{"service.name", "service", "servicename", "dd.service", "app", "appname", "application", "resource.service.name"}
	jobNames      = []string{"jobid", "taskid", "traceid", "correlationid"}
	durationNames = []string{"responsetime", "duration", "elapsed", "elapsedtime", "latency", "took", "timetaken", "rtt"}
)

var durationUnits = map[string]time.Duration{
	"ms": time.Millisecond, "millis": time.Millisecond, "milliseconds": time.Millisecond, "us": time.Microsecond, "micros": time.Microsecond,
	"s": time.Second, "sec": time.Second, "secs": time.Second, "seconds": time.Second, "ns": time.Nanosecond, "nanos": time.Nanosecond,
}

func isMethod(text string) bool {
	return slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}, strings.ToUpper(text))
}

func isAbsolute(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// isStatus also takes Go's "429 Too Many Requests".
func isStatus(text string) bool {
	number, _, _ := strings.Cut(text, " ")
	status, err := strconv.Atoi(number)
	return err == nil && status >= 100 && status < 600
}

// readLogged reads a line of a JSON log. Its request is in fields, or in its message, where a collector has wrapped the real line.
func (r *Reader) readLogged(o object, prefix string) {
	var f fields
	f.addAll(o, "")
	said, service := strings.TrimSpace(f.at(messagePaths...)), cmp.Or(f.at(servicePaths...), containerIn(prefix))
	before := len(r.calls)
	c := requestIn(&f)
	switch {
	case c != nil:
		// In Python, name is the logger's.
		if f.at("levelname") == "" {
			service = cmp.Or(service, f.at("name"))
		}
		c.job = f.named(nil, jobNames...).value
		r.stamp(c, f.at(timePaths...), prefix)
		setDuration(c, &f)
		r.note(c)
	case strings.HasPrefix(said, `{"`) && decode([]byte(said), f.at(timePaths...), r):
	default:
		r.readLine(said, f.at(timePaths...))
	}
	for _, c := range r.calls[before:] {
		c.Service = cmp.Or(c.Service, service)
	}
}

// requestIn wants a method, a whole URL and an outcome. A line that only announces a request has no outcome.
func requestIn(f *fields) *call {
	isApplications := f.at(messagePaths...) != "" || f.at(levelPaths...) != "" || len(f.received) > 0
	if !isApplications || f.named(nil, peerNames...).value != "" || f.at(peerPaths...) != "" {
		return nil
	}
	method, url := f.named(isMethod, methodNames...).value, f.named(isAbsolute, urlNames...).value
	if base := f.named(isAbsolute, "baseurl").value; url == "" && base != "" {
		url = strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(f.named(nil, urlNames...).value, "/")
	}
	if method == "" || url == "" {
		return nil
	}
	c := f.call(method, url, f.named(isStatus, statusNames...).value)
	if c.Status == 0 {
		if c.Error = f.at("err.code", "error.code", "err.message", "error.message", "err", "error"); c.Error == "" {
			return nil
		}
	}
	return c
}

// stamp dates a request by its line, which is written when the answer has come.
func (r *Reader) stamp(c *call, logged, before string) {
	end, whole, ok := accesslog.ParseTime(logged)
	if !ok {
		end, whole, ok = accesslog.ParseTime(lineTime().FindString(before))
	}
	if !ok {
		return
	}
	c.Timeline, c.WholeSeconds, c.StartUnknown = record.Between(end, end), whole, true
	if whole {
		c.End += int64(time.Second) - 1
	}
}

func setDuration(c *call, f *fields) {
	for _, field := range f.list {
		for _, name := range durationNames {
			suffix, found := strings.CutPrefix(strings.TrimPrefix(field.name, "request"), name)
			if !found {
				continue
			}
			number, err := strconv.ParseFloat(field.value, 64)
			spelled, unspelled := time.ParseDuration(strings.ReplaceAll(field.value, " ", ""))
			switch unit := durationUnits[suffix]; {
			case err == nil && unit != 0:
				c.lasted(number * float64(unit))
			case err == nil && suffix == "":
				c.took = number
			case unspelled == nil:
				c.lasted(float64(spelled))
			default:
				continue
			}
			return
		}
	}
}

func (c *call) lasted(nanoseconds float64) {
	if c.End != 0 && nanoseconds >= 0 && nanoseconds < float64(24*time.Hour) {
		c.Start -= int64(nanoseconds)
		c.Sent, c.StartUnknown = c.Start, false
	}
}
