package probing

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
)

// tree is settings by path. Its children keep the order of the file.
type tree struct {
	config.Place
	name, value string
	children    []*tree
	byName      map[string]*tree
}

func grow(settings []setting) *tree {
	root := &tree{}
	for _, s := range settings {
		at := root
		for _, name := range s.path {
			if at.byName[name] == nil {
				at.add(&tree{Place: s.Place, name: name})
			}
			at = at.byName[name]
		}
		at.value = s.value
	}
	return root
}

func (t *tree) add(child *tree) {
	if t.byName == nil {
		t.byName = map[string]*tree{}
	}
	t.byName[child.name] = child
	t.children = append(t.children, child)
}

// at follows a path, to an empty tree if there is nothing.
func (t *tree) at(path ...string) *tree {
	for _, name := range path {
		if t = t.byName[name]; t == nil {
			return &tree{}
		}
	}
	return t
}

func (t *tree) exists() bool { return t.name != "" }

// reference is the use of a middleware.
type reference struct {
	config.Place
	name string
}

// references reads a list of names or of Kubernetes references, or names between commas.
func (t *tree) references() (all []reference) {
	for _, item := range append([]*tree{t}, t.children...) {
		for name := range strings.SplitSeq(cmp.Or(item.value, item.at("name").value), ",") {
			if name, _, _ = strings.Cut(strings.TrimSpace(name), "@"); name != "" {
				all = append(all, reference{item.Place, strings.ToLower(name)})
			}
		}
	}
	return all
}

type router struct {
	config.Place
	name, rule  string
	priority    int64
	entryPoints []reference
	middlewares []reference
	matcher     *matcher
}

// objects are a configuration's routers and middlewares, whichever provider they came from.
type objects struct {
	routers     []*router
	middlewares []*tree
	// byName has a Kubernetes middleware under its name, and under that with its namespace.
	byName      map[string]*tree
	entryPoints []*tree
}

func (o *objects) take(document *tree) {
	for _, item := range document.at("items").children {
		o.take(item)
	}
	name := strings.ToLower(document.at("metadata", "name").value)
	switch spec := document.at("spec"); strings.ToLower(document.at("kind").value) {
	case "middleware":
		namespace := strings.ToLower(cmp.Or(document.at("metadata", "namespace").value, "default"))
		o.addMiddleware(name, spec)
		o.byName[namespace+"-"+name] = spec
	case "ingressroute":
		for _, route := range spec.at("routes").children {
			o.addRouter(name+"-"+route.name, route.at("match"), route).entryPoints = spec.at("entrypoints").references()
		}
	case "ingress":
		o.takeIngress(name, document)
	default:
		o.takeDynamic(document)
	}
}

// takeDynamic reads the file provider's form, or as much of it as was pasted.
func (o *objects) takeDynamic(document *tree) {
	o.entryPoints = append(o.entryPoints, document.at("entrypoints").children...)
	http := document
	if document.at("http").exists() {
		http = document.at("http")
	}
	for _, r := range http.at("routers").children {
		o.addRouter(r.name, r.at("rule"), r)
	}
	for _, m := range http.at("middlewares").children {
		o.addMiddleware(m.name, m)
	}
	for _, fragment := range append([]*tree{document}, document.children...) {
		if isLimiter(fragment) && fragment.name != "middlewares" && fragment.name != "services" {
			o.addMiddleware(fragment.name, fragment)
		}
	}
}

func isLimiter(middleware *tree) bool {
	return middleware.at("ratelimit").exists() || middleware.at("inflightreq").exists()
}

func (o *objects) addMiddleware(name string, m *tree) {
	m.name = cmp.Or(name, "ratelimit")
	o.middlewares = append(o.middlewares, m)
	o.byName[m.name] = m
}

func (o *objects) addRouter(name string, rule, options *tree) *router {
	r := &router{Place: cmp.Or(rule.Place, options.Place), name: name, rule: rule.value}
	r.middlewares, r.entryPoints = options.at("middlewares").references(), options.at("entrypoints").references()
	r.priority, _ = strconv.ParseInt(options.at("priority").value, 10, 64)
	r.priority = cmp.Or(r.priority, int64(len(r.rule)))
	o.routers = append(o.routers, r)
	return r
}

func (o *objects) takeIngress(name string, ingress *tree) {
	options := &tree{}
	for _, annotation := range ingress.at("metadata", "annotations").children {
		if option, found := strings.CutPrefix(annotation.name, "traefik.ingress.kubernetes.io/router."); found {
			options.add(&tree{Place: annotation.Place, name: option, value: annotation.value})
		}
	}
	for _, rule := range ingress.at("spec", "rules").children {
		for _, path := range rule.at("http", "paths").children {
			matcher := "PathPrefix"
			if path.at("pathtype").value == "Exact" {
				matcher = "Path"
			}
			text := matcher + "(`" + cmp.Or(path.at("path").value, "/") + "`)"
			if host := rule.at("host").value; host != "" {
				text = "Host(`" + host + "`) && " + text
			}
			o.addRouter(name+"-"+rule.name+"-"+path.name, &tree{Place: path.Place, value: text}, options)
		}
	}
}

// chain lists the middlewares that a router's requests pass, with its entry points' first.
func (o *objects) chain(r *router) (all []reference) {
	var pending []reference
	for _, entry := range o.entryPoints {
		if r.entryPoints == nil || slices.ContainsFunc(r.entryPoints, func(used reference) bool { return used.name == entry.name }) {
			pending = append(pending, entry.at("http", "middlewares").references()...)
		}
	}
	pending = append(pending, r.middlewares...)
	seen := map[string]bool{}
	for len(pending) > 0 {
		next := pending[0]
		pending = pending[1:]
		if seen[next.name] {
			continue
		}
		seen[next.name] = true
		all = append(all, next)
		if m := o.byName[next.name]; m != nil && m.at("chain").exists() {
			pending = append(m.at("chain", "middlewares").references(), pending...)
		}
	}
	return all
}
