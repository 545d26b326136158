package tune

import (
	"cmp"
	"slices"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// describe says what was read, and from which fields.
func (l *Log) describe(skipped int) []message.Message {
	const layout = "2006-01-02 15:04:05"
	notes := []message.Message{message.New(
		"tune.read", "requests", len(l.requests), "callers", len(l.callers),
		"first", instant(l.first).Format(layout), "span", time.Duration(l.span()),
	)}
	add := func(note message.Message) {
		if !slices.ContainsFunc(notes, func(said message.Message) bool { return said.Text == note.Text }) {
			notes = append(notes, note)
		}
	}
	for _, file := range l.files {
		if file.Requests == 0 {
			add(message.New("tune.read.empty_file", "file", file.Name))
			continue
		}
		add(l.describeFile(file))
		if file.Yearless {
			add(message.New("tune.read.yearless", "year", instant(l.first).Format("2006")))
		} else if file.Zoneless && !slices.Contains(file.Fields, "c-ip") {
			// W3C's times are in UTC by definition.
			add(message.New("tune.read.zoneless"))
		}
	}
	if keyless := len(l.requests) - l.keys; l.selection.field() != "" && keyless > 0 {
		add(message.New("tune.read.keyless", "requests", keyless, "field", l.selection.By))
	}
	if l.leftOut > 0 {
		add(message.New("tune.read.left_out", "requests", l.leftOut))
	}
	if line := l.firstSkipped; line != nil {
		add(message.New("tune.read.skipped", "lines", skipped, "file", line.File, "line", line.Line, "text", line.Text))
	}
	return notes
}

func (l *Log) describeFile(file File) message.Message {
	format := message.New("name", "name", file.Format)
	if file.Wrapper != "" {
		format = message.New("tune.read.wrapped", "format", file.Format, "wrapper", file.Wrapper)
	}
	who := message.New("name", "name", file.Address)
	if l.selection.Hop > 0 && file.Forwarded != "" {
		who = message.New("tune.read.hop", "field", file.Forwarded, "hop", l.selection.Hop)
	}
	if l.selection.By == "network" {
		who = message.New("tune.read.network", "address", who)
	} else if field := l.selection.field(); field != "" {
		who = message.New("name", "name", cmp.Or(file.Key, field))
	}
	when := message.New("tune.read.time."+file.Moment, "time", file.Time, "duration", file.Duration)
	if file.Time == "" {
		when = message.New("tune.read.time.prefix")
	}
	return message.New("tune.read.format", "format", format, "caller", who, "time", when)
}

// warnings say what in the log could make a limit chosen from it wrong.
func (l *Log) warnings() []message.Message {
	warnings := append([]message.Message{}, l.proxyWarning(l.busiestCallers())...)
	refusals, skipped := 0, 0
	for i := range l.callers {
		refusals += l.callers[i].refusals
	}
	if refusals > 0 {
		warnings = append(warnings, message.New("tune.warn.refusals", "requests", refusals, "share", percent(refusals, len(l.requests))))
	}
	for _, file := range l.files {
		if file.Refusal == nil {
			skipped += file.Skipped
		}
	}
	if lines := skipped + len(l.requests) + l.leftOut; skipped*4 > lines {
		warnings = append(warnings, message.New("tune.warn.skipped", "share", percent(skipped, lines)))
	}
	warnings = append(warnings, l.memberWarnings()...)
	if len(l.requests) >= 30 && !slices.ContainsFunc(l.requests, func(r request) bool { return r.at%int64(time.Minute) != 0 }) {
		warnings = append(warnings, message.New("tune.warn.minutes"))
	}
	if l.span() < 6*hour {
		warnings = append(warnings, message.New("tune.warn.short", "span", time.Duration(l.span())))
	}
	return append(warnings, idWarnings(slices.Concat(l.selection.Routes, l.selection.ExceptRoutes))...)
}

func idWarnings(routes []string) []message.Message {
	var warnings []message.Message
	for _, route := range routes {
		if string(appendFolded(nil, []byte(route))) != route {
			warnings = append(warnings, message.New("tune.warn.route_id", "route", route))
		}
	}
	return warnings
}

// caveats say what a server asks of a request that this log does not tell.
func (l *Log) caveats(server *scenario.Server) []message.Message {
	var caveats []message.Message
	some := func(test func(scenario.Limit) bool) bool { return slices.ContainsFunc(server.Limits, test) }
	byKey := some(func(limit scenario.Limit) bool {
		return limit.Scope == "key" || limit.Scope == "account"
	})
	if byKey && l.selection.field() == "" {
		caveats = append(caveats, message.New("tune.caveat.no_keys"))
	}
	if l.selection.field() != "" && some(func(limit scenario.Limit) bool { return limit.Scope == "ip" || limit.Scope == "network" }) {
		caveats = append(caveats, l.proxyWarning(l.busiestAddresses())...)
	}
	if !l.hasDurations && some(func(limit scenario.Limit) bool { return limit.Algorithm == scenario.Concurrency }) {
		caveats = append(caveats, message.New("tune.caveat.no_durations", "latency", time.Duration(server.Latency)))
	}
	if some(func(limit scenario.Limit) bool { return limit.Unit != "" }) {
		caveats = append(caveats, message.New("tune.caveat.no_sizes"))
	}
	for _, limit := range server.Limits {
		caveats = append(caveats, idWarnings(slices.Concat(limit.Routes, limit.ExceptRoutes))...)
	}
	return caveats
}
