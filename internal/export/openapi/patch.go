package openapi

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"

	"ratescope/internal/change/public"
	"ratescope/internal/export/docspage"
	"ratescope/internal/gateway"
	"ratescope/internal/message"
	"ratescope/internal/message/locale"
	"ratescope/internal/model/scenario"
)

// Patched is a document that states a policy.
type Patched struct {
	Text string
	// Edits turn the old text into Text, by whole lines.
	Edits []udiff.Edit
	// Limited counts those of the Operations that some limit covers.
	Operations, Limited int
	// Missing is what the document does not say though it should, and Notes what else its writer should know.
	Missing, Notes []message.Message
}

// patcher holds the work on one document.
type patcher struct {
	*components
	Patched
	view       *public.View
	translator message.Translator
	// There are claims on the operations themselves, on their lists of responses, and on each response's headers.
	onOperations, onResponses, onHeaders claims
	remarks
}

// Patch adds the refusal and the headers to each limited operation, and replaces what it added before.
// The server is as it was written, and lang is the language of the sentences.
func Patch(text string, server scenario.Server, lang string) (*Patched, error) {
	translator, err := locale.Load(lang)
	if err != nil {
		return nil, err
	}
	d, err := parse(text)
	if err != nil {
		return nil, err
	} else if get(d.root, "openapi") == nil {
		return nil, message.New("openapi.swagger")
	}
	operations := d.operations()
	addresses, places := addressesOf(operations)
	if addresses == nil {
		return nil, message.New("openapi.no_operations")
	}
	p := &patcher{translator: translator}
	if p.view, err = public.Of(server, addresses, translator); err != nil {
		return nil, err
	} else if p.components, err = newComponents(newEditor(d), p.view, docspage.Options{Lang: lang, IsPublic: true, FromGateway: gateway.IsTitle(server.Name)}); err != nil {
		return nil, err
	}
	for _, o := range operations {
		var outcomes []public.Outcome
		for _, address := range o.addresses {
			outcomes = append(outcomes, p.view.Outcomes[places[address]])
		}
		p.describe(o, outcomes)
	}
	p.shared = p.onResponses.settle(p.editor, p.isOurs)
	p.sharedHeaders = slices.Concat(p.onHeaders.settle(p.editor, p.isOurs), p.onOperations.settle(p.editor, p.isOurs))
	p.write(translator.Say(message.New("page.refused")))
	p.set(d.root, nodeOf(scenario.Scenario{Version: scenario.Version, Servers: []scenario.Server{p.view.Server}}), policyField)
	p.report(server, addresses[0])
	p.Edits = p.edits()
	if p.Text, err = udiff.Apply(text, p.Edits); err != nil || p.Edits != nil && !p.keepsTheRest() {
		return nil, message.New("openapi.unsafe")
	}
	return &p.Patched, nil
}

// describe claims what one operation needs. It has an outcome for each of its servers.
func (p *patcher) describe(o operation, outcomes []public.Outcome) {
	var limits []int
	var lines, statuses []string
	for _, outcome := range outcomes {
		for _, met := range outcome.Limits {
			limits, statuses = withOnce(limits, met.Limit), withOnce(statuses, p.statusOf(met.Limit))
			lines = withOnce(lines, p.line(met))
		}
		for _, status := range outcome.PrivateStatuses {
			statuses = withOnce(statuses, strconv.Itoa(status))
		}
		if outcome.Withheld {
			lines = withOnce(lines, p.onPlans(outcome.WithheldPlans, message.New("table.unpublished")))
		}
		if outcome.Unknown != nil {
			lines = withOnce(lines, p.translator.Say(message.New("page.api.unknown")))
			p.addUnknown(o.name, outcome.Unknown)
		}
	}
	if o.node == nil {
		if _, path, _ := strings.Cut(o.name, " "); lines != nil {
			p.elsewhere = withOnce(p.elsewhere, path)
		}
		return
	}
	if outcomes != nil {
		p.Operations++
	}
	var stated, refusals []field
	if lines != nil {
		stated = []field{{limitsField, nodeOf(lines)}}
	}
	own := slices.DeleteFunc(fieldsOf(get(o.node, "responses")), func(f field) bool { return p.isOurs(f) || strings.HasPrefix(f.name, "x-") })
	for _, status := range statuses {
		if valueOf(own, status) == nil {
			refusals = append(refusals, field{status, p.reference("responses", p.refusalName(status))})
		}
	}
	if statuses != nil {
		p.Limited++
	} else if lines == nil && outcomes != nil && valueOf(own, "429") != nil {
		p.notLimited = append(p.notLimited, o.name)
	}
	p.onOperations.add(o.name, o.node, "", stated)
	p.onResponses.addField(o.name, o.node, "responses", refusals)
	isSuccess := func(f field) bool { return f.name >= "2" && f.name < "4" }
	for _, response := range own {
		var headers []string
		if slices.Contains(statuses, response.name) && !isSuccess(response) {
			headers = p.refusalHeaders(response.name)
		} else if limits != nil && (isSuccess(response) || response.name == "default" && !slices.ContainsFunc(own, isSuccess)) {
			headers = p.successHeaders(limits)
		}
		p.claimHeaders(o, response.value, headers)
	}
}

// claimHeaders wants the headers that a response does not describe by itself.
func (p *patcher) claimHeaders(o operation, response *yaml.Node, headers []string) {
	if get(response, "$ref") != nil {
		response = p.followed(response)
	}
	if response == nil && headers != nil {
		p.headersElsewhere = withOnce(p.headersElsewhere, o.name)
	}
	var wanted []field
	own := slices.DeleteFunc(fieldsOf(get(response, "headers")), p.isOurs)
	for _, name := range headers {
		if response != nil && valueOf(own, name) == nil {
			wanted = append(wanted, field{name, p.reference("headers", name)})
		}
	}
	p.onHeaders.addField(o.name, response, "headers", wanted)
}

// line says one limit of an operation.
func (p *patcher) line(met public.Met) string {
	says := p.policy.Rules[met.Limit].ScopedTerms()
	if met.Partly {
		says = message.New("page.api.partly", "terms", says)
	}
	return p.onPlans(met.Plans, says)
}

// onPlans takes no plans for all of them.
func (p *patcher) onPlans(plans []string, says message.Message) string {
	if plans != nil {
		says = message.New("page.api.on_plans", "plans", strings.Join(plans, ", "), "terms", says)
	}
	return p.translator.Say(says)
}

// isOurs tells an earlier addition to an operation or a response.
func (p *patcher) isOurs(f field) bool {
	return f.name == limitsField || strings.HasPrefix(textOf(f.value, "$ref"), "#/components/") && isMarked(p.followed(f.value))
}

// keepsTheRest reads the new text, and checks that it has all that the author wrote.
func (p *patcher) keepsTheRest() bool {
	after, err := parse(p.Text)
	return err == nil && p.survives(p.root, after.root)
}

func (p *patcher) survives(before, after *yaml.Node) bool {
	switch {
	case before.Kind == yaml.AliasNode:
		return after != nil && (after.Value == before.Value || isMapping(after))
	case before.Kind == yaml.MappingNode:
		for i := 0; i+1 < len(before.Content); i += 2 {
			f := field{before.Content[i].Value, before.Content[i+1]}
			if f.name != policyField && !p.isOurs(f) && (!isMarked(f.value) || before == p.root) && !p.survives(f.value, fieldAt(after, i, f.name)) {
				return false
			}
		}
		return after != nil || len(before.Content) > 0
	case after == nil:
		return false
	}
	return isNull(before) || before.Value == after.Value && slices.EqualFunc(before.Content, after.Content, p.survives)
}

// fieldAt finds a field, which most likely has not moved.
func fieldAt(mapping *yaml.Node, at int, name string) *yaml.Node {
	if isMapping(mapping) && at+1 < len(mapping.Content) && mapping.Content[at].Value == name {
		return mapping.Content[at+1]
	}
	return written(mapping, name)
}

func withOnce[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
