// Package export writes a scenario as a gateway's configuration, as code or as a page.
package export

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/export/docspage"
	"ratescope/internal/export/library"
	"ratescope/internal/gateway"
	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/haproxy"
	"ratescope/internal/gateway/nginx"
	"ratescope/internal/gateway/traefik"
	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// Target is something that a scenario's server can be written as.
type Target struct {
	// Name is what --to takes, and File a usual name for the result.
	Name  string `json:"name"`
	Title string `json:"title"`
	File  string `json:"file"`
	// Enforces is set for gateways and libraries, which take Options.KeyHeader.
	Enforces bool `json:"enforces"`
	// Languages are the tags that Options.Lang takes, where the result is a page for people.
	Languages []string `json:"languages,omitempty"`
	// HasImage is set for a page that takes Options.Image.
	HasImage bool `json:"has_image,omitempty"`
	// write fills in the text and what there is to say about it.
	write func(from source, options Options, out *Exported) error
}

// source is a scenario as it was written, and the index of the server to export.
type source struct {
	written scenario.Scenario
	server  int
}

// alone is the resolved scenario with just that server.
func (from source) alone() *scenario.Scenario {
	s := from.written.Resolved()
	s.Servers = s.Servers[from.server : from.server+1]
	return &s
}

var targets = []Target{
	enforcing("nginx", "nginx.conf", enforcer{&nginx.Abilities, nginx.Write, readBack}),
	enforcing("haproxy", "haproxy.cfg", enforcer{&haproxy.Abilities, haproxy.Write, readBack}),
	enforcing("traefik", "traefik-dynamic.yml", enforcer{&traefik.Abilities, traefik.Write, readBack}),
	enforcing("express", "limits.mjs", enforcer{&library.ExpressAbilities, library.WriteExpress, planned(library.ExpressServer)}),
	enforcing("go", "ratelimit.go", enforcer{&library.GoAbilities, library.WriteGo, planned(library.GoServer)}),
	documenting("markdown", "A docs page (Markdown)", "rate-limits.md", (*docspage.Page).Markdown),
	documenting("openapi", "OpenAPI components", "rate-limits.openapi.yaml", (*docspage.Page).OpenAPI),
}

// Targets lists them in the order in which they are offered.
func Targets() []Target { return targets }

// TargetNames lists what Export takes.
func TargetNames() (names []string) {
	for _, target := range targets {
		names = append(names, target.Name)
	}
	return names
}

// Options may be left empty.
type Options struct {
	// Server picks one of the scenario's servers, by its name or its number from 1, instead of the first.
	Server string `json:"server,omitempty"`
	// KeyHeader is where requests carry their key: Authorization, unless given.
	KeyHeader string `json:"key_header,omitempty"`
	// Lang is the language of a page for people.
	Lang string `json:"lang,omitempty"`
	// Image is the address at which a page's image will be. Without one, the page holds the image itself.
	Image string `json:"image,omitempty"`
}

// Exported is a file, with how it differs from the scenario.
type Exported struct {
	Target Target `json:"target"`
	// Servers are the scenario's, and Server is the one that was written.
	Servers []string `json:"servers"`
	Server  string   `json:"server"`
	Text    string   `json:"text"`
	// Notes say what the target cannot express, and what the file assumes.
	Notes []message.Message `json:"notes"`
	// ReadsKey is set where the file looks for a key in Options.KeyHeader.
	ReadsKey bool `json:"reads_key,omitempty"`
	// Image is the SVG file that a page expects at Options.Image.
	Image string `json:"image,omitempty"`
	// Difference is there for the targets that enforce limits.
	Difference *Difference `json:"difference,omitempty"`
}

// Export writes one server of a scenario for a target.
func Export(target string, written scenario.Scenario, options Options) (*Exported, error) {
	index := slices.Index(TargetNames(), strings.ToLower(strings.TrimSpace(target)))
	if index < 0 {
		return nil, message.New("export.unknown_target", "target", target, "targets", strings.Join(TargetNames(), ", "))
	}
	out := &Exported{Target: targets[index], Notes: []message.Message{}}
	for _, server := range written.Resolved().Servers {
		out.Servers = append(out.Servers, server.Name)
	}
	chosen, found := config.Pick(out.Servers, options.Server)
	if !found {
		return nil, message.New("export.no_such_server", "server", options.Server, "servers", config.Listed(out.Servers))
	}
	out.Server = out.Servers[chosen]
	if err := out.Target.write(source{written, chosen}, options, out); err != nil {
		return nil, err
	}
	return out, nil
}

// enforcer is a target that runs limits.
type enforcer struct {
	can   *config.Abilities
	write func(*config.Plan) (string, error)
	// model gives the limits and the answers of what was written.
	model func(plan *config.Plan, text string) (scenario.Server, error)
}

func enforcing(name, file string, e enforcer) Target {
	return Target{Name: name, Title: e.can.Title, File: file, Enforces: true, write: e.export}
}

// readBack takes a gateway's file as any other, so the comparison is with what the file says, not with what was meant.
func readBack(_ *config.Plan, text string) (scenario.Server, error) {
	imported, err := gateway.Import(text, gateway.ImportOptions{})
	if err != nil {
		return scenario.Server{}, err
	}
	return imported.Scenario.Servers[0], nil
}

func planned(model func(*config.Plan) scenario.Server) func(*config.Plan, string) (scenario.Server, error) {
	return func(plan *config.Plan, _ string) (scenario.Server, error) { return model(plan), nil }
}

func (e enforcer) export(from source, options Options, out *Exported) (err error) {
	keyHeader := cmp.Or(strings.TrimSpace(options.KeyHeader), "Authorization")
	if strings.Trim(strings.ToLower(keyHeader), "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return message.New("export.bad_header")
	}
	plan := config.NewPlan(&from.alone().Servers[0], e.can, keyHeader)
	if plan.Limits == nil {
		return nothingToWrite(plan)
	}
	if out.Text, err = e.write(plan); err != nil {
		return err
	}
	enforced, err := e.model(plan, out.Text)
	if err != nil {
		return err
	}
	out.Notes = append(out.Notes, plan.Notes()...)
	out.ReadsKey = plan.HasScope("key") || plan.HasScope("account")
	if out.Difference, err = compare(from, enforced, e.can); err != nil {
		out.Notes = append(out.Notes, message.New("export.not_compared", "detail", err.Error()))
	}
	return nil
}

func nothingToWrite(plan *config.Plan) error {
	fault := message.New("export.nothing", "server", plan.Server.Name)
	for _, reason := range plan.Notes() {
		fault = message.New("gateway.fault_and_reason", "fault", fault, "reason", reason)
	}
	return fault
}
