package reader

import (
	"cmp"
	"math"
	"net/url"
	"strings"

	"ratescope/internal/response/redact"
	"ratescope/internal/response/scan"
)

func (p *parser) readHeaders() {
	for i, header := range p.response.Headers {
		n := nameOf(header[0])
		if !n.mayMatter() || len(p.Fields) == maxFields {
			continue
		}
		p.source, p.value, p.sourceBit = header[0], strings.TrimSpace(header[1]), 1<<len(p.Fields)
		field := Field{Index: i, Role: n.role, Advisory: n.advisory, name: n}
		if n.refuses {
			p.Failure = header[0]
		}
		if n.draft && p.Age > 0 {
			// The draft says to ignore its fields in a cached response.
			field.Ignored = Stale
		} else {
			p.readField(&field, p.countRepeats(n), 0)
		}
		p.Fields = append(p.Fields, field)
	}
	p.sourceBit = 0
}

// countRepeats counts the earlier lines of the header being read. Lists may span lines, and single values may not.
func (p *parser) countRepeats(n *name) (repeats int) {
	for _, field := range p.Fields {
		if field.name.role == n.role && strings.EqualFold(p.response.Headers[field.Index][0], p.source) {
			repeats++
		}
	}
	if repeats > 0 && n.anchored && !strings.ContainsAny(p.value, "=;") {
		p.flaw(Duplicated, "lines")
	}
	return repeats
}

// readField reads p.value as the role of its name says, unless the value's shape says better.
func (p *parser) readField(f *Field, position, object int) {
	n := f.name
	slot := slot{n, position, object}
	switch {
	case n.role == ErrorCode || n.role == Reason || n.role == Marker || n.role == ShouldRetry:
		p.readVerdict(n)
	case n.role == Retry:
		p.readRetry(f, object)
	case n.role == Scope || n.role == Warning || n.role == Percent:
	case n.role == Label:
		// GitLab may send RateLimit-Name only with refusals, which would split its budget in two.
		if b := p.budget(slot); b.Name == "" && !n.draft {
			b.Name = safeName(p.value)
		}
	case strings.HasPrefix(p.value, "{"):
		p.readJSONHeader(f)
	case n.role == Reset || n.role == Window:
		p.readTimes(f, slot)
	default:
		p.readCounts(f, slot)
	}
}

// slot says which budget a value belongs to.
type slot struct {
	*name
	position, object int
}

// budget finds or starts the budget of a slot. The pointer is good until the next call.
func (p *parser) budget(s slot) *Allowance {
	i := 0
	for i < len(p.Budgets) && (p.Budgets[i].family != s.family || p.Budgets[i].position != s.position || p.Budgets[i].object != s.object) {
		i++
	}
	if i == maxBudgets {
		return &Allowance{}
	}
	if i == len(p.Budgets) {
		p.Budgets = append(p.Budgets, newBudget(s))
	}
	b := &p.Budgets[i]
	b.sources |= p.sourceBit
	b.anchored = b.anchored || s.anchored
	return b
}

func newBudget(s slot) Allowance {
	return Allowance{
		Name: s.label, Kind: s.kind, Unit: s.unit, Window: Number{s.period, s.period > 0}, Advisory: s.advisory, CalledQuota: s.quota,
		family: s.family, position: s.position, object: s.object, money: s.money,
	}
}

// safeName keeps a budget's name stable without showing it, if it might be a credential.
func safeName(text string) string {
	if len(text) <= 80 && redact.Text(text) == text {
		return text
	}
	hash := uint32(2166136261)
	for i := range len(text) {
		hash = (hash ^ uint32(text[i])) * 16777619
	}
	name := []byte("id-")
	for ; len(name) < 9; hash >>= 4 {
		name = append(name, "0123456789abcdef"[hash&15])
	}
	return string(name)
}

// reject notes a value that cannot be used.
func (p *parser) reject(f *Field, value, expected string) {
	f.Ignored = Malformed
	if value == "" || scan.Among(strings.ToLower(value), "-1 null none nil undefined nan unlimited infinity inf n/a unknown -") {
		f.Ignored, expected = Placeholder, "value"
	}
	if f.name.anchored && p.sourceBit != 0 {
		p.flaw(f.Ignored, expected)
	}
}

// timesIn reads one time, or a list of them. A date has a comma of its own, so the whole value is tried first.
func (p *parser) timesIn(f *Field) (times []Time) {
	value := strings.Trim(p.value, `"`)
	if t, ok := parseTime(value, f.name.timeUnit, p.Clock); ok {
		return append(times, t)
	}
	// Only a header that may describe several budgets holds a list. Elsewhere "1,200" is one number.
	if number, rest, ok := cutCount(value); ok && rest == "" && (f.Role == Retry || p.sourceBit == 0 || strings.Contains(value, ",0")) {
		if t, ok := timeFromNumber(number, "", f.name.timeUnit, p.Clock); ok && (number >= 1000 || !strings.Contains(value, ",")) {
			return append(times, t)
		}
	}
	for _, item := range splitOutsideQuotes(value, ',') {
		item = strings.TrimSpace(item[:strings.IndexAny(item+";", ";(")])
		t, ok := parseTime(item, f.name.timeUnit, p.Clock)
		if period := periodOf(strings.ToLower(item)); !ok && f.Role == Window && period > 0 {
			t, ok = Time{In: period, Form: Duration}, true
		}
		if !ok {
			p.reject(f, value, "time")
			return nil
		}
		times = append(times, t)
	}
	return times
}

func (p *parser) readRetry(f *Field, object int) {
	rank := PreciseHeader
	if object > 0 {
		rank = BodyField
	} else if strings.EqualFold(p.source, "retry-after") {
		rank = RetryAfter
	}
	times := p.timesIn(f)
	if len(times) > 1 {
		p.flaw(Duplicated, "lines")
	}
	for _, t := range times {
		if f.Time.Form == "" || t.In > f.Time.In {
			f.Time = t
		}
	}
	if f.Time.Form == "" || f.name.advisory {
		return
	}
	p.hint(f.Time, rank)
	switch {
	case rank != RetryAfter || f.Time.Form == HTTPDate:
	case f.Time.Form != Seconds:
		p.flaw(OddUnit, "retry_form")
	case strings.Contains(p.value, "."):
		p.flaw(OddUnit, "retry_fraction")
	}
}

func (p *parser) readTimes(f *Field, s slot) {
	for _, t := range p.timesIn(f) {
		if f.Time.Form == "" {
			f.Time = t
		}
		b := p.budget(s)
		s.position++
		if f.Role == Reset {
			b.setReset(t, p.source)
		} else if t.At.IsZero() && t.In > 0 {
			b.Window = Known(t.In)
		}
	}
	if f.name.draft && !f.Time.At.IsZero() && strings.EqualFold(p.source, "ratelimit-reset") {
		p.flaw(OddUnit, "draft_reset")
	}
}

// setReset keeps a delay in preference to a moment, because a delay needs no clock, unless the delay is only the moment rounded.
func (b *Allowance) setReset(t Time, source string) {
	if b.ResetAt.IsZero() {
		b.ResetAt = t.At
	}
	if t.Form != "" && (b.Reset.Form == "" || !b.Reset.At.IsZero() && t.At.IsZero() && !b.Reset.refines(t) || t.refines(b.Reset)) {
		b.Reset, b.ResetSource = t, source
	}
}

// readVerdict reads the headers in which a server says what went wrong.
func (p *parser) readVerdict(n *name) {
	value := strings.ToLower(p.value)
	switch {
	case n.role == ShouldRetry && value == "false":
		p.signal(Signal{Sign: DoNotRetry, IsCode: true}, p.value)
	case n.role == ShouldRetry && value == "true":
		p.signal(Signal{Sign: Transient, IsCode: true}, p.value)
	case scan.Among(value, "false 0 no none ok allowed") || n.advisory:
	case strings.EqualFold(p.source, "grpc-status"):
		p.readGRPCStatus()
	case n.role == ErrorCode && value == "true":
		p.readText(p.source, true)
	case n.role == ErrorCode:
		text, err := url.PathUnescape(p.value)
		if err != nil {
			text = p.value
		}
		p.readText(text, isIdentifier(text))
	default:
		p.readText(p.value, true)
		if n.role == Marker || strings.HasSuffix(strings.ToLower(p.source), "reason") {
			p.signal(Signal{Sign: Limited, IsCode: true}, p.value)
		}
	}
}

func (p *parser) readGRPCStatus() {
	p.Failure = p.source
	sign := Invalid
	switch p.value {
	case "8":
		sign = Limited
	case "14":
		sign = Unavailable
	case "7", "16":
		sign = Unauthorised
	case "2", "4", "10", "13":
		sign = Transient
	}
	p.signal(Signal{Sign: sign, IsCode: true}, p.value)
}

// readJSONHeader reads a budget written as an object, and the members that the header's provider documents.
func (p *parser) readJSONHeader(f *Field) {
	pairs, _ := scan.Pairs(p.value)
	header, whole := p.source, p.value
	f.Role = Composite
	provider := cmp.Or(f.name.provider, p.Provider)
	for _, pair := range pairs {
		number, _ := parseNumber(pair.Value)
		p.value = pair.Value
		switch {
		case scan.Among(pair.Key, provider.PercentMembers):
			if f.Role = Percent; number >= 100 {
				p.signal(Signal{Sign: UsedUp}, pair.Key+": "+pair.Value)
			}
		case scan.Among(pair.Key, provider.MinutesMembers):
			if t, ok := timeFromNumber(math.Ceil(number), "", minute, p.Clock); ok && t.In > 0 {
				p.source = pair.Key
				p.hint(t, PreciseHeader)
				p.source, f.Time = header, t
			}
		default:
			p.readMember(pair.Key, slot{f.name, pair.Object - 1, 0})
		}
	}
	p.value = whole
}

// readMember reads p.value as one key of a header that holds a whole budget.
func (p *parser) readMember(key string, s slot) {
	member := *s.name
	member.role, member.timeUnit, member.bare, member.draft = nameOf(key).role, nameOf(key).timeUnit, false, false
	if scan.Among(key, "name b") {
		b := p.budget(s)
		if b.Name = strings.TrimPrefix(b.Name+"-"+safeName(p.value), "-"); !b.Window.Known {
			period := periodIn(scan.Words(p.value), true)
			b.Window = Number{period, period > 0}
		}
	} else if i := strings.Index("qratwc", key); i >= 0 && len(key) == 1 {
		member.role = [...]Role{Limit, Remaining, Remaining, Reset, Window, Cost}[i]
	}
	switch member.role {
	case Limit, Remaining, Used, Cost, RefillRate, Reset, Window:
		if !strings.ContainsAny(p.value, "={") {
			p.readField(&Field{Role: member.role, name: &member}, s.position, s.object)
		}
	}
}
