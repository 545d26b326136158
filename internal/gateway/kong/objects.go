package kong

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/kube"
)

// prefix starts the name of each of the controller's annotations.
const prefix = "konghq.com/"

// cluster does what Kong's ingress controller does: it turns Kubernetes objects into entities.
type cluster struct {
	*reader
	// byName has the objects under their kind and name.
	byName   map[[2]string][]*kube.Object
	services map[string]*service
	// uses has where each KongPlugin is named, and order the KongPlugins as they were first named.
	uses  map[*kube.Object]*uses
	order []*kube.Object
}

type uses struct {
	places    []attachment
	consumers []*consumer
	// isMisplaced is set if an object in another namespace names it, in vain.
	isMisplaced bool
}

func (r *reader) readObjects(objects []*kube.Object) {
	k := &cluster{reader: r, byName: map[[2]string][]*kube.Object{}, services: map[string]*service{}, uses: map[*kube.Object]*uses{}}
	for _, o := range objects {
		k.byName[[2]string{o.Kind, o.Name}] = append(k.byName[[2]string{o.Kind, o.Name}], o)
		if o.Kind == "KongPlugin" || o.Kind == "KongClusterPlugin" {
			k.uses[o], k.order = &uses{}, append(k.order, o)
		}
	}
	k.takeIngresses(kube.OfKind(objects, "Ingress"))
	k.takeHTTPRoutes(kube.OfKind(objects, "HTTPRoute"))
	for _, o := range kube.OfKind(objects, "KongConsumer") {
		k.takeConsumer(o)
	}
	for _, o := range k.order {
		k.takePlugin(o)
	}
}

// find looks in a namespace. A manifest without one is taken to be applied beside the others.
func (k *cluster) find(kind, name string, from *kube.Object) *kube.Object {
	var loose *kube.Object
	for _, o := range k.byName[[2]string{kind, name}] {
		if o.Namespace == from.Namespace {
			return o
		} else if !o.HasNamespace || !from.HasNamespace || kind == "KongClusterPlugin" {
			loose = o
		}
	}
	return loose
}

func listed(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}

// harmless matches the names that people give to plugins which cannot change a limit.
var harmless = regexp.MustCompile(`cors|transform|prometheus|log|header|correlation|size|cache|telemetry|metric`)

// use notes the plugins that an object's annotation names. One that is not in the files may be a limit.
func (k *cluster) use(o *kube.Object, to attachment, more ...string) {
	annotation := o.Annotation(prefix + "plugins")
	for _, name := range append(listed(annotation.Text()), more...) {
		from, place := o, cmp.Or(annotation.Place, o.Place)
		if namespace, rest, isElsewhere := strings.Cut(name, ":"); isElsewhere {
			from, name = &kube.Object{Namespace: namespace, HasNamespace: true}, rest
		}
		switch found := cmp.Or(k.find("KongPlugin", name, from), k.find("KongClusterPlugin", name, from)); {
		case found != nil && to.consumer != nil:
			k.uses[found].consumers = append(k.uses[found].consumers, to.consumer)
		case found != nil:
			k.uses[found].places = append(k.uses[found].places, to)
		case harmless.MatchString(name) && !strings.Contains(name, "limit") && !strings.Contains(name, "login"):
			k.Explanation.Add(place, "kong.missing_harmless", "name", name)
		case k.byName[[2]string{"KongPlugin", name}] != nil:
			other := k.byName[[2]string{"KongPlugin", name}][0]
			k.uses[other].isMisplaced = true
			k.Trap(config.Error, place, "kong.other_namespace", nil, "name", name, "namespace", from.Namespace, "other", other.Namespace)
			k.attach(&definition{Place: place, name: "missing " + name, unread: new(draft.Say(place, "kong.not_in_namespace", "name", name, "namespace", from.Namespace))}, to)
		default:
			k.attach(&definition{Place: place, name: "missing " + name, unread: new(draft.Say(place, "kong.missing_plugin", "name", name))}, to)
		}
	}
}

func (k *cluster) takePlugin(o *kube.Object) {
	name, u := o.Root.At("plugin").Text(), k.uses[o]
	if disabled := o.Root.At("disabled"); disabled.Text() == "true" {
		k.noteDisabled(disabled.Place, name)
		return
	}
	if u.isMisplaced && u.places == nil && u.consumers == nil {
		return
	}
	d := k.define(o.Place, name, o.Name, o.Root)
	if d == nil {
		return
	}
	if o.Kind == "KongClusterPlugin" && o.Labels["global"] == "true" {
		if o.Annotations["kubernetes.io/ingress.class"] == "" && d.settings != nil {
			k.Trap(config.Warning, o.Place, "kong.no_class", nil)
		}
		k.attach(d, attachment{})
	}
	if u.consumers == nil {
		u.consumers = []*consumer{nil}
	} else if u.places == nil {
		u.places = []attachment{{}}
	} else if d.mayLimit() {
		k.Trap(config.Warning, o.Place, "kong.only_the_pair", nil)
	}
	for _, to := range u.places {
		for _, to.consumer = range u.consumers {
			k.attach(d, to)
		}
	}
	if len(u.places) > 1 && d.settings != nil {
		k.Trap(config.Warning, o.Place, "kong.counts_apart", nil, "count", len(u.places))
	}
}

func (k *cluster) takeConsumer(o *kube.Object) {
	c := &consumer{Place: o.Place, name: cmp.Or(o.Root.At("username").Text(), o.Name), hasOtherKeys: o.Root.At("credentials").Exists()}
	c.hasJWT, k.consumers = c.hasOtherKeys, append(k.consumers, c)
	k.use(o, attachment{consumer: c})
	for _, name := range o.Root.At("consumerGroups").Texts() {
		if group := k.find("KongConsumerGroup", name, o); group == nil || group.Annotations[prefix+"plugins"] != "" {
			k.attachToGroup(o.Root.At("consumerGroups").Place, limiter, attachment{}, []*consumer{c})
		}
	}
}

// serviceOf gives one of Kong's services for each key, with the plugins of the Services behind it.
func (k *cluster) serviceOf(key string, from *kube.Object, names ...string) *service {
	if key = from.Namespace + "/" + key; k.services[key] == nil {
		k.services[key] = &service{name: strings.Join(names, "+")}
		for _, name := range names {
			if o := k.find("Service", name, from); o != nil {
				k.use(o, attachment{service: k.services[key]})
			}
		}
	}
	return k.services[key]
}

func speaksOfKong(o *kube.Object) bool {
	for name := range o.Annotations {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// takeIngresses takes those of Kong's class. A class that is named after no controller is Kong's unless another's annotations are used with it.
func (k *cluster) takeIngresses(ingresses []*kube.Object) {
	isOthers := map[string]bool{}
	for _, o := range ingresses {
		for name := range o.Annotations {
			isOthers[o.IngressClass()] = isOthers[o.IngressClass()] || strings.Contains(name, ".ingress.kubernetes.io/")
		}
	}
	for _, o := range ingresses {
		class := o.IngressClass()
		isOwn := strings.Contains(class, "kong") || kube.MayBeClassOf(class, "kong") && (speaksOfKong(o) || !isOthers[class])
		if classes := k.byName[[2]string{"IngressClass", class}]; classes != nil {
			isOwn = strings.Contains(classes[0].Spec.At("controller").Text(), "konghq.com")
		}
		if isOwn {
			k.takeIngress(o)
		} else if plugins := o.Annotation(prefix + "plugins"); plugins.Exists() {
			k.Trap(config.Error, plugins.Place, "kong.other_class", nil, "class", class)
		}
	}
}

// takeIngress makes a route for each host and backend.
func (k *cluster) takeIngress(o *kube.Object) {
	routes := map[[3]string]*route{}
	add := func(place config.Place, host string, backend kube.Backend, paths []string) {
		key := [3]string{host, backend.Service, backend.Port}
		if routes[key] == nil {
			rt := &route{Place: place, name: o.Name + " " + backend.Service, service: k.serviceOf(backend.Service+":"+backend.Port, o, backend.Service)}
			if routes[key] = rt; host != "" {
				rt.hosts = []string{host}
			}
			k.addRoute(o, rt)
		}
		routes[key].paths = append(routes[key].paths, paths...)
	}
	for _, rule := range o.IngressRules() {
		for _, path := range rule.Paths {
			paths := pathsOf(path.Type, path.Path)
			if rest, isPattern := strings.CutPrefix(paths[0], cmp.Or(o.Annotations[prefix+"regex-prefix"], "/~")); isPattern {
				paths[0] = "~" + rest
			}
			add(path.Place, rule.Host, path.Backend, paths)
		}
	}
	if backend := o.DefaultBackend(); backend.Service != "" {
		add(o.Place, "", backend, []string{"/"})
	}
}

// pathsOf writes a path of an Ingress or an HTTPRoute as those of a route.
func pathsOf(kind, path string) []string {
	switch base := strings.Trim(path, "/"); {
	case kind == "Exact":
		return []string{"~" + path + "$"}
	case kind == "RegularExpression":
		return []string{"~" + path}
	case (kind == "Prefix" || kind == "PathPrefix") && base != "":
		return []string{"/" + base + "/", "~/" + base + "$"}
	}
	return []string{path}
}

// addRoute gives a route what its object's annotations say.
func (k *cluster) addRoute(o *kube.Object, rt *route, plugins ...string) {
	if methods := listed(strings.ToUpper(o.Annotations[prefix+"methods"])); len(methods) > 0 {
		rt.methods = methods
	}
	if rt.hosts != nil {
		rt.hosts = slices.Concat(rt.hosts, listed(o.Annotations[prefix+"host-aliases"]))
	}
	rt.serverNames = listed(o.Annotations[prefix+"snis"])
	rt.regexPriority, _ = strconv.ParseInt(o.Annotations[prefix+"regex-priority"], 10, 64)
	for key, value := range o.Root.At("metadata", "annotations").Fields() {
		if name, isHeader := strings.CutPrefix(key, prefix+"headers."); isHeader {
			rt.headers = append(rt.headers, header{name, strings.Split(value.Text(), cmp.Or(o.Annotations[prefix+"headers-separator"], ","))})
		} else if key == prefix+"override" && k.mayChangeRoute(value.Text(), o) {
			rt.unread = new(draft.Say(value.Place, "kong.override"))
		}
	}
	k.routes = append(k.routes, rt)
	k.use(o, attachment{route: rt}, plugins...)
}

// mayChangeRoute is false for a KongIngress that is there, and leaves alone which requests a route takes.
func (k *cluster) mayChangeRoute(name string, from *kube.Object) bool {
	o := k.find("KongIngress", name, from)
	return o == nil || slices.ContainsFunc([]string{"methods", "headers", "snis", "regex_priority"}, func(field string) bool { return o.Root.At("route", field).Exists() })
}
