package gateway

import (
	"fmt"
	"slices"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/scenario"
)

// serverOf answers every refusal as the site's first limit does, since a scenario's server has one way.
func serverOf(site *config.Site) scenario.Server {
	server := scenario.Server{Dialect: "custom", Limits: []scenario.Limit{}}
	if site.Uses == nil {
		return server
	}
	answer := site.Uses[0].Answer
	server.Custom.RefusalStatus = answer.Status
	server.Custom.RetryAfter = answer.RetryAfter && answer.Fixed == 0
	for _, use := range site.Uses {
		if use.Answer.Status != answer.Status || use.Answer.RetryAfter != answer.RetryAfter {
			site.Unmodelled.Add(use.Place, "gateway.other_answer", "own", answerPhrase(use.Answer), "first", answerPhrase(answer))
		} else if use.Answer.Fixed != answer.Fixed {
			site.Unmodelled.AddOnce(use.Place, "gateway.other_wait")
		}
		if answer.Fixed > 0 {
			server.Custom.RetryAfterFixed = max(server.Custom.RetryAfterFixed, scenario.Duration(min(use.Answer.Fixed, config.MaxRetryAfter)))
		}
		server.Limits = append(server.Limits, use.Limit)
	}
	nameBudgets(server.Limits, site)
	return server
}

// nameBudgets keeps a budget only where limits share it, and under the limit's name: a reader's name for it may quote the file.
func nameBudgets(limits []scenario.Limit, site *config.Site) {
	var names []string
	for i, use := range site.Uses {
		shares := func(other config.Use) bool { return canShare(&use.Limit, &other.Limit) }
		first := slices.IndexFunc(site.Uses, shares)
		switch {
		case first < i:
			limits[i].Budget = limits[first].Budget
		case slices.ContainsFunc(site.Uses[i+1:], shares):
			limits[i].Budget = use.Limit.Name
			if slices.Contains(names, use.Limit.Name) {
				limits[i].Budget = fmt.Sprint(use.Limit.Name, " ", i+1)
			}
			names = append(names, use.Limit.Name)
		default:
			limits[i].Budget = ""
		}
		if slices.IndexFunc(site.Uses, func(other config.Use) bool { return other.Limit.Budget == use.Limit.Budget }) < first {
			site.Unmodelled.Add(use.Place, "gateway.counted_apart", "name", use.Limit.Name)
		}
	}
}

func canShare(a, b *scenario.Limit) bool {
	return a.Budget == b.Budget && a.Scope == b.Scope && (a.Algorithm != scenario.Concurrency || a.Limit == b.Limit)
}

// probed serves a gateway whose reader gives sites, and takes the first that has a limit.
func probed(read func(string, config.Open) (*config.Reading, error)) func(config.Input) (*config.Deployment, error) {
	return func(input config.Input) (*config.Deployment, error) {
		text := input.Files[0].Text
		for _, file := range input.Files[1:] {
			text += "\n" + file.Text
		}
		reading, err := read(text, input.Open)
		if err != nil {
			return nil, err
		}
		site := &config.Site{}
		if at := slices.IndexFunc(reading.Sites, func(s *config.Site) bool { return s.Uses != nil }); at >= 0 {
			site = reading.Sites[at]
		}
		d := &config.Deployment{Server: serverOf(site), Explanation: site.Explanation, Unknown: site.Unmodelled}
		d.Unknown.Merge(&reading.Unmodelled)
		for _, use := range site.Uses {
			d.Places = append(d.Places, use.Place)
		}
		for _, note := range slices.Concat(reading.Traps.List, site.Traps.List) {
			d.Traps = append(d.Traps, config.Trap{Note: note, Severity: config.Warning})
		}
		return d, nil
	}
}

func answerPhrase(answer config.Answer) int64 { return answer.Status }
