// Package envoygateway reads the rate limits of Envoy Gateway's BackendTrafficPolicy.
//
// It follows the controller. Each match of a route, on each hostname and listener, is a way to a backend. One policy
// applies to a way, and each of its rules gets a counter there unless it is shared.
package envoygateway

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/kube"
)

// The API groups of the objects that are read.
const (
	GatewayGroup = "gateway.networking.k8s.io"
	OwnGroup     = "gateway.envoyproxy.io"
)

// Kinds are those of the objects that bear on a limit.
var Kinds = []string{
	"GatewayClass", "Gateway", "ListenerSet", "XListenerSet", "HTTPRoute", "GRPCRoute", "HTTPRouteFilter", "Namespace", "ConfigMap", "Deployment",
	"BackendTrafficPolicy", "ClientTrafficPolicy", "SecurityPolicy", "EnvoyExtensionPolicy", "EnvoyPatchPolicy", "EnvoyProxy", "EnvoyGateway",
}

// Recognise looks for the group of Envoy Gateway's own objects.
func Recognise(text string) bool {
	return strings.Contains(text, OwnGroup+"/") && config.Mentions(text, func(line string) bool { return strings.Contains(line, OwnGroup+"/") })
}

type reader struct {
	draft.Draft
	Controller
	// byKind has the objects oldest first, and byName has them under their kind and name.
	byKind    map[string][]*kube.Object
	byName    map[[2]string][]*kube.Object
	listeners map[*kube.Object][]*listener
	// missing has the objects that others name but the files lack, which stand in for themselves.
	missing  map[*kube.Object]bool
	attached map[attachment]*kube.Object
	limits   map[*kube.Object]*limits
	callers  map[*kube.Object]string
	// hinted has the client policies, or nil for none, whose lack of proxies has been pointed out.
	hinted map[*kube.Object]bool
	hosts  map[string]*host
	fault  error
}

// Deploy translates the objects of one or more Gateways.
func Deploy(input config.Input) (*config.Deployment, error) {
	r, err := newReader(input.Files)
	if err != nil {
		return nil, err
	}
	r.attachRoutes()
	r.standInForRoutes()
	r.countAll()
	if r.fault != nil {
		return nil, r.fault
	}
	r.describeDeployment()
	d, err := r.Finish()
	// A limit of 0 is a denial, but a list of addresses alone is no limit.
	limitsToNothing := err == nil && d.Server.Denied != nil && slices.ContainsFunc(r.byKind[backendPolicy], hasLimits)
	if err == nil && len(d.Server.Limits)+len(d.Server.Unknown)+len(d.Traps) == 0 && !limitsToNothing {
		return nil, config.Place{}.Fault("envoy-gateway.no_limit")
	}
	return d, err
}

func newReader(files []config.File) (*reader, error) {
	objects, err := kube.Read(files, Kinds...)
	if err != nil {
		return nil, err
	}
	r := &reader{
		byKind: map[string][]*kube.Object{}, byName: map[[2]string][]*kube.Object{}, listeners: map[*kube.Object][]*listener{},
		missing: map[*kube.Object]bool{}, attached: map[attachment]*kube.Object{}, limits: map[*kube.Object]*limits{},
		callers: map[*kube.Object]string{}, hinted: map[*kube.Object]bool{}, hosts: map[string]*host{},
	}
	kube.OldestFirst(objects)
	for _, o := range objects {
		// Istio and others have kinds of the same names.
		if slices.Contains([]string{"", "apps", GatewayGroup, "gateway.networking.x-k8s.io", OwnGroup}, o.Group()) {
			r.add(o)
		}
	}
	r.readController()
	r.readListeners()
	r.attachPolicies()
	return r, nil
}

func (r *reader) add(o *kube.Object) {
	o.Kind = strings.TrimPrefix(o.Kind, "X")
	name := [2]string{o.Kind, o.Name}
	r.byKind[o.Kind], r.byName[name] = append(r.byKind[o.Kind], o), append(r.byName[name], o)
}

// find follows a reference, which is to its owner's namespace unless it names another.
func (r *reader) find(kind string, ref kube.Node, owner *kube.Object) (found *kube.Object) {
	for _, o := range r.byName[[2]string{strings.TrimPrefix(kind, "X"), ref.At("name").Text()}] {
		if near := namespaceOf(ref, owner); o.Namespace == near.Namespace {
			return o
		} else if found == nil && mayShareNamespace(o, near) {
			found = o
		}
	}
	return found
}

func namespaceOf(ref kube.Node, owner *kube.Object) *kube.Object {
	if namespace := ref.At("namespace").Text(); namespace != "" {
		return &kube.Object{Namespace: namespace, HasNamespace: true}
	}
	return owner
}

// mayShareNamespace takes an object without a namespace to be applied to the one where it works.
func mayShareNamespace(a, b *kube.Object) bool {
	return a.Namespace == b.Namespace || !a.HasNamespace || !b.HasNamespace
}

// standIn makes up an object that a reference names.
func (r *reader) standIn(kind string, ref kube.Node, owner *kube.Object) *kube.Object {
	near := namespaceOf(ref, owner)
	o := &kube.Object{Place: ref.Place, Kind: kind, Name: ref.At("name").Text(), Namespace: near.Namespace, HasNamespace: near.HasNamespace}
	r.add(o)
	r.missing[o] = true
	return o
}

// fail keeps the first fault. Reading goes on, and its result is thrown away.
func (r *reader) fail(place config.Place, code string, pairs ...any) {
	if r.fault == nil {
		r.fault = place.Fault(family+code, pairs...)
	}
}

const family = "envoy-gateway."

func say(place config.Place, code string, pairs ...any) config.Note {
	return draft.Say(place, family+code, pairs...)
}

func (r *reader) trap(severity config.Severity, place config.Place, code string, pairs ...any) {
	r.Trap(severity, place, family+code, nil, pairs...)
}

func (r *reader) explain(place config.Place, code string, pairs ...any) {
	r.Explanation.Add(place, family+code, pairs...)
}

func isTrue(n kube.Node) bool { return strings.EqualFold(n.Text(), "true") }
