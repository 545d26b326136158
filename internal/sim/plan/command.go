package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/pacer"
	"ratescope/internal/sorting"
)

// Command runs a batch through `ratescope pace`.
type Command struct {
	// Intro says what the Line does, and what to fill in.
	Intro message.Message `json:"intro"`
	Line  string          `json:"line"`
	// Limits are the line's, for pacedFetch.
	Limits []string `json:"limits"`
}

// command states the limits that the pacer can count. Its Intro names any other, since the line alone would not keep to it.
func (p *Planner) command() Command {
	c, longestGap := Command{Limits: []string{}, Line: "ratescope pace"}, 0.0
	needs := sorting.Sorted(slices.Values(p.demand.needs), func(a, b need) int { return a.place - b.place })
	var unstated []string
	for _, n := range needs {
		period := n.Period.Length()
		word := cmp.Or(map[time.Duration]string{time.Second: "s", time.Minute: "min", time.Hour: "h", day: "day"}[period], period.String())
		text := strconv.FormatInt(n.Limit.Limit, 10) + n.Unit + "/" + word
		if _, err := pacer.ParseLimits([]string{text}); err != nil || n.Period == 0 {
			unstated = append(unstated, n.Terms().Text)
			continue
		}
		if c.Limits, c.Line = append(c.Limits, text), c.Line+" --limit "+text; n.IsRate() {
			longestGap = max(longestGap, period.Seconds()*min(2*float64(n.most)/float64(n.Limit.Limit), 1.1))
		}
	}
	if longestGap > pacer.DefaultMaxWait.Seconds() {
		c.Line += " --max-wait " + strconv.Itoa(int(longestGap/60)+1) + "m"
	}
	c.Line += " --upstream " + cmp.Or(p.batch.upstream, "API_URL") + " -- YOUR_COMMAND"
	c.Intro = message.New("plan.command")
	switch spendsQuota := slices.ContainsFunc(needs, func(n need) bool { return isQuota(n.Limit) && n.slows() }); {
	case spendsQuota && unstated != nil:
		c.Intro = message.New("plan.command_partly_until_quota", "limits", strings.Join(unstated, "; "))
	case spendsQuota:
		c.Intro = message.New("plan.command_until_quota")
	case unstated != nil:
		c.Intro = message.New("plan.command_partly", "limits", strings.Join(unstated, "; "))
	}
	return c
}
