package telemetry

import (
	"cmp"
	"strings"

	"ratescope/internal/traffic/record"
	"ratescope/internal/traffic/source/accesslog"
)

// object reads OTLP's envelope, a span as Go or Python print it, or else a line of an application's log.
func (r *Reader) object(o object, prefix string) {
	resources := o.get("resourceSpans", "resourceLogs", "batches")
	switch {
	case resources != nil:
		r.readOTLP(listOf(resources))
	case o["SpanContext"] != nil || strings.HasPrefix(textOf(o["kind"]), "SpanKind."):
		r.note(readSpan(o, serviceOf(o)))
	case o.get("resourceMetrics", "scopeMetrics") != nil:
		r.note(nil)
	default:
		r.readLogged(o, prefix)
	}
}

func (r *Reader) readOTLP(resources []any) {
	for _, resource := range resources {
		service := serviceOf(objectOf(resource))
		for _, scope := range listOf(objectOf(resource).get("scopeSpans", "instrumentationLibrarySpans", "scopeLogs")) {
			for _, span := range listOf(objectOf(scope).get("spans")) {
				r.note(readSpan(objectOf(span), service))
			}
			for _, item := range listOf(objectOf(scope).get("logRecords")) {
				line := objectOf(item)
				logged := attributesOf(line.get("attributes"))
				logged["message"], logged["service"], logged["trace_id"] = unwrap(line.get("body")), service, line.get("traceId")
				logged["time"] = cmp.Or(strings.TrimLeft(textOf(line.get("timeUnixNano")), "0"), textOf(line.get("observedTimeUnixNano")))
				r.readLogged(logged, "")
			}
		}
	}
}

func serviceOf(o object) string {
	resource := o.get("resource")
	if attributes := objectOf(resource).get("attributes"); attributes != nil {
		resource = attributes
	}
	return textOf(attributesOf(resource)["service.name"])
}

// attributesOf takes an object, a list of objects with one field each, or a list of keys and typed values.
func attributesOf(value any) object {
	if o := objectOf(value); o != nil {
		return o
	}
	attributes := object{}
	for _, item := range listOf(value) {
		pair := objectOf(item)
		if len(pair) == 2 {
			attributes[textOf(pair.get("key"))] = unwrap(pair.get("value"))
			continue
		}
		for key, value := range pair {
			attributes[key] = value
		}
	}
	return attributes
}

// unwrap takes the type off a value: {"intValue": "200"} in OTLP, and {"Type": "INT64", "Value": 200} in Go.
func unwrap(value any) any {
	typed := objectOf(value)
	if typed == nil {
		return value
	}
	if list := typed.get("arrayValue"); list != nil {
		values := listOf(objectOf(list)["values"])
		for i := range values {
			values[i] = unwrap(values[i])
		}
		return values
	}
	if pairs := typed.get("kvlistValue"); pairs != nil {
		return map[string]any(attributesOf(objectOf(pairs)["values"]))
	}
	return typed.get("stringValue", "intValue", "doubleValue", "Value")
}

// readSpan gives nil for any span but an HTTP client's. It knows the attributes of the current conventions and of the older.
func readSpan(span object, service string) *call {
	if kind := textOf(span.get("kind", "SpanKind")); kind != "3" && !strings.HasSuffix(strings.ToUpper(kind), "CLIENT") {
		return nil
	}
	var f fields
	f.addAll(attributesOf(span.get("attributes", "Attributes")), "")
	method := f.at("http.request.methodoriginal", "http.request.method", "http.method")
	if method == "" {
		return nil
	}
	c := f.call(method, spanURL(&f), f.at("http.response.statuscode", "http.statuscode"))
	start, _, started := accesslog.ParseTime(textOf(span.get("startTimeUnixNano", "StartTime")))
	end, _, ended := accesslog.ParseTime(textOf(span.get("endTimeUnixNano", "EndTime")))
	if c.Service, c.Broken = service, c.URL == ""; started && ended {
		c.Timeline = record.Between(start, max(start, end))
	}
	if c.Status == 0 {
		c.Error = f.at("error.type")
	}
	ids := objectOf(span.get("SpanContext", "context"))
	if ids == nil {
		ids = span
	}
	trace := textOf(ids.get("traceId"))
	parent := cmp.Or(textOf(span.get("parentSpanId", "parentId")), textOf(objectOf(span["Parent"]).get("spanId")))
	if id := textOf(ids.get("spanId")); isID(id) {
		c.span = trace + id
	}
	if isID(parent) {
		c.parent, c.job = trace+parent, trace
	}
	return c
}

func isID(text string) bool { return strings.Trim(text, "0x") != "" }

func spanURL(f *fields) string {
	url := f.at("url.full", "http.url")
	if strings.Contains(url, "://") {
		return url
	}
	host := f.at("http.host")
	if name := f.at("server.address", "net.peer.name"); name != "" {
		host = strings.TrimSuffix(name+":"+f.at("server.port", "net.peer.port"), ":")
	}
	path := cmp.Or(url, f.at("url.path", "http.target"))
	if query := strings.TrimPrefix(f.at("url.query"), "?"); query != "" && !strings.Contains(path, "?") {
		path += "?" + query
	}
	if host == "" || path == "" {
		return ""
	}
	return cmp.Or(f.at("url.scheme", "http.scheme"), "https") + "://" + host + path
}
