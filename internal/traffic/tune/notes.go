package tune

import (
	"cmp"
	"slices"
	"time"

	"ratescope/internal/message"
)

// describe says what was read, and from which fields.
func (l *Log) describe(skipped int) []message.Message {
	const layout = "2006-01-02 15:04:05"
	notes := []message.Message{message.New(
		"tune.read", "requests", l.total, "callers", len(l.callers),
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
	if keyless := l.total - l.keys; l.selection.field() != "" && keyless > 0 {
		add(message.New("tune.read.keyless", "requests", keyless, "field", l.selection.By))
	}
	if l.sorter != nil && l.sorter.tookUpstream {
		add(message.New("tune.read.upstream"))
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
	if l.sorter != nil && l.sorter.hasProxies() && l.selection.Hop == 0 {
		who = message.New("tune.read.behind", "address", who)
	}
	if l.selection.By == "network" {
		who = message.New("tune.read.network", "address", who)
	} else if field := l.selection.field(); field != "" {
		who = message.New("name", "name", cmp.Or(file.Key, field))
	}
	if l.selection.field() == "" && l.keys > 0 {
		who = message.New("tune.read.key_or", "key", l.keyName(), "address", who)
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
	refusals, skipped := l.refusals, 0
	if refusals > 0 {
		warnings = append(warnings, message.New("tune.warn.refusals", "requests", refusals, "share", percent(refusals, l.total)))
	}
	for _, file := range l.files {
		if file.Refusal == nil {
			skipped += file.Skipped
		}
	}
	if lines := skipped + l.total + l.leftOut; skipped*4 > lines {
		warnings = append(warnings, message.New("tune.warn.skipped", "share", percent(skipped, lines)))
	}
	warnings = append(warnings, slices.Concat(l.cdnWarning(), l.memberWarnings())...)
	if l.total >= 30 && l.wholeMinutes == l.total {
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
