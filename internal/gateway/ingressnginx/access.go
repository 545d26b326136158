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

// This file writes the directives that turn callers away, whatever their rate.

// blocking are the controller's settings that do so.
var blocking = []string{"whitelist-source-range", "denylist-source-range", "block-cidrs", "block-user-agents", "block-referers"}

// deniesInSnippet matches a snippet that may turn requests away.
var deniesInSnippet = regexp.MustCompile(`(?m)^[^#\n]*\b(deny\s|return\s+[45])`)

func (c *controller) blocks() bool {
	return slices.ContainsFunc(blocking, func(key string) bool { return c.settings.At(key).Text() != "" }) ||
		deniesInSnippet.MatchString(c.settings.At("http-snippet").Text()+"\n"+c.settings.At("server-snippet").Text()+"\n"+c.settings.At("location-snippet").Text())
}

// sourceRanges are an Ingress's own lists, or else its controller's.
func (in *ingress) sourceRanges() (allowed, denied kube.Node) {
	settings := in.controller.settings
	return cmp.Or(in.annotation("allowlist-source-range"), in.annotation("whitelist-source-range"), settings.At("whitelist-source-range")),
		cmp.Or(in.annotation("denylist-source-range"), settings.At("denylist-source-range"))
}

func (in *ingress) mayDeny() bool {
	allowed, denied := in.sourceRanges()
	return allowed.Text()+denied.Text() != "" || deniesInSnippet.MatchString(in.text("configuration-snippet")+"\n"+in.text("server-snippet"))
}

// rules writes an allow or a deny for each range of a list. If one cannot be read, the block's requests are unknown.
func (w *renderer) rules(keyword string, list kube.Node) {
	for _, item := range items(list.Text()) {
		if _, isUnset := config.Unset(item); isUnset || isRange(item) {
			w.Add(list.Place, keyword+" "+quoted(item)+";")
		} else {
			w.Trap(config.Error, list.Place, "ingress-nginx.bad_allowlist", nil)
			w.AddUnknown(draft.Say(list.Place, "ingress-nginx.bad_source_range"))
		}
	}
}

// access is for a location. Its own rules replace block-cidrs, as any inner rules of nginx do.
func (w *renderer) access(l *location) {
	in := l.ingress
	allowed, denied := in.sourceRanges()
	mayWinWithOthers := func(rival *ingress) bool {
		theyAllow, theyDeny := rival.sourceRanges()
		mayWin := in.Created.IsZero() && rival.Created.IsZero() || areApart(in, rival)
		return mayWin && (theyAllow.Text() != allowed.Text() || theyDeny.Text() != denied.Text())
	}
	if slices.ContainsFunc(l.rivals, mayWinWithOthers) {
		w.Explanation.AddOnce(config.Place{}, "gateway.denials_left_out")
		return
	}
	w.rules("deny", denied)
	if w.rules("allow", allowed); allowed.Text() != "" {
		w.Add(allowed.Place, "deny all;")
	}
	asks := cmp.Or(in.annotation("auth-type"), in.annotation("auth-url"), in.controller.settings.At("global-auth-url"))
	if satisfy := in.annotation("satisfy"); satisfy.Text() == "any" && asks.Text() != "" {
		// Whatever checks the credentials, good ones make up for the address.
		w.Add(satisfy.Place, "satisfy any; auth_basic credentials;")
	}
}

// blockedHeaders has the header that each setting lists the unwanted values of.
var blockedHeaders = [][2]string{{"block-user-agents", "user_agent"}, {"block-referers", "referer"}}

// blockMaps stand in the http block. number tells the controllers apart.
func (w *renderer) blockMaps(c *controller, number string) {
	for _, pair := range blockedHeaders {
		if list := c.settings.At(pair[0]); items(list.Text()) != nil {
			w.Add(list.Place, "map $http_"+pair[1]+" $blocked_"+pair[1]+number+" { default 0; "+strings.Join(items(list.Text()), " 1; ")+" 1; }")
		}
	}
}

// blockCallers is for a server.
func (w *renderer) blockCallers(c *controller, number string) {
	w.rules("deny", c.settings.At("block-cidrs"))
	for _, pair := range blockedHeaders {
		if list := c.settings.At(pair[0]); items(list.Text()) != nil {
			w.Add(list.Place, "if ($blocked_"+pair[1]+number+") { return 403; }")
		}
	}
}
