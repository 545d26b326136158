package reader

import (
	"strings"

	"ratescope/internal/response/language"
	"ratescope/internal/response/scan"
)

// splitOutsideQuotes splits and trims a list. It stops at maxBudgets items.
func splitOutsideQuotes(text string, separator byte) []string {
	items := make([]string, 0, 2)
	start, quoted := 0, false
	for i := 0; i < len(text) && len(items) < maxBudgets; i++ {
		switch {
		case quoted && text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case text[i] == separator && !quoted:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}

// readCounts reads a header that holds numbers, in whichever shape they come.
func (p *parser) readCounts(f *Field, s slot) {
	if number, ok := parseCount(p.value, p.sourceBit != 0); ok {
		p.setCount(f, s, number)
		return
	}
	items := splitOutsideQuotes(p.value, ',')
	head, _, _ := strings.Cut(items[0], ";")
	switch {
	case (f.name.bare || f.Role == Policy) && isDraftItem(items[0]):
		p.readDraft(f, items)
	case strings.Contains(head, "=") && !strings.Contains(head, "/"):
		p.readDictionary(f, s, items)
	case f.Role == Unknown:
	default:
		for _, item := range items {
			if !p.readItem(f, s, item) {
				p.reject(f, p.value, "count")
			} else if f.Role != Policy && !p.isPolicyItem(f, s, item) {
				s.position++
			}
		}
	}
}

// parseCount also takes grouped digits. In a header it takes commas only where they cannot be a list's, as in "5,000".
func parseCount(text string, inHeader bool) (float64, bool) {
	text = strings.Trim(text, `"`)
	if number, ok := parseNumber(text); ok {
		return number, true
	}
	n, rest, ok := language.CutNumber(text)
	mayBeList := inHeader && strings.Contains(text, ",") && !strings.Contains(text, ",0")
	return n.Value, ok && rest == "" && n.Value >= 1000 && !mayBeList
}

func (p *parser) setCount(f *Field, s slot, number float64) {
	if f.Role == Unknown || f.Role == Policy {
		return
	}
	b := p.budget(s)
	switch {
	case number < 0 && f.Role == Remaining:
		// Overdrawn if the limit is real, and a placeholder if not. The limit may come later.
		b.overdrawn, f.Ignored = true, Placeholder
		p.flaw(Placeholder, "negative")
	case number < 0 || number >= 1<<53-1 || number == 1<<31-1 || number == 1<<32-1:
		p.reject(f, "", "")
	case f.Role == Limit:
		b.Limit = Known(number)
	case f.Role == Remaining:
		b.Remaining = Known(number)
	case f.Role == Used:
		b.Used = Known(number)
	case f.Role == Cost:
		b.Cost = Known(number)
	case f.Role == RefillRate:
		b.RefillRate = Known(number)
	}
}

// isPolicyItem is true for the items that follow the limit in the early drafts: "10, 10;w=1, 50;w=60".
func (p *parser) isPolicyItem(f *Field, s slot, item string) bool {
	return f.Role == Policy || f.Role == Limit && strings.Contains(item, ";") &&
		!strings.Contains(strings.Split(p.value, ",")[0], ";") && s.position > 0
}

// readItem reads one item of a list: "100", "100;w=60", "20:1", "32/40", "100 per minute" or "name;46".
func (p *parser) readItem(f *Field, s slot, item string) bool {
	parts := splitOutsideQuotes(item, ';')
	if strings.Contains(parts[0], "/") && p.readFractions(f, s, parts) {
		return true
	}
	count, rest, ok := cutNumber(parts[0])
	if !ok {
		return p.readNamedCount(f, s, parts)
	}
	var window float64
	if after, isPair := strings.CutPrefix(rest, ":"); isPair {
		if window, ok = parseNumber(after); !ok {
			// Sentry's "seconds:categories:scope".
			f.Role, f.Time = Retry, Time{In: min(max(f.Time.In, count), longestDelay), Form: Seconds, Resolution: 1}
			p.hint(f.Time, PreciseHeader)
			return true
		}
	} else if rest != "" {
		if window = periodIn(scan.Words(rest), true); window == 0 {
			return false
		}
	}
	label := ""
	for _, parameter := range parts[1:] {
		switch key, value, _ := strings.Cut(parameter, "="); key {
		case "w", "window":
			window, _ = parseNumber(value)
		case "name":
			label = safeName(strings.Trim(value, `"`))
		}
	}
	if p.isPolicyItem(f, s, item) {
		policy := newBudget(slot{f.name, -1, 0})
		policy.Limit, policy.Window = Known(count), Number{max(0, window), window > 0}
		p.addPolicy(policy, label)
		return true
	}
	if window > 0 {
		s.position = p.positionOfWindow(s, window)
		p.budget(s).Window = Known(window)
	}
	p.setCount(f, s, count)
	return true
}

// positionOfWindow joins the lists of one family by their windows, so that their order does not matter.
func (p *parser) positionOfWindow(s slot, window float64) int {
	position := s.position
	for _, b := range p.Budgets {
		if b.family == s.family && b.Window.Is(window) {
			return b.position
		}
		if b.family == s.family && b.Window.Known {
			position = max(position, b.position+1)
		}
	}
	return position
}

// readFractions reads "32/40" and "api-usage=25/5000; per-app-api-usage=17/250(appName=a)".
func (p *parser) readFractions(f *Field, s slot, parts []string) (found bool) {
	for _, part := range parts {
		part, _, _ = strings.Cut(part, "(")
		label, fraction, labelled := strings.Cut(part, "=")
		if !labelled {
			label, fraction = "", part
		}
		above, below, _ := strings.Cut(fraction, "/")
		count, isCount := parseNumber(strings.TrimSpace(above))
		limit, isLimit := parseNumber(strings.TrimSpace(below))
		if !isCount || !isLimit || count < 0 || limit < 0 {
			continue
		}
		own := *s.name
		own.family, own.anchored = s.family+label, s.anchored || labelled
		b := p.budget(slot{&own, s.position, s.object})
		if b.Limit, found = Known(limit), true; labelled {
			b.Name = safeName(label)
		}
		if f.name.role == Remaining {
			b.Remaining = Known(count)
		} else {
			b.Used = Known(count)
		}
		f.Role = Composite
	}
	return found
}

// readNamedCount reads Azure's "Microsoft.Compute/HighCostGet3Min;46".
func (p *parser) readNamedCount(f *Field, s slot, parts []string) bool {
	count, ok := parseNumber(parts[len(parts)-1])
	if ok && len(parts) == 2 {
		p.budget(s).Name = safeName(parts[0])
	}
	if ok = ok && len(parts) <= 2; ok {
		p.setCount(f, s, count)
	}
	return ok || f.Role == Policy && scan.IsLetter((parts[0] + " ")[0])
}

// readDictionary reads "limit=100, remaining=50, reset=5" and "b=per_hour;q=10;r=7,b=per_day;q=100;r=97".
// A key that comes again starts the next budget.
func (p *parser) readDictionary(f *Field, s slot, items []string) {
	whole, first, flaws := p.value, "", len(p.Flaws)
	f.Role = Composite
	for _, item := range items {
		for _, member := range splitOutsideQuotes(item, ';') {
			key, value, _ := strings.Cut(member, "=")
			if key = strings.ToLower(strings.TrimSpace(key)); first == "" {
				first = key
			} else if key == first {
				s.position++
			}
			p.value = strings.Trim(value, `" `)
			p.readMember(key, s)
		}
	}
	if p.value = whole; f.name.draft && len(p.Flaws) > flaws {
		p.Flaws = p.Flaws[:flaws]
		p.discard(f)
	}
}
