package envoygateway

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/kube"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

// This file says what has become of a request by the time that the limits see it.

// address names the caller's address for the limit at a place.
func (r *reader) address(w *way, place config.Place) string {
	_, policy := r.policiesOn(w, clientPolicy)
	knowsProxies := r.setting(w, clientPolicy, "clientIPDetection").Exists() || r.setting(w, clientPolicy, "proxyProtocol").Exists() ||
		isTrue(r.setting(w, clientPolicy, "enableProxyProtocol"))
	if !knowsProxies && !r.hinted[policy] {
		r.hinted[policy] = true
		r.trap(config.Hint, place, "proxy_address")
	}
	return r.addressOn(w)
}

// addressOn names the caller's address on a way. The first way that needs one sets the policy's own proxies.
func (r *reader) addressOn(w *way) string {
	_, policy := r.policiesOn(w, clientPolicy)
	if r.callers[policy] != "" {
		return r.callers[policy]
	}
	detection := r.setting(w, clientPolicy, "clientIPDetection")
	caller, ref := r.callerOf(detection), "peer"
	switch {
	case caller.Hops > 1:
		// With fewer addresses in the header than hops, Envoy takes the peer.
		item := fmt.Sprint("all_headers:X-Forwarded-For|item:-", caller.Hops, "|ip")
		ref = r.Define("caller", match.Value{Otherwise: "{peer}"}, logic.Case{When: logic.Present(item), Text: "{" + item + "}"})
	case caller.Proxies != nil && (len(r.callers) == 0 || fmt.Sprint(caller) == fmt.Sprint(r.Server.Caller)):
		r.Server.Caller, ref = caller, "address"
	case caller.Proxies != nil:
		ref = r.Define("caller", match.Value{Behind: &caller})
	}
	r.callers[policy] = ref
	return ref
}

func (r *reader) callerOf(detection kube.Node) (caller match.Caller) {
	anyone, forwarded := []string{AllIPv4.String(), AllIPv6.String()}, detection.At("xForwardedFor")
	if header := detection.At("customHeader", "name").Text(); header != "" {
		return match.Caller{Proxies: anyone, ForwardedHeader: header, Hops: 1}
	}
	trusted, hops := forwarded.At("trustedCIDRs"), forwarded.At("numTrustedHops")
	if name, unset := config.Unset(strings.Join(trusted.Texts(), " ") + hops.Text()); unset {
		r.fail(forwarded.Place, "needs_value", "name", name)
	}
	for _, text := range trusted.Texts() {
		if _, isRange := match.ParseRange(text); !isRange {
			r.fail(trusted.Place, "bad_proxies")
		}
	}
	if caller.Proxies = trusted.Texts(); caller.Proxies == nil && hops.Exists() {
		count, err := strconv.ParseInt(hops.Text(), 10, 64)
		if err != nil || count > 100 {
			r.fail(hops.Place, "bad_proxies")
		}
		caller = match.Caller{Proxies: anyone, Hops: max(count, 1)}
	}
	return caller
}

// header names a header as the limits see it, or gives the line that may have changed it.
func (r *reader) header(w *way, t test) (ref string, changedAt config.Place) {
	name, ref := strings.ToLower(t.name), reference(t.source, t.name)
	if !strings.HasPrefix(ref, "header:") {
		return ref, config.Place{}
	} else if strings.HasPrefix(name, "x-envoy-") || strings.HasPrefix(name, ":") || name == "x-request-id" || name == "x-forwarded-proto" {
		return ref, t.Place
	}
	for _, n := range []kube.Node{
		r.setting(w, clientPolicy, "headers", "earlyRequestHeaders"), r.setting(w, securityPolicy, "jwt"), r.setting(w, securityPolicy, "extAuth"),
		r.setting(w, securityPolicy, "apiKeyAuth", "forwardClientIDHeader"), r.setting(w, securityPolicy, "basicAuth", "forwardUsernameHeader"),
	} {
		if place := mention(n, name); place.Line > 0 {
			return ref, place
		}
	}
	// These can set or remove a header without naming it.
	own, parent := r.policiesOn(w, extensionPolicy)
	if extension := cmp.Or(own, parent); extension != nil {
		return ref, extension.Place
	} else if grpc := r.setting(w, securityPolicy, "extAuth", "grpc"); grpc.Exists() {
		return ref, grpc.Place
	} else if keys := r.setting(w, securityPolicy, "apiKeyAuth"); isTrue(keys.At("sanitize")) && mention(keys, name).Line > 0 {
		return ref, keys.At("sanitize").Place
	}
	detection := r.setting(w, clientPolicy, "clientIPDetection")
	if name == "x-forwarded-for" && !detection.At("customHeader").Exists() && !isTrue(detection.At("xForwardedFor", "disableXForwardedForAppend")) {
		const sent = "all_headers:X-Forwarded-For"
		ref = r.Define("forwarded", match.Value{Otherwise: "{peer}"}, logic.Case{When: logic.Present(sent), Text: "{" + sent + "},{peer}"})
	}
	return ref, config.Place{}
}

// mention finds a header's name in a setting, other than where it is only read.
func mention(n kube.Node, name string) (place config.Place) {
	if strings.EqualFold(n.Text(), name) {
		return n.Place
	}
	for key, value := range n.Fields() {
		if key != "headersToExtAuth" && key != "extractFrom" || n.At("sanitize").Exists() {
			place = cmp.Or(place, mention(value, name))
		}
	}
	for _, item := range n.Items() {
		place = cmp.Or(place, mention(item, name))
	}
	return place
}

// selected gives the requests that a rule selects on a way, and the values that name their counter.
func (r *reader) selected(w *way, one *rule) (when *logic.Cond, by []string) {
	parts := []*logic.Cond{cmp.Or(one.path, logic.True), logic.Or(append(slices.Clone(one.methods), logic.Of(one.methods == nil))...)}
	for _, t := range one.tests {
		switch ref, changedAt := r.header(w, t); {
		case changedAt.Line > 0:
			parts = append(parts, logic.Unknown(say(changedAt, "header_changed", "header", t.name), fmt.Sprint(t)))
		case t.kind == "Distinct":
			if by = append(by, ref); strings.Contains(ref, ":") {
				parts = append(parts, logic.Present(ref))
			}
		case ref == "uri":
			parts = append(parts, negated(r.targetIs(t.kind, t.value, t.Place), t.isInverted))
		default:
			parts = append(parts, negated(valueIs(ref, t.kind, t.value, t.Place), t.isInverted))
		}
	}
	if one.cidr != "" {
		address := r.address(w, one.Place)
		if parts = append(parts, within(address, one.ranges)); one.eachAddress {
			by = append(by, address)
		}
	}
	return logic.And(parts...), by
}

// arriving takes from a way's requests those that do not come to the limits as they were sent.
func (r *reader) arriving(w *way, wins *logic.Cond) *logic.Cond {
	_, isByAddress := r.addressRules(w)
	for _, kind := range []string{"jwt", "oidc", "basicAuth", "apiKeyAuth", "extAuth", "authorization"} {
		if guard := r.setting(w, securityPolicy, kind); guard.Exists() && !(kind == "authorization" && isByAddress) {
			r.Explanation.AddOnce(guard.Place, family+"assumes_credentials")
		}
	}
	path := r.setting(w, clientPolicy, "path")
	var odd match.Test
	if isTrue(path.At("disableMergeSlashes")) {
		odd.Contains = []string{"//"}
	}
	if path.At("escapedSlashesAction").Text() == "KeepUnchanged" {
		odd.Contains = append(odd.Contains, "%2f", "%2F")
	}
	r.CannotTell(logic.And(wins, logic.Test("raw_path", odd)), say(path.Place, "odd_slashes"))
	if !w.hasCORS && !r.setting(w, securityPolicy, "cors").Exists() {
		return r.authorized(w, wins)
	}
	isOptions := logic.Test("method", match.Test{Is: []string{"OPTIONS"}})
	return r.authorized(w, logic.Without(wins, logic.And(isOptions, logic.Present("header:Origin"), logic.Present("header:Access-Control-Request-Method"))))
}
