package gateways

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ratescope/internal/export/plain"
	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/haproxy"
	"ratescope/internal/model/scenario"
)

// HAProxy is what stick tables can do. A table must outlive two of its periods.
var HAProxy = plain.Abilities{
	Title: "HAProxy", Algorithm: scenario.SlidingWindow, MaxPeriod: 12 * 24 * time.Hour, Round: roundForHAProxy, Has: haproxyHas,
	Spending: plain.EitherWay, Concurrency: true, SharedTerms: true, CountsRefusals: true, Repeated: true, AnyItem: true,
}

func roundForHAProxy(limit *scenario.Limit) { limit.Rounding = "floor" }

// slots is how many entries HAProxy tracks for one request, as it is usually built.
const slots = 3

type haproxyWriter struct {
	*plain.Plan
	*haproxyRules
	slotOf map[string]int
	// tracked has the limits whose track-sc rule is written.
	tracked map[*plain.Limit]bool
}

// WriteHAProxy gives a whole haproxy.cfg.
func WriteHAProxy(p *plain.Plan) string {
	w := &haproxyWriter{Plan: p, haproxyRules: newHAProxyRules(p), slotOf: map[string]int{}, tracked: map[*plain.Limit]bool{}}
	w.dealSlots()
	var t plain.Text
	t.Line("defaults\n    mode http\n    timeout connect 5s\n    timeout client 30s\n    timeout server 30s\n")
	t.Copy("", "your configuration, as sections of their own.", func() {
		for _, counter := range p.Counters() {
			t.WriteString(w.table(counter))
		}
	})
	w.limits()
	t.Line("\nfrontend api\n    bind :8080")
	t.Copy("    ", "your frontend, in this order.", func() {
		for line := range strings.Lines(w.text.String()) {
			t.WriteString("    " + line)
		}
	})
	t.Line("    default_backend app\n\nbackend app\n    server one 127.0.0.1:3000")
	p.Say("export.haproxy_wait")
	return t.String()
}

// dealSlots lets counters that no request meets together share a slot, and leaves out those that find none.
func (w *haproxyWriter) dealSlots() {
	meets := map[string][]*plain.Limit{}
	for _, c := range w.Cases {
		for _, limit := range c.Limits {
			meets[limit.ID] = append(meets[limit.ID], c.Limits...)
		}
	}
	var users [slots]int
	for _, counter := range w.Counters() {
		free := []int{0, 1, 2}
		for _, other := range meets[counter.ID] {
			if slot, dealt := w.slotOf[other.ID]; dealt {
				free = slices.DeleteFunc(free, func(one int) bool { return one == slot })
			}
		}
		if len(free) > 0 {
			w.slotOf[counter.ID] = free[0]
			// While there are slots to spare, each counter has its own.
			if at := slices.IndexFunc(free, func(slot int) bool { return users[slot] == 0 }); at >= 0 && len(w.Counters()) <= slots {
				w.slotOf[counter.ID] = free[at]
			}
			users[w.slotOf[counter.ID]]++
			continue
		}
		for _, limit := range slices.Clone(w.Limits) {
			if limit.ID == counter.ID {
				w.Drop(limit)
				w.Lose(limit, "export.haproxy_slots", "slots", slots)
			}
		}
	}
}

func storedBy(limit *plain.Limit) string {
	if limit.Period == 0 {
		return "conn_cur"
	}
	return "http_req_rate"
}

// byAddress reports whether all limits on a counter count by the address that connected, or its network.
func (w *haproxyWriter) byAddress(counter *plain.Limit) bool {
	return !slices.ContainsFunc(w.Limits, func(limit *plain.Limit) bool {
		if limit.ID != counter.ID || len(limit.Counter) != 1 {
			return limit.ID == counter.ID
		}
		v := limit.Counter[0].Value
		if v.Is("network") {
			v = v.From
		}
		return !v.Is("peer")
	})
}

// table holds a fingerprint of any key that is not an address, so no table holds a credential or cuts one short.
func (w *haproxyWriter) table(counter *plain.Limit) string {
	keys, expire, store := "binary len 20", time.Minute, storedBy(counter)
	if w.byAddress(counter) {
		keys = "ipv6"
	}
	if period := counter.Period.Length(); period > 0 {
		expire, store = min(2*period, cmp.Or(time.Duration(counter.ForgetAfter), 2*period)), store+"("+haproxy.TimeText(period)+")"
	}
	return fmt.Sprintf("# Limit: %s\nbackend rate_%s\n    stick-table type %s size 1m expire %s store %s\n",
		counter.Comment, counter.ID, keys, haproxy.TimeText(expire), store)
}

func (w *haproxyWriter) key(limit *plain.Limit) string {
	if w.byAddress(limit) {
		return w.sample(limit.Counter[0].Value)
	}
	// The bar keeps the text from being empty, which HAProxy would not count.
	var parts []*plain.Value
	for _, part := range limit.Counter {
		v := part.Value
		if part.Otherwise != nil {
			v = w.If(w.Present(v), w.Join(w.Literal("k"), v), part.Otherwise)
			v.Name = "caller"
		}
		parts = append(parts, v, w.Literal("|"))
	}
	if parts == nil {
		return "str(everyone),sha1"
	}
	return w.named(w.Join(parts...), "counter") + ",sha1"
}

// limits checks before it counts, so that a refusal spends nothing, unless the policy says that it does.
func (w *haproxyWriter) limits() {
	var stages [][]*plain.Limit
	for i, limit := range w.Limits {
		// HAProxy does not let a lone request fade, so a limit of one must count a request before it checks.
		if limit.Period > 0 && limit.Limit.Limit == 1 && limit.Counts != "all" {
			limit.Counts = "all"
			w.SayOf(limit, "export.haproxy_lone")
		}
		if i == 0 || w.InOrder && (limit.Stage == 0 || limit.Stage != w.Limits[i-1].Stage) {
			stages = append(stages, nil)
		}
		stages[len(stages)-1] = append(stages[len(stages)-1], limit)
		// All variables are set first, so that the rules stand together.
		w.key(limit)
		w.condition(limit.Covers)
	}
	for _, stage := range stages {
		countsHere := func(limit *plain.Limit) bool {
			return limit.CountsAt == 0 && slices.Contains(stage, limit) || limit.CountsAt != 0 && limit.CountsAt <= stage[0].Stage
		}
		w.track(func(limit *plain.Limit) bool { return countsHere(limit) && limit.Counts == "all" })
		for _, limit := range stage {
			w.deny(limit)
		}
		w.track(countsHere)
	}
	w.track(func(*plain.Limit) bool { return true })
}

func (w *haproxyWriter) deny(limit *plain.Limit) {
	if limit.Limit.Limit == config.Uncapped {
		return
	}
	most, wait := limit.Limit.Limit-1, limit.Period.Length()
	if w.tracked[limit] {
		most, wait = most+1, 2*wait
	}
	// The wait is rounded past the window's end, where the count has only just begun to fade.
	wait = wait.Truncate(time.Second) + time.Second
	limit.Refusal.RetryAfterFixed = scenario.Duration(wait)
	over := fmt.Sprintf("{ %s gt %d }", word(fmt.Sprintf("%s,table_%s(rate_%s)", w.key(limit), storedBy(limit), limit.ID)), most)
	w.text.Line(`http-request deny status %d hdr Retry-After %d content-type application/json string '{"error":"Too Many Requests"}' if %s`,
		limit.Refusal.Status, wait/time.Second, strings.TrimSpace(w.condition(limit.Covers)+" "+over))
}

func (w *haproxyWriter) track(wanted func(*plain.Limit) bool) {
	for _, limit := range w.Limits {
		if !w.tracked[limit] && wanted(limit) {
			w.tracked[limit] = true
			w.rule(limit.Covers, "track-sc%d %s table rate_%s", w.slotOf[limit.ID], word(w.key(limit)), limit.ID)
		}
	}
}
