package nginx

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
	"ratescope/internal/model/match"
)

// trap raises a trap once for a line. Its fix has the same parameters. The result is for adding edits at once.
func (t *translation) trap(place config.Place, severity config.Severity, code string, pairs ...any) *config.Trap {
	if t.raised[noteKey{place, code}] {
		return &config.Trap{}
	}
	t.raised[noteKey{place, code}] = true
	note := config.Note{Place: place, Says: message.New(code, pairs...)}
	t.traps = append(t.traps, config.Trap{Note: note, Severity: severity, Fix: message.New(code+"_fix", pairs...)})
	return &t.traps[len(t.traps)-1]
}

// trapOnce is for what needs saying only at the first place where it holds.
func (t *translation) trapOnce(place config.Place, severity config.Severity, code string, pairs ...any) {
	if !t.raised[noteKey{text: code}] {
		t.raised[noteKey{text: code}] = true
		t.trap(place, severity, code, pairs...)
	}
}

func (t *translation) wouldNotStart(place config.Place, code string, pairs ...any) *config.Trap {
	return t.trap(place, config.Error, code, pairs...)
}

// replacing is the edit that changes some text of a directive. There is none if the directive spans lines or has a placeholder.
func (d *directive) replacing(old, with string) []config.Edit {
	if !strings.Contains(d.written, old) || strings.Contains(d.written, "\n") || shown(old+with) != old+with {
		return nil
	}
	return []config.Edit{{Place: d.Place, Old: old, New: with}}
}

// adding is the edit that puts words at the end of a directive.
func (d *directive) adding(words string) []config.Edit {
	return d.replacing(d.written, strings.TrimSpace(strings.TrimSuffix(d.written, ";"))+" "+words+";")
}

// followedBy is the edit that puts other directives straight after one, and so in its block.
func (d *directive) followedBy(others string) []config.Edit {
	return d.replacing(d.written, d.written+" "+others)
}

func (t *translation) noteMisplaced(d *directive, within string) {
	if within != "" {
		t.wouldNotStart(d.Place, "nginx.outside_http", "directive", d.keyword())
	}
}

func (t *translation) noteNotAlways(d *directive) {
	t.trap(d.Place, config.Warning, "nginx.not_always").Edits = d.adding("always")
}

// noteUse looks at a rule as requests meet it in a block.
func (s *state) noteUse(b *block, r *rule, u *use, statusIsStated bool) {
	name := r.keyword()
	if u.dryRun {
		line := b.setting(name + "_dry_run")[0]
		s.trap(line.Place, config.Warning, "nginx.dry_run", "directive", line.keyword()).Edits = line.replacing(line.written, line.name+" off;")
		return
	}
	if first := b.rules[r.zone.kind][0]; !statusIsStated && u.answer.status == defaultStatus {
		if trap := s.trap(first.Place, config.Warning, "nginx.default_"+name+"_status"); b.errorPage(defaultStatus) == nil {
			trap.Edits = first.followedBy(name + "_status 429;")
		}
	}
	if u.answer.status == closeStatus {
		s.explanation.AddOnce(r.Place, "nginx.closes")
	} else if !u.answer.sendsWait && r.zone.kind == requests {
		s.trapOnce(r.Place, config.Hint, "nginx.no_retry_after")
	}
	s.noteKey(r.zone, u.key, b)
	if r.zone.kind == requests {
		s.noteRate(r)
	}
}

func (t *translation) noteRate(r *rule) {
	rate := r.zone.rate
	spacing := rate.period() / time.Duration(rate.count)
	if rate.period() != rate.per {
		t.explanation.Add(r.zone.Place, "nginx.rate_rounded", "rate", rate.String(), "real", rate.perSecond(), "spacing", spacing)
	}
	if r.burst == 0 {
		t.trap(r.Place, config.Warning, "nginx.no_burst", "rate", rate.String(), "spacing", spacing)
		return
	}
	t.explanation.AddOnce(r.Place, "nginx.burst_plus_one", "burst", strconv.FormatInt(r.burst, 10), "admitted", r.burst+1)
	if r.delay == 0 {
		t.trap(r.Place, config.Hint, "nginx.holds", "longest", spacing.Seconds()*float64(r.burst)).Edits = r.adding("nodelay")
	}
}

// noteKey looks at what a zone counts by.
func (s *state) noteKey(z *zone, key *value, b *block) {
	if s.raised[noteKey{z.Place, "key"}] {
		return
	}
	s.raised[noteKey{z.Place, "key"}] = true
	c := counting{use: &use{key: key}, when: always, by: key}
	c.narrow()
	pieces := c.by.pieces()
	if slices.Contains(pieces, peer) && b.setting("set_real_ip_from") == nil {
		s.trapOnce(z.Place, config.Hint, "nginx.proxy_address")
	}
	sent := slices.DeleteFunc(slices.Clone(pieces), func(v *value) bool { return v.kind != isSource || v.filled })
	if len(sent) > 0 && c.orAddress == nil && c.when.without(sent[0]) != never && !s.demands(b, sent[0]) {
		name := match.ShortName(sent[0].text)
		if isFixed := func(v *value) bool { return v.kind == isLiteral || slices.Contains(sent, v) }; len(sent) == len(pieces) {
			s.noteEmptyKey(z, b, sent, name)
		} else if !slices.ContainsFunc(pieces, func(v *value) bool { return !isFixed(v) }) {
			s.trap(z.Place, config.Warning, "nginx.shared_key", "variable", name)
		}
	}
	s.noteZoneSize(z, c.by)
}

// demands reports whether an if turns away the requests that lack a value, before the limits of a block.
func (s *state) demands(b *block, v *value) bool {
	return slices.ContainsFunc(slices.Concat(s.site.script, b.script), func(d *directive) bool {
		if d.keyword() != "if" || !slices.ContainsFunc(d.block, func(line *directive) bool { return line.keyword() == "return" }) {
			return false
		}
		aside := *s
		c, _ := aside.condition(d)
		return c.without(v) == always
	})
}

// noteEmptyKey is less grave where another of the block's limits still counts a caller without the key.
func (s *state) noteEmptyKey(z *zone, b *block, missing []*value, name string) {
	for _, r := range b.rules[z.kind] {
		aside := *s
		counts := aside.expand(r.zone.key, r.zone.Place).present()
		for _, v := range missing {
			counts = counts.without(v)
		}
		if counts != never {
			return
		}
	}
	s.trap(z.Place, config.Warning, "nginx.empty_key", "variable", name)
}

var zoneSize = regexp.MustCompile(`^(\d{1,9})([kKmM]?)$`)

// noteZoneSize goes by nginx's own figures: a state takes 128 bytes with a short key, and a zone needs eight pages.
func (t *translation) noteZoneSize(z *zone, key *value) {
	size := zoneSize.FindStringSubmatch(z.size)
	if size == nil {
		return
	}
	bytes, _ := strconv.ParseInt(size[1], 10, 64)
	bytes <<= map[string]int{"k": 10, "m": 20}[strings.ToLower(size[2])]
	isToken := func(v *value) bool { return v.text == "header:Authorization" || v.text == "header:Cookie" }
	switch varies := slices.ContainsFunc(key.pieces(), func(v *value) bool { return v.kind == isAddress || v.kind == isSource && !v.filled }); {
	case bytes < 32<<10:
		t.wouldNotStart(z.Place, "nginx.zone_too_small").Edits = z.replacing(":"+z.size, ":1m")
	case z.kind == requests && slices.ContainsFunc(key.pieces(), isToken):
		t.trap(z.Place, config.Hint, "nginx.long_keys", "size", z.size, "keys", roughly(bytes/2048))
	case z.kind == requests && varies && bytes < 1<<20:
		t.trap(z.Place, config.Warning, "nginx.small_zone", "size", z.size, "keys", roughly((bytes-12<<10)/128)).Edits = z.replacing(":"+z.size, ":10m")
	}
}

// roughly keeps two digits.
func roughly(n int64) int64 {
	unit := int64(math.Pow10(max(len(strconv.FormatInt(n, 10))-2, 0)))
	return n / unit * unit
}

// noteHiddenLimits is for a block that has counted a request, and then hands it to a location with limits of its own.
func (s *state) noteHiddenLimits(b *block) {
	if b.tryFiles == nil {
		return
	}
	target, _, _ := strings.Cut(b.tryFiles.arg(len(b.tryFiles.args)-1), "?")
	target, _, _ = strings.Cut(target, "$is_args")
	l := s.locationFor(s.site.block, target)
	if l == nil || !l.owns[requests] || strings.ContainsAny(target, "$=") {
		return
	}
	for _, r := range l.rules[requests] {
		if !slices.ContainsFunc(b.rules[requests], func(own *rule) bool { return own.zone == r.zone }) {
			r.hidden = true
			s.trap(b.tryFiles.Place, config.Warning, "nginx.counted_before", "zone", shown(r.zone.name), "first", shown(b.rules[requests][0].zone.name))
		}
	}
}

// noteRules runs once every journey is known, and finds the lines that do less than they seem to.
func (t *translation) noteRules(http *block) {
	for _, z := range t.zoneList {
		if !z.used && !t.hasGaps(http) {
			t.trap(z.Place, config.Warning, "nginx.unused_zone", "zone", shown(z.name), "directive", z.kind.directive())
		}
		if z.size == "" {
			t.wouldNotStart(z.Place, "nginx.zone_too_small").Edits = z.replacing("zone="+z.name, "zone="+z.name+":10m")
		}
		t.noteTablesOf(z.key, map[*table]bool{})
	}
	for _, r := range t.rules {
		for _, word := range []string{"burst=0", "delay=0"} {
			if slices.Contains(r.args, word) {
				t.wouldNotStart(r.Place, "nginx.zero_parameter", "parameter", word).Edits = r.replacing(" "+word, "")
			}
		}
		// nginx has no "limit_req off", so a zone that is named for it stands in.
		if r.reached && !r.counted && r.zone.name != "unlimited" {
			t.trap(r.Place, config.Error, "nginx.never_counted", "zone", shown(r.zone.name))
		}
	}
	for _, s := range t.sites {
		s.each(func(b *block) { t.noteBlock(s, b) })
	}
}

func (t *translation) hasGaps(http *block) bool {
	found := http.gaps != nil
	for _, s := range t.sites {
		s.each(func(b *block) { found = found || b.gaps != nil })
	}
	return found
}

// noteTablesOf looks at the maps and geo blocks that a key is made from.
func (t *translation) noteTablesOf(text string, seen map[*table]bool) {
	for _, used := range variableUse.FindAllString(text, -1) {
		m := t.tables[strings.ToLower(strings.Trim(used, "${}"))]
		if m == nil || seen[m] {
			continue
		}
		seen[m] = true
		for _, line := range m.block {
			_, isRange := match.ParseRange(line.name)
			switch {
			case m.keyword() == "geo" && strings.HasPrefix(line.arg(0), "$"):
				t.trap(line.Place, config.Error, "nginx.variable_in_geo", "variable", line.arg(0))
			case m.keyword() == "map" && isRange && strings.Contains(line.name, "/"):
				t.trap(line.Place, config.Error, "nginx.range_in_map")
			case isRange && m.from == "$binary_remote_addr":
				t.trap(m.Place, config.Error, "nginx.binary_in_map").Edits = []config.Edit{{Place: m.Place, Old: m.from, New: "$remote_addr"}}
			}
		}
		t.noteTablesOf(m.from+" $"+strings.Join(m.uses, " $"), seen)
	}
}

func (t *translation) noteBlock(s *site, b *block) {
	seen := map[[2]string]bool{}
	for _, l := range b.locations {
		key := [2]string{strings.TrimPrefix(l.modifier, "^~"), l.pattern}
		if seen[key] && !l.isRegexp() && !l.isNamed() {
			t.wouldNotStart(l.Place, "nginx.location_twice")
		}
		seen[key] = true
	}
	for _, k := range kinds {
		if !b.owns[k] {
			continue
		}
		if first := b.rules[k][0]; first.reached {
			t.noteReplaced(b, k)
		} else if !t.gaveUp && !s.scripted && !first.hidden {
			t.noteUnreached(s, b, first)
		}
	}
}

// noteReplaced finds the outer rules that a block's own ones push out.
func (t *translation) noteReplaced(b *block, k kind) {
	var lost, lines []string
	for _, r := range b.parent.rules[k] {
		if !slices.ContainsFunc(b.rules[k], func(kept *rule) bool { return kept.zone == r.zone }) {
			lost, lines = append(lost, shown(r.zone.name)), append(lines, strings.Join(strings.Fields(r.written), " "))
		}
	}
	if own := b.rules[k][0]; lost != nil {
		t.trap(own.Place, config.Warning, "nginx.replaces", "directive", k.directive(), "zones", strings.Join(lost, ", ")).Edits =
			own.followedBy(strings.Join(lines, " "))
	}
}

// noteUnreached says why no request meets a block's own rule.
func (t *translation) noteUnreached(s *site, b *block, r *rule) {
	returnIn := func(b *block) *directive {
		at := slices.IndexFunc(b.script, func(d *directive) bool { return d.keyword() == "return" })
		return append([]*directive{nil}, b.script...)[at+1]
	}
	l := newLocation(b)
	switch {
	case returnIn(b) != nil:
		t.trap(returnIn(b).Place, config.Error, "nginx.return_first")
	case returnIn(s.block) != nil:
		t.trap(returnIn(s.block).Place, config.Error, "nginx.return_first")
	case b != s.block && !l.isRegexp() && !l.isNamed() && !l.canMatch():
		t.trap(l.Place, config.Error, "nginx.never_matches", "pattern", shown(l.pattern))
	case b.setting("internal") != nil || b != s.block && l.isNamed():
		t.explanation.Add(r.Place, "nginx.internal_only")
	default:
		t.trap(r.Place, config.Warning, "nginx.never_reached")
	}
}
