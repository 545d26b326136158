package ingressnginx

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/kube"
)

// aboutLimits matches the annotations that are meant to limit requests, whether or not the controller has them.
var aboutLimits = regexp.MustCompile(`/(limit-|(global-)?rate-?limit|rp[sm]$|burst)`)

var limitAnnotations = []string{
	"limit-rps", "limit-rpm", "limit-connections", "limit-burst-multiplier", "limit-allowlist", "limit-whitelist", "limit-rate", "limit-rate-after",
}

// checkNames finds the annotations that look like limits, and are not this controller's.
func (r *reader) checkNames(in *ingress) {
	for key, value := range in.annotations.Fields() {
		name, isOwn := strings.CutPrefix(key, prefix)
		switch {
		case !aboutLimits.MatchString(key):
		case key == "nginx.org/limit-req-rate", strings.HasPrefix(key, oldPrefix+"limit-") && in.counts == nil:
			in.cannotTell(value.Place, "ingress-nginx.other_prefix", "name", key)
		case !isOwn:
		case name == "limit-rate":
			r.Trap(config.Hint, value.Place, "ingress-nginx.bandwidth", nil)
		case name == "global-rate-limit" && in.controller.isBefore(12):
			in.cannotTell(value.Place, "ingress-nginx.global_unread")
		case name == "global-rate-limit":
			r.Trap(config.Error, value.Place, "ingress-nginx.global_removed", nil)
		case name == "limit-req-status-code" || name == "limit-conn-status-code":
			r.Trap(config.Warning, value.Place, "ingress-nginx.not_an_annotation", nil, "name", name)
		case !slices.Contains(limitAnnotations, name) && !strings.HasPrefix(name, "global-rate-limit-"):
			r.Trap(config.Error, value.Place, "ingress-nginx.no_such_annotation", nil, "name", name)
		}
	}
}

func (r *reader) checkQuoted(n kube.Node) {
	if n.IsNumber() {
		r.Trap(config.Error, n.Place, "ingress-nginx.unquoted", draft.Replace(n.Place, ": "+n.Text(), `: "`+n.Text()+`"`))
	}
}

var zoneUse = regexp.MustCompile(`(?m)^[^#\n]*\b(?:limit_req\s[^;]*zone=|limit_conn\s+)([\w.-]+)`)

// checkSnippets finds those that the controller would not take from an Ingress with limits, or whose zone is not in the files.
func (r *reader) checkSnippets(in *ingress) {
	in.badSnippets = map[string]*config.Note{}
	for _, name := range []string{"configuration-snippet", "server-snippet"} {
		snippet := in.annotation(name)
		// The controller rejects the whole Ingress for a snippet that it does not allow, and with it the annotations' limits.
		if snippet.Text() != "" && in.counts != nil && in.controller.refusesSnippets() {
			r.Trap(config.Error, snippet.Place, "ingress-nginx.snippets_off", nil)
			in.cannotTell(snippet.Place, "ingress-nginx.rejected")
			in.counts = nil
			continue
		} else if snippet.Text() != "" && in.controller.Line == 0 && in.mayLimit() {
			r.Explanation.AddOnce(snippet.Place, "ingress-nginx.assumes_snippets")
		}
		for _, use := range zoneUse.FindAllStringSubmatch(snippet.Text(), -1) {
			if in.controller.refusesSnippets() {
				r.Trap(config.Error, snippet.Place, "ingress-nginx.snippets_off", nil)
				in.badSnippets[name] = new(draft.Say(snippet.Place, "ingress-nginx.rejected"))
			} else if !strings.Contains(in.controller.settings.At("http-snippet").Text(), "zone="+use[1]+":") {
				in.badSnippets[name] = new(draft.Say(snippet.Place, "ingress-nginx.zone_missing", "zone", use[1]))
			}
		}
		if strings.Contains(snippet.Text(), "_zone ") && zoneDefinition.MatchString(snippet.Text()) {
			r.Trap(config.Error, snippet.Place, "ingress-nginx.zone_in_snippet", nil)
			in.badSnippets[name] = new(draft.Say(snippet.Place, "ingress-nginx.rejected"))
		}
	}
}

var zoneDefinition = regexp.MustCompile(`(?m)^[^#\n]*\blimit_(req|conn)_zone\s`)

// checkCount is for a limit that some path has.
func (r *reader) checkCount(in *ingress, c count) {
	hasSmaller := slices.ContainsFunc(in.counts, func(other count) bool { return other.isRate() && other.number < c.number })
	if c.isRate() && !hasSmaller && !in.annotation("limit-burst-multiplier").Exists() {
		severity := map[string]config.Severity{"limit-rps": config.Hint, "limit-rpm": config.Warning}[c.name]
		r.Trap(severity, c.Place, "ingress-nginx.large_burst", nil, "name", c.name, "count", c.number, "admitted", in.burst(c)+1)
	}
	if errors := cmp.Or(in.annotation("custom-http-errors"), in.controller.settings.At("custom-http-errors")); errors.Text() != "" {
		r.Explanation.AddOnce(errors.Place, "ingress-nginx.custom_errors")
	}
}

func (r *reader) checkController(c *controller) {
	switch {
	case c.Line == 0:
		r.Explanation.Add(c.Place, "ingress-nginx.no_settings")
	case c.isOn("use-proxy-protocol"):
		r.Explanation.Add(c.settings.At("use-proxy-protocol").Place, "ingress-nginx.proxy_protocol")
	case c.believesHeaders() && slices.Contains(c.proxies(), "0.0.0.0/0"):
		line := cmp.Or(c.settings.At("proxy-real-ip-cidr"), c.settings.At("use-forwarded-headers"), c.settings.At("enable-real-ip"))
		r.Trap(config.Error, line.Place, "ingress-nginx.trusts_everyone", nil, "header", c.forwardedHeader())
		r.OwnTraps = append(r.OwnTraps, "lint.forged_key", "lint.forged_exemption")
	}
}

// reworded are nginx's traps whose fix is another here. Each is said once.
var reworded = []string{"default_limit_req_status", "default_limit_conn_status", "no_retry_after", "proxy_address"}

// reword adds what the reader found to what nginx's did. It drops what that said of directives which nobody wrote.
func (r *reader) reword(d *config.Deployment) {
	said := map[string]bool{"proxy_address": slices.ContainsFunc(r.controllers, func(c *controller) bool { return c.isOn("use-proxy-protocol") })}
	for _, trap := range d.Traps {
		switch name := strings.TrimPrefix(trap.Says.Code, "nginx."); {
		case said[name]:
		case slices.Contains(reworded, name):
			said[name] = true
			r.Trap(trap.Severity, trap.Place, "ingress-nginx."+name, nil)
		case r.snippetLines[trap.Place]:
			trap.Edits, r.OwnTraps = nil, append(r.OwnTraps, "lint."+name)
			r.Traps = append(r.Traps, trap)
		}
	}
	d.Explanation.List = slices.DeleteFunc(d.Explanation.List, func(note config.Note) bool {
		return note.Says.Code == "nginx.burst_plus_one" && !r.snippetLines[note.Place]
	})
	d.Explanation.Merge(&r.Explanation)
	d.Explanation.Add(config.Place{}, "ingress-nginx.release", "release", release)
	d.Traps, d.OwnTraps, d.Replicas = r.Traps, r.OwnTraps, r.Replicas
	for i := range d.Sites {
		site := &d.Sites[i]
		if site.Name = siteName(site.Name); strings.HasPrefix(site.Name, "*") {
			site.Host = "example" + site.Name[1:]
		}
	}
}

// siteName gives a server its host as the Ingress writes it.
func siteName(title string) string {
	if title == ":80" {
		return "default"
	} else if rest, isWild := strings.CutPrefix(title, `~^[\w-]+`); isWild {
		return "*" + strings.NewReplacer(`\`, "", "$", "").Replace(rest)
	}
	return title
}
