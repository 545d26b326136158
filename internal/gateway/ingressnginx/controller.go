package ingressnginx

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/kube"
	"ratescope/internal/model/match"
)

// telling are settings that only this controller has. With alsoRead they are all that can change a limit.
var (
	telling = []string{
		"use-forwarded-headers", "enable-real-ip", "proxy-real-ip-cidr", "use-proxy-protocol", "limit-req-status-code", "limit-conn-status-code",
		"allow-snippet-annotations", "http-snippet", "location-snippet",
	}
	alsoRead = []string{"forwarded-for-header", "server-snippet", "custom-http-errors"}
)

// controller is one installation of ingress-nginx. One that the files do not describe has no place.
type controller struct {
	config.Place
	settings kube.Node
	// instance is the name of its Helm release, and version that of its image.
	instance, version string
	// values are those of its Helm chart, where it was read from them.
	values kube.Node
}

func (c *controller) isOn(key string) bool { return isTrue(c.settings.At(key).Text()) }

func isTrue(text string) bool {
	is, _ := strconv.ParseBool(text)
	return is
}

// believesHeaders is false with the PROXY protocol, whose address then counts.
func (c *controller) believesHeaders() bool {
	return (c.isOn("use-forwarded-headers") || c.isOn("enable-real-ip")) && !c.isOn("use-proxy-protocol")
}

func (c *controller) proxies() []string {
	return items(cmp.Or(c.settings.At("proxy-real-ip-cidr").Text(), "0.0.0.0/0"))
}

func (c *controller) forwardedHeader() string {
	return cmp.Or(c.settings.At("forwarded-for-header").Text(), "X-Forwarded-For")
}

// isBefore reports whether its version is known to be earlier than 1.minor.
func (c *controller) isBefore(minor int) bool {
	parts := strings.Split(strings.TrimPrefix(c.version, "v")+"..", ".")
	own, _ := strconv.Atoi(parts[1])
	return parts[0] == "0" || parts[0] == "1" && own < minor
}

// refusesSnippets is false where the settings are missing, since an Ingress with a snippet was presumably accepted.
func (c *controller) refusesSnippets() bool {
	allows := cmp.Or(c.settings.At("allow-snippet-annotations").Text(), c.values.At("allowSnippetAnnotations").Text())
	return c.Line > 0 && !isTrue(allows) && (allows != "" || !c.isBefore(9))
}

func (c *controller) limitsAll() bool {
	return slices.ContainsFunc([]string{"http-snippet", "server-snippet", "location-snippet"}, func(key string) bool {
		return appliesLimit.MatchString(c.settings.At(key).Text())
	})
}

func (c *controller) isLike(other *controller) bool {
	return !slices.ContainsFunc(slices.Concat(telling, alsoRead, blocking), func(key string) bool {
		return c.settings.At(key).Text() != other.settings.At(key).Text()
	})
}

// items splits a list with commas.
func items(list string) (all []string) {
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			all = append(all, item)
		}
	}
	return all
}

func isRange(text string) bool {
	_, valid := match.ParseRange(text)
	return valid
}

// findControllers takes ConfigMaps, and failing those the Helm values from which one is made.
func (r *reader) findControllers(documents []kube.Node) error {
	for _, o := range kube.OfKind(r.objects, "ConfigMap") {
		data := o.Root.At("data")
		hasSetting := slices.ContainsFunc(telling, func(key string) bool { return data.At(key).Exists() })
		if hasSetting || strings.HasSuffix(o.Name, "ingress-nginx-controller") {
			r.controllers = append(r.controllers, &controller{Place: o.Place, settings: data, instance: o.Labels[instanceLabel], version: o.Labels["app.kubernetes.io/version"]})
		}
	}
	if r.controllers == nil {
		for _, o := range kube.OfKind(r.objects, "HelmRelease") {
			r.takeValues(o.Spec.At("values"))
		}
		for _, document := range documents {
			r.takeValues(document)
		}
	}
	for _, c := range r.controllers {
		for _, key := range telling[:6] {
			if err := needsValue(c.settings.At(key)); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(c.proxies(), func(text string) bool { return !isRange(text) }) && c.believesHeaders() {
			return c.settings.At("proxy-real-ip-cidr").Fault("ingress-nginx.bad_proxies")
		}
	}
	if r.controllers == nil {
		r.controllers = []*controller{{}}
	}
	return nil
}

const instanceLabel = "app.kubernetes.io/instance"

func (r *reader) takeValues(root kube.Node) {
	if values := cmp.Or(root.At("controller"), root.At("ingress-nginx", "controller")); values.At("config").Exists() {
		r.controllers = append(r.controllers, &controller{Place: values.At("config").Place, settings: values.At("config"), values: values})
		if values.At("kind").Text() != "DaemonSet" && !isTrue(values.At("autoscaling", "enabled").Text()) && len(r.controllers) == 1 {
			r.Replicas, _ = strconv.ParseInt(values.At("replicaCount").Text(), 10, 64)
		}
	}
}

func needsValue(n kube.Node) error {
	if name, isUnset := config.Unset(n.Text()); isUnset {
		return n.Fault("ingress-nginx.unset", "name", name)
	}
	return nil
}

// isOwnClass goes by the IngressClass object, or else by the name.
func (r *reader) isOwnClass(class string) bool {
	if o := r.classNamed(class); o != nil {
		name := o.Spec.At("controller").Text()
		return strings.Contains(name, "nginx") && !strings.HasPrefix(name, "nginx.org/") || strings.HasPrefix(name, "k8s.io/") || strings.Contains(name, "approuting")
	}
	return kube.MayBeClassOf(class, "nginx")
}

// classNamed gives the default class for an empty name.
func (r *reader) classNamed(name string) *kube.Object {
	for _, o := range r.classes {
		if o.Name == name || name == "" && isTrue(o.Annotations["ingressclass.kubernetes.io/is-default-class"]) {
			return o
		}
	}
	return nil
}

// controllerOf finds the settings for a class. isSure is false if several could be its own, and they differ.
func (r *reader) controllerOf(class string) (c *controller, isSure bool) {
	possible := r.controllers
	if o := r.classNamed(class); o != nil && o.Labels[instanceLabel] != "" {
		own := slices.DeleteFunc(slices.Clone(possible), func(c *controller) bool { return c.instance != o.Labels[instanceLabel] })
		if len(own) > 0 {
			possible = own
		} else if !slices.ContainsFunc(possible, func(c *controller) bool { return c.instance == "" }) {
			return possible[0], false
		}
	}
	return possible[0], !slices.ContainsFunc(possible, func(other *controller) bool { return !other.isLike(possible[0]) })
}
