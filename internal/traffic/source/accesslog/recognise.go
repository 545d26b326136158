package accesslog

import (
	"bytes"
	"maps"
	"slices"
)

const (
	sampleLines = 100
	// A CSV file's header may come after a title.
	maxTitleLines = 10
	maxWrappers   = 2
)

// trial is a layout, and how well it reads the sample.
type trial struct {
	*layout
	rows []row
	// score counts each line that is a request, and again if its caller is an IP address.
	score int
	// callers counts different addresses, and crowded the lines whose address may be the server's. They decide between equal scores.
	callers, crowded int
	// readsFirst says that the first line is a request.
	readsFirst bool
}

// recognise finds the layout that reads most of a file's first lines.
func recognise(head []byte, options Options) (*layout, error) {
	head = bytes.TrimPrefix(head, byteOrderMark)
	cutting := records{newline: '\n'}
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		cutting.newline = '\r'
	}
	if isJSONDocument(head) {
		cutting.kind = jsonValues
	}
	lines := sample(head, cutting)
	for _, line := range lines[:min(len(lines), maxTitleLines)] {
		if hasPrefix(line, fieldsDirective) {
			l := w3cLayout(line, options, cutting.newline)
			return l, l.missing(nil)
		}
	}
	trials, err := recordTrials(lines, cutting, grepPrefix{}, options)
	if err != nil {
		return nil, err
	}
	if cutting.kind == plainLines && options.LogFormat == "" {
		trials = append(trials, csvTrials(head, lines, options, cutting.newline)...)
	}
	if grep := grepPrefixOf(lines); grep != (grepPrefix{}) && len(lines) > 0 {
		stripped, _ := recordTrials(lines, cutting, grep, options)
		// A line's number can pass for the start of an IPv6 address, so it wins a tie.
		if best := bestOf(stripped); best.score > bestOf(trials).score || best.score == bestOf(trials).score && grep.numbered && len(lines) > 2 {
			trials = stripped
		}
	}
	if name, _ := firstList(skipSpace(head)); name != nil && !bestOf(trials).readsFirst {
		cutting.kind, cutting.envelope = jsonValues, string(name)
		inside, _ := recordTrials(sample(head, cutting), cutting, grepPrefix{}, options)
		if best := bestOf(inside); best.readsFirst || best.score*10 > bestOf(trials).score*9 {
			trials = inside
		} else {
			trials = append(trials, inside...)
		}
	}
	best := bestOf(trials)
	if best.score == 0 {
		return nil, diagnose(trials, lines, options)
	}
	if err := best.doubtfulTimes(best.rows); err != nil {
		return nil, err
	}
	return best.layout, nil
}

// recordTrials tries every format that needs no header on records that were cut in one way.
func recordTrials(lines [][]byte, cutting records, grep grepPrefix, options Options) ([]trial, error) {
	lines = slices.Clone(lines)
	for i := range lines {
		lines[i] = grep.strip(lines[i])
	}
	trials, err := lineTrials(lines, options, 0)
	for _, t := range trials {
		t.records, t.grep = cutting, grep
	}
	return trials, err
}

// isJSONDocument is true of an array of objects, and of objects that are printed over several lines.
func isJSONDocument(head []byte) bool {
	head = skipSpace(head)
	if hasPrefix(head, "[") {
		return hasPrefix(skipSpace(head[1:]), "{")
	}
	return hasPrefix(head, "{\n") || hasPrefix(head, "{\r")
}

// sample takes the first records, and others from all over the head, since a log may open with a program's greetings.
func sample(head []byte, cutting records) [][]byte {
	var lines [][]byte
	next := len(head)
	for rest := head; len(rest) > 0; {
		var line []byte
		line, rest, _ = cutting.cut(rest)
		if line = cutting.trim(line); len(line) > 0 && (len(lines) < sampleLines/2 || len(rest) <= max(next, 0)) {
			lines = append(lines, line)
			next = len(rest) - len(head)/(sampleLines/2)
		}
	}
	return lines
}

func bestOf(trials []trial) trial {
	var best trial
	for _, candidate := range trials {
		if candidate.score > 0 && candidate.beats(best) {
			best = candidate
		}
	}
	return best
}

func (t trial) beats(other trial) bool {
	if t.score != other.score || t.crowded == other.crowded {
		return t.score > other.score
	}
	// One of two addresses is the server's or its proxy's, and callers are more varied than either.
	return t.callers > other.callers || t.callers == other.callers && t.crowded < other.crowded
}

// lineTrials tries every format that needs no header.
func lineTrials(lines [][]byte, options Options, depth int) ([]trial, error) {
	formats := textFormats
	if options.LogFormat != "" {
		custom, err := customFormat(options.LogFormat)
		if err != nil {
			return nil, err
		}
		formats = []format{custom}
	}
	names := newColumns()
	trials := wrapped(try(&layout{family: "JSON", splitter: objects{names}, columns: names, options: options}, lines), depth)
	for words := range maxPrefixWords {
		if best := bestOf(trials); best.score == 2*len(lines) && best.crowded == 0 {
			break
		}
		for _, f := range formats {
			p := newPattern(f.head, f.tail)
			trials = append(trials, try(&layout{format: f, splitter: p, columns: p.columns, options: options, prefixWords: words}, lines))
		}
	}
	if options.LogFormat == "" {
		names = newColumns()
		trials = append(trials, try(&layout{family: "logfmt", splitter: pairs{names}, columns: names, options: options}, lines))
	}
	return trials, nil
}

func try(l *layout, lines [][]byte) trial {
	t := trial{layout: l, rows: l.learn(lines)}
	lacksTail := l.format.tail != "" && !slices.ContainsFunc(t.rows, func(r row) bool { return r.whole })
	if len(t.rows) == 0 || lacksTail {
		return trial{layout: l}
	}
	l.bind(t.rows)
	p := newParser(l)
	var e Entry
	callers := map[string]bool{}
	for i, line := range lines {
		if p.parseAfter(line, l.prefixWords, 0, &e) {
			t.readsFirst = t.readsFirst || i == 0
			t.score += max(int(p.kind), 1)
			l.zoneless, l.yearless = p.timed.zoneless, p.usedSyslog
			callers[string(e.Address)] = true
			if p.isCrowded() {
				t.crowded++
			}
		}
	}
	t.callers = len(callers)
	return t
}

// wrapped adds, ahead of a trial, the readings of the lines inside its fields.
func wrapped(outer trial, depth int) []trial {
	var trials []trial
	for _, column := range outer.roles[innerRole] {
		var lines [][]byte
		for _, r := range outer.rows {
			if line := bytes.TrimSpace(r.values[column]); len(line) > 0 {
				lines = append(lines, outer.withTime(&r, line))
			}
		}
		if len(lines) == 0 || depth >= maxWrappers {
			continue
		}
		inner, _ := lineTrials(lines, outer.options, depth+1)
		if best := bestOf(inner); best.score > 0 {
			wrapper := *outer.layout
			if len(best.roles[startRole])+len(best.roles[timeRole]) > 0 {
				wrapper.ambiguousDate = best.ambiguousDate
			}
			wrapper.inner, wrapper.roles[innerRole] = best.layout, []int{column}
			trials = append(trials, trial{layout: &wrapper, score: best.score, readsFirst: best.readsFirst})
		}
	}
	return append(trials, outer)
}

// withTime lets a sample line of logfmt or JSON with no time of its own be judged with its wrapper's.
func (l *layout) withTime(r *row, line []byte) []byte {
	first, _, _ := bytes.Cut(line, []byte(" "))
	if r.first(l.roles[timeRole]) == nil || !bytes.ContainsAny(first, "={") {
		return line
	}
	return append([]byte("2000-01-01T00:00:00Z "), line...)
}

func csvTrials(head []byte, lines [][]byte, options Options, newline byte) []trial {
	var trials []trial
	preamble := map[string]bool{}
	for _, header := range lines[:min(len(lines), maxTitleLines)] {
		preamble[string(header)] = true
		for _, delimiter := range []byte(",;\t|") {
			names := newColumns(headerNames(header, delimiter)...)
			if len(names.names) < 2 || len(names.named(headerRoles)) == 0 || bytes.ContainsAny(header, "{=") {
				continue
			}
			l := &layout{
				family: "CSV", splitter: table{delimiter: delimiter, width: len(names.names)}, columns: names, options: options,
				records: records{kind: csvRows, newline: newline, delimiter: delimiter, timeColumn: -1}, preamble: maps.Clone(preamble),
			}
			if times := names.named(roleNames[startRole] + " " + roleNames[timeRole]); len(times) > 0 {
				l.timeColumn = times[0]
			}
			rows := sample(head[bytes.Index(head, header)+len(header):], l.records)
			trials = append(trials, wrapped(try(l, rows), 0)...)
		}
	}
	return trials
}

// headerRoles are the names of which a row must have one to be a header.
var headerRoles = roleNames[startRole] + " " + roleNames[timeRole] + " " + roleNames[addressRole] + " " + roleNames[innerRole]
