package accesslog

import "bytes"

const maxPrefixWords = 12

// parser turns the lines of one chunk into entries.
type parser struct {
	*layout
	row   row
	inner *parser
	// lateKey is the column of a chosen field that the sample did not have.
	lateKey []int

	// Neighbouring lines mostly share their time.
	lastText, joined []byte
	lastTime         moment

	// What the last entry was read from.
	kind       hostKind
	timed      moment
	usedSyslog bool
}

func newParser(l *layout) *parser {
	p := &parser{layout: l, row: row{values: make([][]byte, len(l.columns.names))}}
	if l.inner != nil {
		p.inner = newParser(l.inner)
	}
	if l.options.Field != "" && len(l.roles[keyRole]) == 0 {
		p.lateKey = l.exactly(l.options.Field)
	}
	return p
}

// parse reports whether the line is a request. written is the time that a wrapper gives the line, or 0.
func (p *parser) parse(line []byte, written int64, e *Entry) bool {
	if p.parseAfter(line, p.prefixWords, written, e) {
		return true
	}
	// A crash leaves a run of NULs, with a whole line after it.
	if torn := bytes.LastIndexByte(line, 0); torn >= 0 {
		return p.parse(line[torn+1:], written, e)
	}
	if p.prefixWords > 0 {
		for words := range maxPrefixWords {
			if p.parseAfter(line, words, written, e) && p.kind == ipAddress && !p.isCrowded() {
				return true
			}
		}
	}
	return false
}

// isCrowded says that the last line had extra words between its address and its time. The address may then be the server's own.
func (p *parser) isCrowded() bool {
	return bytes.IndexByte(p.row.first(p.roles[userRole]), ' ') >= 0
}

func (p *parser) parseAfter(line []byte, words int, written int64, e *Entry) bool {
	r := &p.row
	r.reset()
	body := line
	if words > 0 {
		body = skipWords(line, words)
	}
	if !p.splitter.split(body, r) {
		return false
	}
	if p.inner != nil {
		logged, _ := p.loggedTime()
		return p.inner.parse(bytes.TrimSpace(r.first(p.roles[innerRole])), logged.at, e)
	}
	if mark := r.first(p.only); len(p.only) > 0 && (mark == nil || !hasPrefix(mark, p.format.only[1])) {
		return false
	}
	if words > 0 && written == 0 {
		written = prefixTime(line[:len(line)-len(body)], p.order).at
	}
	e.parser, e.query = p, p.readRequest(e)
	found := p.readStatus(e) && p.readCaller(e) && p.readTime(line, written, e)
	e.WholeSecond = p.timed.whole
	return found
}

func (p *parser) readStatus(e *Entry) bool {
	e.Status = 0
	for _, column := range p.roles[statusRole] {
		value := p.row.values[column]
		if value == nil {
			continue
		}
		if status := statusOf(value); status >= 0 {
			e.Status = status
			return true
		}
		// These stand for a request that got no response.
		if len(value) == 0 || value[0] == '-' || string(value) == "0" {
			return true
		}
	}
	return !p.needsStatus
}

func (p *parser) readRequest(e *Entry) (query []byte) {
	r := &p.row
	e.Method, e.Host = r.first(p.roles[methodRole]), r.first(p.roles[hostRole])
	e.Agent, e.spaces = r.first(p.roles[agentRole]), p.format.spaces
	target := r.first(p.roles[pathRole])
	if request := r.first(p.roles[requestRole]); request != nil {
		if space := bytes.IndexByte(request, ' '); space > 0 {
			e.Method, target = request[:space], request[space+1:]
		}
	}
	if len(target) > 0 && target[0] != '/' {
		e.Host, target = cutOrigin(target)
	}
	end := 0
	for end < len(target) && !endsPath[target[end]] {
		end++
	}
	e.Path = target[:end]
	if end < len(target) && target[end] == '?' {
		return target[end+1:]
	}
	return r.first(p.roles[queryRole])
}

var endsPath = [256]bool{' ': true, '?': true, '#': true}

// cutOrigin splits a whole URL. Anything else has no path.
func cutOrigin(target []byte) (host, path []byte) {
	scheme, rest, found := bytes.Cut(target, []byte("://"))
	if !found || len(scheme) > len("https") {
		return nil, nil
	}
	end := bytes.IndexAny(rest, "/? ")
	if end < 0 {
		end = len(rest)
	}
	return rest[bytes.LastIndexByte(rest[:end], '@')+1 : end], rest[end:]
}

func (p *parser) readCaller(e *Entry) bool {
	r := &p.row
	e.Address, p.kind = hostOf(r.first(p.roles[addressRole]))
	if p.kind == hostName && p.isCrowded() {
		// The user's name has swallowed the rest of a prefix whose first word was taken for a host.
		return false
	}
	if p.options.Hop > 0 || p.kind == noHost {
		list := r.first(p.roles[forwardedRole])
		if list == nil {
			list = r.first(p.roles[addressRole])
		}
		if address, kind := hostOf(hopOf(list, p.options.Hop)); kind == ipAddress {
			e.Address, p.kind = address, kind
		}
	}
	e.Key = r.first(p.roles[keyRole])
	if p.lateKey != nil {
		if e.Key = r.first(p.lateKey); e.Key == nil {
			e.Key = parameter(e.query, p.options.Field)
		}
	}
	return p.kind != noHost || len(e.Key) > 0
}

func parameter(query []byte, name string) []byte {
	query, _, _ = bytes.Cut(query, []byte(" "))
	for len(query) > 0 {
		var pair []byte
		pair, query, _ = bytes.Cut(query, []byte("&"))
		if key, value, _ := bytes.Cut(pair, []byte("=")); string(key) == name {
			return value
		}
	}
	return nil
}

func (p *parser) loggedTime() (moment, bool) {
	text := p.row.first(p.roles[timeRole])
	if date := p.row.first(p.roles[dateRole]); date != nil {
		p.joined = append(p.joined[:0], date...)
		p.joined = append(p.joined, ' ')
		p.joined = append(p.joined, text...)
		text = p.joined
	}
	if !bytes.Equal(text, p.lastText) {
		parsed, ok := p.order.parse(text)
		if !ok {
			return moment{}, false
		}
		p.lastText, p.lastTime = append(p.lastText[:0], text...), parsed
	}
	return p.lastTime, len(text) > 0
}

func (p *parser) readTime(line []byte, written int64, e *Entry) bool {
	e.Duration = 0
	for _, column := range p.durations {
		part, _ := parseDuration(p.row.values[column], p.unit)
		e.Duration += part
	}
	logged, found := p.loggedTime()
	if len(p.roles[startRole]) > 0 {
		if start, ok := p.order.parse(p.row.first(p.roles[startRole])); ok {
			if found && len(p.durations) == 0 {
				e.Duration = max(logged.at-start.at, 0)
			}
			e.At, p.timed = start.at, start
			return true
		}
	}
	switch {
	case found && logged.whole && written/second == logged.at/second && written%second != 0 && !p.format.timesArrival:
		logged = moment{at: written}
	case !found && len(p.roles[timeRole]) == 0:
		logged = p.outerTime(line, written)
	}
	e.At, p.timed = logged.at, logged
	switch {
	case p.format.timesArrival:
	case logged.whole:
		// The end is somewhere in its second, so a shorter duration says nothing of the start.
		e.At -= (e.Duration + second/2) / second * second
	default:
		e.At -= e.Duration
	}
	return logged.at != 0
}

// outerTime is for a line with no time of its own: that of its prefix or its wrapper.
func (p *parser) outerTime(line []byte, written int64) moment {
	if _, isTable := p.splitter.(table); isTable {
		// A row has no prefix: its first cell would be read in part.
		return moment{}
	}
	if logged := prefixTime(line, p.order); logged.at != 0 {
		return logged
	}
	if written != 0 {
		return moment{at: written, whole: written%second == 0}
	}
	logged, ok := syslogTime(line, p.options.Year)
	if !ok {
		return moment{}
	}
	p.usedSyslog = true
	return logged
}
