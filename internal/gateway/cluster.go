package gateway

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/kube"
)

// This file shares Kubernetes objects out among the gateways that read them.

// workloads run containers. Like ConfigMaps they may be about anything, so a gateway gets only those that it recognises.
var workloads = []string{"Deployment", "StatefulSet", "DaemonSet"}

func isGeneral(kind string) bool { return kind == "ConfigMap" || slices.Contains(workloads, kind) }

// entriesOf gives each object the kind that it was meant to have, where some gateway reads that one.
func entriesOf(m *kube.Manifest) []kube.Entry {
	meant := map[string]string{}
	for _, f := range formats {
		for _, kind := range f.kinds {
			meant[strings.ToLower(kind)] = kind
		}
	}
	entries := m.Entries()
	for i, e := range entries {
		if kind := meant[strings.ToLower(e.Kind)]; kind != "" && kind != e.Kind {
			entries[i].Kind, entries[i].IsMiscased = kind, true
		}
	}
	return entries
}

// IsManifest reports whether a text has Kubernetes objects, whether or not they set a limit.
func IsManifest(text string) bool {
	// The start is enough, and a log's lines may have a kind too.
	m := kube.Scan(text[:min(len(text), 1<<20)])
	return m != nil && strings.Contains(text, "apiVersion") && m.HasMetadata()
}

// withoutStrangers blanks the objects of a manifest that no gateway reads, which are most of a cluster's dump.
func withoutStrangers(text string) string {
	m := kube.Scan(text)
	if m == nil {
		return text
	}
	return m.Only(slices.DeleteFunc(entriesOf(m), func(e kube.Entry) bool {
		return e.Kind != "" && e.Kind != "Kustomization" && !slices.ContainsFunc(formats, func(f format) bool {
			if slices.Contains(workloads, e.Kind) {
				return f.runsIn(e.Text) || slices.Contains(f.kinds, e.Kind) && strings.Contains(e.Text, f.name)
			}
			return e.Kind == "ConfigMap" || slices.Contains(f.kinds, e.Kind)
		})
	}))
}

// object is an entry of one of the manifests, with the gateways that recognise it.
type object struct {
	kube.Entry
	file     string
	manifest *kube.Manifest
	claims   []*format
}

func (o object) place() config.Place { return config.Place{File: o.file, Line: o.Line} }

// cluster is the objects of all the files.
type cluster struct {
	objects []object
	// recognised has the text of each object that a gateway knows for its own.
	recognised map[*format][]config.File
}

// add takes a manifest. It gives the files that its ConfigMaps hold for gateways which are not configured with objects.
func (c *cluster) add(name string, m *kube.Manifest) map[*format]config.File {
	if c.recognised == nil {
		c.recognised = map[*format][]config.File{}
	}
	holders := map[*format][]kube.Entry{}
	for _, entry := range entriesOf(m) {
		o := object{Entry: entry, file: name, manifest: m}
		for i := range formats {
			if f := &formats[i]; (slices.Contains(f.kinds, o.Kind) || o.Kind == "" && f.kinds != nil) && f.recognise(o.Text) {
				o.claims, c.recognised[f] = append(o.claims, f), append(c.recognised[f], config.File{Name: name, Text: o.Text})
			}
		}
		if c.objects = append(c.objects, o); o.Kind == "ConfigMap" && o.claims == nil {
			if f := formatOf(config.InConfigMap(o.Text)); f != nil {
				holders[f] = append(holders[f], entry)
			}
		}
	}
	held := map[*format]config.File{}
	for f, entries := range holders {
		held[f] = config.File{Name: name, Text: config.InConfigMap(m.Only(entries))}
	}
	return held
}

// giveTo adds the objects that a gateway reads to its files.
func (c *cluster) giveTo(to *chosen) {
	var entries []kube.Entry
	for i, o := range c.objects {
		if slices.Contains(o.claims, to.format) || slices.Contains(to.kinds, o.Kind) && !isGeneral(o.Kind) {
			entries, to.objects = append(entries, o.Entry), append(to.objects, o)
		} else if o.Kind == "Kustomization" && to.kinds != nil {
			to.objects = append(to.objects, o)
		}
		if isLast := i+1 == len(c.objects) || c.objects[i+1].manifest != o.manifest; isLast && entries != nil {
			to.first, entries = append(to.first, config.File{Name: o.file, Text: o.manifest.Only(entries)}), nil
		}
	}
}

// checkObjects looks for signs that the files are not what a cluster would hold: a kind that it rejects, two versions of
// an object, or patches.
func (r *reading) checkObjects() error {
	earlier := map[[4]string]object{}
	for _, o := range r.objects {
		if o.IsMiscased {
			return o.place().Fault("kube.miscased", "kind", o.Kind)
		}
		if o.Kind == "Kustomization" && (strings.Contains(o.Text, "\npatches") || strings.Contains(o.Text, "\ncommonAnnotations")) {
			r.assume(o.place(), "kube.patches")
		}
		name := o.Word("metadata", "name")
		group, _, _ := strings.Cut(o.Word("apiVersion"), "/")
		key := [4]string{group, o.Kind, cmp.Or(o.Word("metadata", "namespace"), "default"), name}
		if other, isKnown := earlier[key]; isKnown && !strings.Contains(name, "{") && name != "" && strings.TrimSpace(other.Text) != strings.TrimSpace(o.Text) {
			if other.file != o.file {
				return o.place().Fault("kube.twice", "kind", o.Kind, "name", name, "other", other.file)
			}
			r.assume(o.place(), "kube.again", "kind", o.Kind, "name", name)
		}
		earlier[key] = o
	}
	return nil
}
