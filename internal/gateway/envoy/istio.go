package envoy

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/kube"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/message"
	"ratescope/internal/sorting"
)

// This file finds the proxies that Istio's EnvoyFilters are for, and gives each the listeners that Istio would.

// The contexts in which a patch applies.
const (
	atGateway = "GATEWAY"
	inbound   = "SIDECAR_INBOUND"
	outbound  = "SIDECAR_OUTBOUND"
)

// rootNamespace is the one whose EnvoyFilters apply in all others.
const rootNamespace = "istio-system"

// workload is the pods that some labels select, in one context.
type workload struct {
	config.Place
	context string
	// namespace is "" where the files do not say.
	namespace string
	labels    map[string]string
	// deployment is set for a gateway whose pods are among the files, and labels are then all that they have.
	deployment *kube.Object
}

func (w *workload) name() string {
	values := []string{w.labels["app"], w.labels["app.kubernetes.io/name"], w.labels["istio"]}
	for _, key := range slices.Sorted(maps.Keys(w.labels)) {
		values = append(values, w.labels[key])
	}
	return strings.ToLower(cmp.Or(append(values, strings.ReplaceAll(w.context, "_", "-"))...))
}

// reach says which of a mesh's requests pass the workload's proxy on a port, which may be "".
func (w *workload) reach(place config.Place, port string) *config.Note {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(w.labels)) {
		labels = append(labels, key+"="+w.labels[key])
	}
	pods := message.New(family + "any_pod")
	if w.context == atGateway {
		pods = message.New(family+"gateway_pods", "name", w.name())
	} else if labels != nil {
		pods = message.New(family+"labelled_pods", "labels", strings.Join(labels, ", "))
	}
	if w.namespace != "" {
		pods = message.New(family+"in_namespace", "pods", pods, "name", w.namespace)
	}
	requests := message.New(family+"requests_to", "pods", pods)
	if w.context == outbound {
		requests = message.New(family+"requests_from", "pods", pods)
	}
	if port != "" {
		requests = message.New(family+"on_port", "requests", requests, "port", port)
	}
	return say(place, "reach", "requests", requests)
}

// mayHave takes a gateway to have any label that it is not known to lack, since objects often select one by different labels.
func (w *workload) mayHave(labels map[string]string) bool {
	for key, wanted := range labels {
		if has, isKnown := w.labels[key]; has != wanted && (isKnown || w.context != atGateway || w.deployment != nil) {
			return false
		}
	}
	return true
}

func (w *workload) isSelectedBy(o *kube.Object) bool {
	inReach := !o.HasNamespace || w.namespace == "" || o.Namespace == w.namespace || o.Namespace == rootNamespace
	return inReach && w.mayHave(selectorOf(o))
}

func selectorOf(o *kube.Object) map[string]string {
	for _, target := range append(o.Spec.At("targetRefs").Items(), o.Spec.At("targetRef")) {
		if target.Exists() {
			return map[string]string{"gateway.networking.k8s.io/gateway-name": target.At("name").Text()}
		}
	}
	return cmp.Or(o.Spec.At("workloadSelector", "labels"), o.Spec.At("selector", "matchLabels"), o.Spec.At("selector")).Map()
}

type mesh struct {
	*reader
	workloads []*workload
	patches   []*patch
	gateways  []*kube.Object
	services  []*virtualService
}

func (r *reader) istioObjects(kind string) []*kube.Object {
	return slices.DeleteFunc(kube.OfKind(r.objects, kind), func(o *kube.Object) bool { return o.Group() != "" && !strings.HasSuffix(o.Group(), ".istio.io") })
}

func (r *reader) readIstio() {
	m := &mesh{reader: r, gateways: r.istioObjects("Gateway")}
	filters := r.istioObjects("EnvoyFilter")
	sorting.Stable(filters, func(a, b *kube.Object) int {
		return cmp.Or(cmp.Compare(priorityOf(a), priorityOf(b)), count(b.Namespace == rootNamespace)-count(a.Namespace == rootNamespace))
	})
	for _, o := range filters {
		for _, s := range settingOf(o.Spec).items("config_patches") {
			m.patches = append(m.patches, newPatch(o, s))
		}
	}
	if !slices.ContainsFunc(m.patches, func(p *patch) bool { return p.isOfLimit }) {
		return
	}
	m.readVirtualServices()
	m.findWorkloads()
	for _, w := range m.workloads {
		m.addListeners(w)
	}
	for _, p := range m.patches {
		if p.isOfLimit && !p.isApplied {
			r.trap(config.Error, p.Place, "not_applied")
		}
	}
	for _, l := range r.listeners {
		if l.isSidecar && l.limitWords() != nil {
			r.sidecars[l.proxy] = l.Place
		}
	}
}

func (m *mesh) findWorkloads() {
	for _, o := range kube.OfKind(m.objects, "Deployment") {
		if labels := o.Spec.At("template", "metadata", "labels").Map(); namesGateway(labels) {
			m.workloads = append(m.workloads, &workload{o.Place, atGateway, namespaceOf(o), labels, o})
		}
	}
	for _, o := range m.gateways {
		m.addWorkload(o.Place, atGateway, "", selectorOf(o))
	}
	for _, p := range m.patches {
		if !p.isOfLimit {
			continue
		}
		context, labels, namespace := p.context, selectorOf(p.owner), strings.Replace(namespaceOf(p.owner), rootNamespace, "", 1)
		isGateway := namesGateway(labels) || slices.ContainsFunc(m.gateways, func(o *kube.Object) bool { return len(labels) > 0 && maps.Equal(selectorOf(o), labels) })
		if context == "" && isGateway {
			context = atGateway
		}
		m.addWorkload(p.Place, cmp.Or(context, inbound), namespace, labels)
	}
}

func namespaceOf(o *kube.Object) string {
	if !o.HasNamespace {
		return ""
	}
	return o.Namespace
}

func namesGateway(labels map[string]string) bool {
	for key, text := range labels {
		if key == "istio" || strings.Contains(key+text, "ingress") || strings.HasPrefix(key, "gateway.") {
			return true
		}
	}
	return false
}

func (m *mesh) addWorkload(place config.Place, context, namespace string, labels map[string]string) {
	for _, w := range m.workloads {
		if w.context != context || w.namespace != namespace && w.namespace != "" && namespace != "" || !w.mayHave(labels) {
			continue
		} else if context == atGateway && w.deployment == nil {
			if w.namespace == "" && namespace != "" {
				m.explain(place, "assumes_namespace", "name", namespace)
			}
			maps.Copy(w.labels, labels)
			w.namespace = cmp.Or(w.namespace, namespace)
			return
		} else if context == atGateway || len(labels) == len(w.labels) {
			return
		}
	}
	m.workloads = append(m.workloads, &workload{Place: place, context: context, namespace: namespace, labels: labels})
}

// unknownReplicas keeps the replicas of other Envoys among the files from being taken for those of Istio's.
const unknownReplicas = -1

func (m *mesh) addListeners(w *workload) {
	patches := slices.DeleteFunc(slices.Clone(m.patches), func(p *patch) bool { return cmp.Or(p.context, w.context) != w.context || !w.isSelectedBy(p.owner) })
	first := slices.IndexFunc(patches, func(p *patch) bool { return p.isOfLimit })
	if first < 0 {
		return
	}
	place := patches[first].Place
	replicas := int64(unknownReplicas)
	if w.deployment != nil {
		replicas, _ = m.number(settingOf(w.deployment.Spec.At("replicas")), 0)
	}
	if m.Replicas == 0 && replicas > 0 {
		m.Replicas = replicas
	} else if m.Replicas != replicas {
		m.Replicas = unknownReplicas
	}
	for _, s := range m.serversOf(w, patches) {
		l := &listener{Place: place, proxy: w.name(), port: s.port, isTLS: s.isTLS, isIstio: true, reach: w.reach(place, s.port), isSidecar: w.context != atGateway, manager: m.managerOf(w, place), filters: m.filtersOf(w, place)}
		l.table = made(place, "ignore_port_in_host_matching", "true", "virtual_hosts", m.hostsOf(w, s, patches, place))
		m.applyPatches(l, s, patches)
		m.listeners = append(m.listeners, l)
	}
}

var trustedProxies = regexp.MustCompile(`numTrustedProxies\W+(\d+)`)

func (m *mesh) managerOf(w *workload, place config.Place) *setting {
	manager := made(place, "normalize_path", "true")
	holders := kube.OfKind(m.objects, "ConfigMap")
	if w.deployment != nil {
		holders = append(holders, w.deployment)
	}
	for _, o := range holders {
		own := cmp.Or(o.Root.At("data", "mesh"), o.Spec.At("template", "metadata", "annotations", "proxy.istio.io/config"))
		if found := trustedProxies.FindStringSubmatch(own.Text()); found != nil && w.context == atGateway {
			manager = manager.merged(made(own.Place, "xff_num_trusted_hops", found[1]))
		}
		if strings.Contains(own.Text(), "MERGE_SLASHES") {
			manager = manager.merged(made(own.Place, "merge_slashes", "true"))
		}
	}
	m.Explanation.AddOnce(config.Place{}, family+"assumes_mesh")
	if w.context == atGateway {
		return manager.merged(made(place, "use_remote_address", "true"))
	}
	return manager
}

// filtersOf are Istio's own, before and after which a patch may put one.
func (m *mesh) filtersOf(w *workload, place config.Place) (filters []*setting) {
	filters = append(filters, made(place, "name", "istio.metadata_exchange"))
	for _, name := range strings.Fields("jwt_authn rbac grpc_stats fault cors") {
		filters = append(filters, made(place, "name", "envoy.filters.http."+name))
	}
	for _, o := range m.istioObjects("RequestAuthentication") {
		if w.isSelectedBy(o) {
			filters[1] = filters[1].merged(made(o.Place, "typed_config", settingOf(o.Spec)))
		}
	}
	return append(filters, made(place, "name", "istio.stats"), made(place, "name", routerName))
}

// followToSidecar is for a gateway's route, whose requests may meet the limits of a sidecar next.
func (r *reader) followToSidecar(w *way) {
	for _, destination := range w.route.items(destinationsField) {
		name, _, _ := strings.Cut(destination.text("destination", "host"), ".")
		if place, isLimited := r.sidecars[name]; isLimited {
			r.doubt(w, logic.True, say(place, "both_proxies", "name", name))
		}
	}
}

// withoutFilter is for limits that no filter reads. In a mesh, an EnvoyFilter that is not among the files may add one.
func (r *reader) withoutFilter(w *way, place config.Place, name string) {
	r.trap(config.Error, place, "no_filter", "name", name)
	if w.isIstio {
		r.doubt(w, logic.True, say(place, "filter_elsewhere"))
	}
}
