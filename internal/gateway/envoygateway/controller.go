package envoygateway

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/kube"
)

var releaseName = regexp.MustCompile(`^v\d+\.\d+\.\d+`)

// Controller is what the files say of the installation.
type Controller struct {
	// Release is assumed, unless ReleaseAt has the line that names it.
	Release   Release
	ReleaseAt config.Place
	// Settings is the controller's own configuration, if that is among the files.
	Settings kube.Node
}

// Release is a version's three numbers.
type Release [3]int

var assumed = Release{1, 9, 1}

func (v Release) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// AtLeast compares with another version.
func (v Release) AtLeast(major, minor, patch int) bool {
	return slices.Compare(v[:], []int{major, minor, patch}) >= 0
}

// Forgets reports whether a local rule remembers only 20 callers, and not 10,000.
func (v Release) Forgets() bool {
	return !v.AtLeast(1, 9, 2) && (v.AtLeast(1, 9, 0) || !v.AtLeast(1, 8, 5))
}

// HasService reports whether the rate limit service, which global rules need, is known to be on.
func (c Controller) HasService() bool { return c.Settings.At("rateLimit").Exists() }

// LacksService reports whether it is known to be off.
func (c Controller) LacksService() bool { return c.Settings.Exists() && !c.HasService() }

func (r *reader) readController() {
	r.Release = assumed
	for _, o := range r.byKind["EnvoyGateway"] {
		r.Settings = o.Root
	}
	for _, o := range r.byKind["ConfigMap"] {
		documents, _ := o.Root.At("data", "envoy-gateway.yaml").Embedded()
		if len(documents) == 0 {
			continue
		}
		r.Settings = documents[0]
		var v Release
		label := o.Root.At("metadata", "labels", "app.kubernetes.io/version")
		for i, number := range strings.SplitN(strings.TrimPrefix(releaseName.FindString(label.Text()), "v"), ".", len(v)) {
			v[i], _ = strconv.Atoi(number)
		}
		if v[0] > 0 {
			r.Release, r.ReleaseAt = v, label.Place
		}
	}
}

// proxyOf is the spec of a Gateway's EnvoyProxy: its own, or else its class's. Any will do where the class is not among the files.
func (r *reader) proxyOf(gateway *kube.Object) kube.Node {
	proxy := r.find("EnvoyProxy", gateway.Spec.At("infrastructure", "parametersRef"), gateway)
	if classes := r.byName[[2]string{"GatewayClass", gateway.Spec.At("gatewayClassName").Text()}]; classes != nil {
		proxy = cmp.Or(proxy, r.find("EnvoyProxy", classes[0].Spec.At("parametersRef"), classes[0]))
	} else {
		proxy = cmp.Or(proxy, cmp.Or(r.byKind["EnvoyProxy"]...))
	}
	return cmp.Or(proxy, &kube.Object{}).Spec
}

// describeDeployment says what holds for all the limits.
func (r *reader) describeDeployment() {
	r.Server.Dialect, r.Serves = "envoy", r.serves
	switch {
	case r.ReleaseAt.Line == 0:
		r.explain(config.Place{}, "assumes_release", "release", r.Release.String())
	case r.Release.AtLeast(1, 8, 0) && !r.Release.AtLeast(1, 11, 0):
		r.explain(r.ReleaseAt, "release", "release", r.Release.String())
	default:
		r.explain(r.ReleaseAt, "other_release", "release", r.Release.String())
	}
	var counts []int64
	for _, gateway := range r.byKind["Gateway"] {
		if order := r.proxyOf(gateway).At("filterOrder"); touchesLimits(order.YAML) {
			r.explain(order.Place, "filter_order")
		}
		if r.listeners[gateway] != nil {
			counts = append(counts, r.replicasOf(gateway))
		}
	}
	// A policy has one number of replicas, so it is left open where Gateways differ.
	if len(slices.Compact(counts)) == 1 {
		r.Replicas = counts[0]
	}
}

// replicasOf asks the Deployment that the controller made for a Gateway, and else its EnvoyProxy. 0 is not known.
func (r *reader) replicasOf(gateway *kube.Object) int64 {
	provider := r.proxyOf(gateway).At("provider", "kubernetes")
	count := cmp.Or(provider.At("envoyHpa", "minReplicas"), provider.At("envoyDeployment", "replicas"))
	for _, o := range r.byKind["Deployment"] {
		const owner = OwnGroup + "/owning-gateway"
		if o.Labels[owner+"-name"] == gateway.Name && (o.Labels[owner+"-namespace"] == gateway.Namespace || !gateway.HasNamespace) {
			count = o.Spec.At("replicas")
		}
	}
	replicas, _ := strconv.ParseInt(count.Text(), 10, 64)
	return replicas
}
