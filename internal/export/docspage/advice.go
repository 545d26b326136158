package docspage

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"ratescope/internal/model/policy"
)

func (p *Page) advice() []string {
	s := sentences{page: p}
	if at := slices.IndexFunc(p.headers, func(h header) bool { return h.meaning == "remaining" }); at >= 0 {
		s.add("advice.watch", "header", p.code(p.headers[at].name))
	}
	statesWait := slices.ContainsFunc(p.refusals, func(r refusal) bool { return r.statesWait() })
	s.addIf(statesWait, "advice.retry_after")
	s.addIf(len(p.unstated()) > 0, "advice.backoff")
	s.add("advice.stop", "tries", p.tries())
	s.addIf(p.has(policy.Quota) || p.has(policy.Network), "advice.queue")
	s.addIf(p.server.RequireKey && !slices.Contains(p.statuses(), 403), "advice.auth")
	s.addIf(p.server.ErrorShare > 0, "advice.server_errors")
	s.addIf(p.server.Idempotency, "advice.idempotency")
	s.add("advice.cache")
	s.addIf(p.dialect.ReviewsQuota, "advice.increase")
	return s.said
}

// unstated are the limits whose refusals soon pass, but do not say when.
func (p *Page) unstated() (rules []*policy.Rule) {
	for i := range p.refusals {
		r := &p.refusals[i]
		isTold := p.fixedWait(r.rules) == 0 && (r.statesWait() || p.resetHeader(r) != "")
		for _, rule := range r.rules {
			if !isTold && (rule.IsRate() || rule.Facts.Leases) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// longestRefusal is how long a rate can go on refusing, in seconds.
func longestRefusal(rule *policy.Rule) float64 {
	wait := rule.Period.Length().Seconds()
	if rule.Facts.Bucket && rule.Unit == "" {
		wait = max(wait/float64(rule.Limit.Limit), time.Duration(rule.RefillStep).Seconds())
	}
	return max(wait, time.Duration(rule.Lockout).Seconds())
}

// tries is enough for waits of 1, 2, 4 s and so on to outlast any refusal that states none.
func (p *Page) tries() int {
	tries := 3
	for _, rule := range p.unstated() {
		tries = max(tries, 4, int(math.Ceil(math.Log2(longestRefusal(rule)+1)))+1)
	}
	return tries
}

// resetSeconds turns the text in reset into seconds from now.
var resetSeconds = map[string]string{
	"epoch_s":   "Number(reset) - Date.now() / 1000",
	"epoch_ms":  "(Number(reset) - Date.now()) / 1000",
	"delta_s":   "Number(reset)",
	"delta_ms":  "Number(reset) / 1000",
	"rfc3339":   "(Date.parse(reset) - Date.now()) / 1000",
	"http_date": "(Date.parse(reset) - Date.now()) / 1000",
}

const clientCode = `async function fetchWithRetry(url, options, { tries = %d, longestWaitSeconds = %d } = {}) {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(url, options);
    if (%s || attempt >= tries) return response;
    const seconds = await secondsToWait(response, 2 ** (attempt - 1));
    if (seconds > longestWaitSeconds) return response;
    await response.body?.cancel();
    await new Promise((resolve) => setTimeout(resolve, (seconds + Math.random()) * 1000));
  }
}

async function secondsToWait(response, backoff) {
  %s
}`

// client is JavaScript that follows the advice, and reads only what this API sends.
func (p *Page) client() (code string, longestWait int) {
	var steps []string
	step := func(format string, values ...any) { steps = append(steps, fmt.Sprintf(format, values...)) }
	status, quoted := p.statuses()[0], func(text string) []byte {
		literal, _ := json.Marshal(text)
		return literal
	}
	if mark := p.habits.refusalMark; mark != "" && status != 429 && status != 503 {
		step("if (!(await response.clone().text()).includes(%s)) return Infinity;", quoted(mark))
	}
	if mark := p.habits.quotaMark; mark != "" && p.has(policy.Quota) {
		step("if ((await response.clone().text()).includes(%s)) return Infinity;", quoted(mark))
	}
	if slices.ContainsFunc(p.refusals, func(r refusal) bool { return r.statesWait() }) {
		step(`const retryAfter = Number(response.headers.get("Retry-After"));`)
		if p.fixedWait(p.allRules()) > 0 {
			step("backoff = Math.max(retryAfter, backoff);")
		} else {
			step("if (retryAfter > 0) return retryAfter;")
		}
	}
	if at := slices.IndexFunc(p.refusals, func(r refusal) bool { return !r.statesWait() && p.resetHeader(&r) != "" }); at >= 0 {
		step("const reset = response.headers.get(%s);", quoted(p.resetHeader(&p.refusals[at])))
		step("if (reset) return Math.max(%s, backoff);", resetSeconds[p.dialect.ResetUnit])
	}
	step("return backoff;")
	longestWait = max(60, 1<<(p.tries()-2), int(p.fixedWait(p.allRules()).Seconds()))
	for _, rule := range p.rulesWhere(func(rule *policy.Rule) bool { return rule.IsRate() && longestRefusal(rule) <= 60 }) {
		// A stated wait is rounded up, and a sliding window's reset lies up to two periods ahead.
		longestWait = max(longestWait, int(2*longestRefusal(rule)))
	}
	var isOther []string
	for _, status := range p.statuses() {
		isOther = append(isOther, fmt.Sprint("response.status !== ", status))
	}
	return fmt.Sprintf(clientCode, p.tries(), longestWait, strings.Join(isOther, " && "), strings.Join(steps, "\n  ")), longestWait
}
