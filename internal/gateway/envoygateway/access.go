package envoygateway

import (
	"slices"

	"ratescope/internal/gateway/kube"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

// This file reads a SecurityPolicy's lists of addresses, which turn callers away before any limit counts them.

// addressRules is a way's authorization, if its rules ask for nothing but the caller's address.
func (r *reader) addressRules(w *way) (authorization kube.Node, exists bool) {
	authorization = r.setting(w, securityPolicy, "authorization")
	asksForMore := func(rule kube.Node) bool {
		for name, value := range rule.At("principal").Fields() {
			isBad := func(text string) bool { _, isRange := match.ParseRange(text); return !isRange }
			if name != "clientCIDRs" || slices.ContainsFunc(value.Texts(), isBad) {
				return true
			}
		}
		for name := range rule.Fields() {
			if name != "name" && name != "action" && name != "principal" {
				return true
			}
		}
		return false
	}
	return authorization, authorization.Exists() && !w.answers && !slices.ContainsFunc(authorization.At("rules").Items(), asksForMore)
}

// authorized denies the requests that a way's address rules do not allow, and gives the rest. The first rule that holds decides.
func (r *reader) authorized(w *way, arrives *logic.Cond) *logic.Cond {
	authorization, exists := r.addressRules(w)
	if !exists {
		return arrives
	}
	allowed := logic.Of(authorization.At("defaultAction").Text() == "Allow")
	for _, rule := range slices.Backward(authorization.At("rules").Items()) {
		listed := logic.Test(r.addressOn(w), match.Test{Range: rule.At("principal", "clientCIDRs").Texts()})
		if rule.At("action").Text() == "Allow" {
			allowed = logic.Or(listed, allowed)
		} else {
			allowed = logic.Without(allowed, listed)
		}
	}
	r.DenySurely(logic.Without(arrives, allowed), 403)
	return logic.And(arrives, allowed)
}
