package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/template"
	"ratescope/internal/message"
	"ratescope/internal/model/match"
)

// NeedsValues is the code of the error for placeholders that can change a limit. Its "names" are separated by ", ".
const NeedsValues = "gateway.needs_values"

// Placeholder is one that can change a limit, at the first line where it stands.
type Placeholder struct {
	config.Place
	Name string `json:"name"`
	// Source is given, default, or unset where some requests are unknown for want of it.
	Source string `json:"source"`
	// Default is left out where it may be a credential.
	Default string `json:"default,omitempty"`
}

// maxSpent bounds the bytes that are read over all attempts. A placeholder that was not tried is taken to matter.
const maxSpent = 2 * config.MaxBytes

// settled reads a template once for each guess, to find out which of them make a difference.
func (r *reading) settled() (*config.Deployment, error) {
	g := guesses{set: map[string]string{}, usually: true}
	maps.Copy(g.set, r.set)
	base := r.attempt(g)
	if base.uses == nil {
		return base.Deployment, base.err
	}
	if _, isUnset := base.lacks(); base.err != nil && !isUnset && base.used(template.Guessed) != nil {
		// Not all of its branches can be there at once.
		if other := r.attempt(guesses{set: g.set}); other.err == nil {
			base, g.usually = other, false
		}
	}
	var needed []template.Use
	for use, isUnset := base.lacks(); isUnset && !slices.Contains(needed, use); use, isUnset = base.lacks() {
		needed, base = append(needed, use), r.withTrialValue(g, use)
	}
	if base.err == nil {
		needed = append(needed, r.decisiveBranches(g, base)...)
	}
	if needed != nil {
		return nil, needsValues(needed)
	} else if base.err == nil {
		r.listPlaceholders(g, base)
	}
	return base.Deployment, base.err
}

// withTrialValue gets past one placeholder, so that all which are needed can be asked for at once.
func (r *reading) withTrialValue(g guesses, use template.Use) (a attempt) {
	for _, trial := range []string{"1", "1r/s", "1s", "192.0.2.1", ""} {
		if r.spent > maxSpent {
			return attempt{err: message.New("gateway.too_large", "megabytes", config.MaxBytes/1_000_000)}
		}
		g.set[use.Name] = trial
		a = r.attempt(g)
		if _, lacksAnother := a.lacks(); lacksAnother || a.err == nil {
			break
		}
	}
	return a
}

// decisiveBranches flips each condition, with all the others true and with all of them false.
func (r *reading) decisiveBranches(g guesses, base attempt) (decisive []template.Use) {
	if base.used(template.Guessed) == nil {
		return nil
	}
	opposite := r.attempt(guesses{set: g.set, usually: !g.usually})
	for i, from := range []attempt{base, opposite} {
		for _, use := range from.used(template.Guessed) {
			if slices.ContainsFunc(decisive, func(other template.Use) bool { return other.Name == use.Name }) {
				continue
			}
			flipped := guesses{set: g.set, usually: g.usually == (i == 0), flipped: use.Question}
			if r.spent > maxSpent || mayDiffer(from, r.attempt(flipped)) {
				decisive = append(decisive, use)
			}
		}
	}
	if decisive == nil && mayDiffer(base, opposite) {
		return base.used(template.Guessed)
	}
	return decisive
}

// mayDiffer passes over a mix of branches that the gateway would not start with.
func mayDiffer(a, b attempt) bool {
	_, aLacks := a.lacks()
	if _, bLacks := b.lacks(); aLacks || bLacks {
		return aLacks != bLacks
	}
	return a.err == nil && b.err == nil && !decideAlike(a.Server, b.Server)
}

// listPlaceholders says which values were taken for granted. It leaves out any that change no limit, which may be passwords.
func (r *reading) listPlaceholders(g guesses, base attempt) {
	list := func(use template.Use) *Placeholder {
		r.placeholders = append(r.placeholders, Placeholder{Place: use.Place, Name: use.Name, Source: string(use.Source)})
		return &r.placeholders[len(r.placeholders)-1]
	}
	for _, use := range base.used(template.Given) {
		list(use)
	}
	for _, use := range base.used(template.Default) {
		if g.doubted = use.Name; r.spent <= maxSpent && !r.dependsOnDefault(g, base) {
			continue
		}
		if listed := list(use); r.spent > maxSpent || isSecret(use) {
			r.assume(use.Place, "gateway.default_hidden", "name", use.Name)
		} else {
			listed.Default = use.Value
			r.assume(use.Place, "gateway.default_used", "name", use.Name, "value", use.Value)
		}
	}
	for _, note := range base.Unknown.List {
		here := base.unsetAt(note.Place)
		if at := slices.IndexFunc(here, func(use template.Use) bool { return note.Says.Params["name"] == template.Word(use.Name) }); at >= 0 {
			here = here[at : at+1]
		}
		for _, use := range here {
			if !slices.ContainsFunc(r.placeholders, func(other Placeholder) bool { return other.Name == use.Name }) {
				list(use)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.set)) {
		if !slices.ContainsFunc(base.uses, func(use template.Use) bool { return strings.HasSuffix(template.Word(use.Name), template.Word(name)) }) {
			r.assume(config.Place{}, "gateway.no_such_placeholder", "name", name)
		}
	}
}

func (r *reading) dependsOnDefault(g guesses, base attempt) bool {
	for _, g.usually = range []bool{true, false} {
		other := r.attempt(g)
		if other.err != nil || mayDiffer(base, other) {
			return true
		} else if other.used(template.Guessed) == nil {
			break
		}
	}
	return false
}

func isSecret(use template.Use) bool {
	_, notNumber := strconv.ParseUint(use.Value, 10, 20)
	return notNumber != nil && match.NewHider(match.Caller{}, nil, nil).IsSecret(use.Name)
}

// used has the first use of each name, or question, whose value came from a source.
func (a *attempt) used(source template.Source) (first []template.Use) {
	seen := map[string]bool{}
	for _, use := range a.uses {
		if name := cmp.Or(use.Question, use.Name); use.Source == source && !seen[name] {
			first, seen[name] = append(first, use), true
		}
	}
	return first
}

func (a *attempt) unsetAt(place config.Place) (uses []template.Use) {
	for _, use := range a.uses {
		if use.Source == template.Unset && use.Place == place {
			uses = append(uses, use)
		}
	}
	return uses
}

// lacks finds a placeholder that the reader stopped at, or that it took for text which a request could have.
func (a *attempt) lacks() (template.Use, bool) {
	unset := a.used(template.Unset)
	named := func(name string) int {
		return slices.IndexFunc(unset, func(use template.Use) bool { return strings.EqualFold(template.Word(use.Name), name) })
	}
	if a.err == nil && unset != nil {
		written, _ := json.Marshal(withoutLabels(a.Server))
		if name, found := config.Unset(string(written)); found && named(name) >= 0 {
			return unset[named(name)], true
		}
	}
	fault, _ := errors.AsType[message.Message](a.err)
	place, says := config.PlaceOf(fault)
	name, _ := says.Params["name"].(string)
	if here := a.unsetAt(place); here != nil {
		return here[max(slices.IndexFunc(here, func(use template.Use) bool { return template.Word(use.Name) == name }), 0)], true
	} else if at := named(name); at >= 0 && strings.Contains(says.Code, "unset") {
		return unset[at], true
	}
	return template.Use{}, false
}

func needsValues(needed []template.Use) error {
	var names []string
	says := message.New("gateway.is_template")
	for _, use := range needed {
		code := "gateway.needs_value"
		if use.Source == template.Guessed && use.Question == use.Name {
			code = "gateway.needs_truth"
		} else if strings.HasSuffix(use.Question, template.ListMark) {
			code = "gateway.needs_list"
		}
		if !slices.Contains(names, use.Name) {
			reason := config.Note{Place: use.Place, Says: message.New(code, "name", use.Name)}.Sentence()
			names, says = append(names, use.Name), message.New("gateway.fault_and_reason", "fault", says, "reason", reason)
		}
	}
	return message.New(NeedsValues, "says", says, "names", strings.Join(names, ", "))
}
