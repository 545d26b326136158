package nginx

import (
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// block is the http block, a server, a location, an if or a limit_except, with all that it inherits.
type block struct {
	*directive
	parent *block
	// rules are those in force. A block that owns any of a kind inherits none of it.
	rules [2][]*rule
	owns  [2]bool
	// settings holds the directives that are inherited in the same way, by name.
	settings map[string][]*directive
	// script has its lines for the rewrite module, in order, and branches the block of each if among them.
	script   []*directive
	branches map[*directive]*block
	// handler answers its requests. Without one, files do.
	handler, tryFiles *directive
	except            *block
	locations         []*location
	// gaps are missing includes and placeholders that may hold any directive.
	gaps []*doubt
}

var inherited = []string{
	"limit_req_status", "limit_conn_status", "limit_req_dry_run", "limit_conn_dry_run", "error_page", "recursive_error_pages",
	"add_header", "more_set_headers", "default_type", "set_real_ip_from", "real_ip_header", "real_ip_recursive", "underscores_in_headers",
	"merge_slashes", "internal", "index", "auth_basic", "auth_request", "auth_digest", "auth_jwt", "mirror", "satisfy", "proxy_intercept_errors",
}

var (
	handlerName = regexp.MustCompile(`_pass$|^content_by_lua|^(js_content|perl|stub_status|empty_gif|echo)$`)
	// earlyScript matches the directives whose code runs before a request is answered.
	earlyScript = regexp.MustCompile(`^(access|rewrite|server_rewrite)_by_lua|^js_access$`)
)

// setting finds the innermost block's directives of a name.
func (b *block) setting(name string) []*directive {
	for ; b != nil; b = b.parent {
		if own := b.settings[name]; own != nil {
			return own
		}
	}
	return nil
}

// word is the argument of a setting that has only one.
func (b *block) word(name string) string {
	if lines := b.setting(name); lines != nil {
		return strings.ToLower(lines[0].arg(0))
	}
	return ""
}

func (t *translation) newBlock(d *directive, parent *block) (*block, error) {
	b := &block{directive: d, parent: parent, settings: map[string][]*directive{}, branches: map[*directive]*block{}}
	for _, line := range d.block {
		if err := t.take(b, line); err != nil {
			return nil, err
		}
	}
	for _, k := range kinds {
		if b.owns[k] = b.rules[k] != nil; !b.owns[k] && parent != nil {
			b.rules[k] = parent.rules[k]
		}
	}
	for _, line := range d.block {
		if !slices.Contains([]string{"location", "if", "limit_except"}, line.keyword()) {
			continue
		}
		if line.keyword() != "location" && holdsRule(line) {
			return nil, line.Fault("nginx.limit_in_block", "directive", line.keyword())
		}
		inner, err := t.newBlock(line, b)
		if err != nil {
			return nil, err
		}
		if line.keyword() == "location" {
			b.locations = append(b.locations, newLocation(inner))
			continue
		}
		if inner.handler == nil {
			inner.handler = b.handler
		}
		if line.keyword() == "if" {
			b.branches[line], b.gaps = inner, append(b.gaps, inner.gaps...)
		} else {
			b.except = inner
		}
	}
	return b, nil
}

func (t *translation) take(b *block, d *directive) error {
	switch name := d.keyword(); {
	case isRule(d):
		return t.takeRule(b, d)
	case slices.Contains([]string{"set", "if", "return", "rewrite", "break"}, name):
		b.script = append(b.script, d)
	case name == "try_files" && len(d.args) > 1:
		b.tryFiles = d
	case handlerName.MatchString(name):
		b.handler = d
	case earlyScript.MatchString(name):
		// Each phase has one script, which an inner block replaces.
		phase := strings.TrimSuffix(strings.TrimSuffix(name, "_block"), "_file")
		b.settings[phase] = []*directive{d}
	case name == "allow" || name == "deny":
		b.settings["allow"] = append(b.settings["allow"], d)
	case slices.Contains(inherited, name):
		b.settings[name] = append(b.settings[name], d)
		return t.checkSetting(b, d)
	case name == "include" && isAboutOtherThings(d.arg(0)):
		t.explanation.Add(d.Place, "nginx.include_assumed", "pattern", shown(d.arg(0)))
		if strings.Contains(d.arg(0), "proxy") && b.handler == nil && b.keyword() == "location" {
			b.handler = d
		}
	case t.gap(d) != nil && d.args != nil && name != "include":
		// A placeholder in front of a directive switches it on or off.
		if switched := strings.ToLower(d.arg(0)); strings.HasPrefix(switched, "limit_") || switched == "return" || switched == "include" {
			return needsValue(d, d.name)
		}
	case t.gap(d) != nil:
		if rest := strings.ToLower(d.name); strings.Contains(rest, "__limit_") {
			return needsValue(d, d.name)
		}
		b.gaps = append(b.gaps, t.gap(d))
	case name == "limit_rate" || name == "limit_rate_after":
		t.explanation.AddOnce(d.Place, "nginx.bandwidth")
	case !slices.Contains([]string{"location", "if", "limit_except", "map", "geo"}, name) && holdsRule(d):
		return d.Fault("nginx.limit_in_block", "directive", shown(name))
	}
	return nil
}

func (t *translation) takeRule(b *block, d *directive) error {
	k := requests
	if d.keyword() == "limit_conn" {
		k = connections
	}
	r, err := t.parseRule(d, k)
	switch {
	case err != nil:
		return err
	case len(b.rules[k]) == mostLimits:
		return d.Fault("nginx.too_many_limits", "most", mostLimits)
	case slices.ContainsFunc(b.rules[k], func(other *rule) bool { return other.zone == r.zone }):
		return d.Fault("nginx.zone_twice", "zone", shown(r.zone.name))
	}
	b.rules[k] = append(b.rules[k], r)
	return nil
}

func (t *translation) checkSetting(b *block, d *directive) error {
	name := d.keyword()
	if !strings.HasPrefix(name, "limit_") {
		return nil
	}
	if err := needsValue(d, d.arg(0)); err != nil {
		return err
	}
	if status, _ := parseNumber(d.arg(0), 0); strings.HasSuffix(name, "_status") && (status < 400 || status > 599) {
		return d.Fault("nginx.bad_status", "directive", name)
	}
	if len(b.settings[name]) > 1 {
		t.wouldNotStart(d.Place, "nginx.setting_twice", "directive", name)
	}
	return nil
}

// each visits a block and the locations in it, nested ones too.
func (b *block) each(visit func(*block)) {
	visit(b)
	for _, l := range b.locations {
		l.each(visit)
	}
}

// shown writes any placeholders in a name in braces.
func shown(text string) string {
	for name, unset := config.Unset(text); unset; name, unset = config.Unset(text) {
		text = strings.ReplaceAll(text, config.MarkUnset(name), "{"+name+"}")
	}
	return text
}
