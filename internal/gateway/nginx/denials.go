package nginx

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/scenario"
)

// deny is for a request that the access rules turn away.
func (s state) deny(b *block) outcomes {
	s.denying = true
	return s.fail(b, 403)
}

func isDenial(d *directive) bool {
	written := map[string]string{"deny": "403", "return": d.arg(0), "try_files": strings.TrimPrefix(d.arg(max(len(d.args)-1, 0)), "=")}[d.keyword()]
	status, _ := parseNumber(written, 0)
	return draft.IsDenial(status) || slices.ContainsFunc(d.block, isDenial)
}

// denials keeps each only as far as it is certain and brings no possible credential into the policy.
func (b *builder) denials(all outcomes, countings []*counting) (denied []scenario.Denial) {
	limitsRead := map[identity]bool{}
	for _, c := range countings {
		c.when.walk(limitsRead, func(*value) {})
		c.key.walk(limitsRead, func(*value) {})
	}
	mayKeep := func(test *cond) bool {
		keeps, asksIfEmpty := true, test.subject.kind == isSource && test.against.size() == 1 && slices.Contains(test.against.is, "")
		test.walk(map[identity]bool{}, func(v *value) {
			_, name := logic.PartOf(v.text)
			isSecret := v.kind == isSource && draft.MayBeSecret(name) && !limitsRead[v.id] && !asksIfEmpty
			keeps = keeps && !isSecret && v.kind != isUnknown && (v.choice == nil || !slices.ContainsFunc(v.choice.conds, (*cond).hasUntold))
		})
		return keeps
	}
	for status := int64(400); status < 600; status++ {
		whole := all[outcome{denied: status}]
		if whole == nil {
			continue
		}
		when := whole.surely(true, mayKeep)
		if when != whole {
			b.explanation.AddOnce(config.Place{}, "gateway.denials_left_out")
		}
		if when != never {
			denied = append(denied, scenario.Denial{When: b.condition(when), Status: status})
		}
	}
	return denied
}

func (c *cond) hasUntold() bool {
	return c.kind == isUntold || slices.ContainsFunc(c.parts, (*cond).hasUntold)
}

// surely holds only where c does, whatever comes of the tests that may not be kept. Under a negation, wanted is false.
func (c *cond) surely(wanted bool, mayKeep func(test *cond) bool) *cond {
	if c.kind == isUntold || c.kind == isTest && !mayKeep(c) {
		return holds(!wanted)
	}
	parts := make([]*cond, len(c.parts))
	for i, part := range c.parts {
		parts[i] = part.surely(wanted != (c.kind == isNot), mayKeep)
	}
	if slices.Equal(parts, c.parts) {
		return c
	} else if c.kind == isNot {
		return not(parts[0])
	}
	return combine(c.kind, parts)
}
