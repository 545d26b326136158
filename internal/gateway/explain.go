package gateway

import (
	"slices"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/route"
	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// explain says in a sentence or two what each of a site's limits does.
func explain(site *config.Site) (notes []config.Note) {
	if site.Uses == nil {
		return []config.Note{{Says: message.New("gateway.no_effect")}}
	}
	first := site.Uses[0].Answer
	answersAlike := len(site.Uses) > 1 && !slices.ContainsFunc(site.Uses, func(use config.Use) bool { return use.Answer != first })
	if answersAlike {
		notes = append(notes, config.Note{Says: message.New("gateway.refusals", "answer", answerPhrase(first))})
	}
	for _, use := range site.Uses {
		says := terms(&use.Limit)
		if use.Limit.Limit != config.Uncapped && !answersAlike {
			says = config.Then(says, "gateway.refusal", "answer", answerPhrase(use.Answer))
		}
		if sharesBudget(site, &use) {
			says = config.Then(says, "gateway.shares", "name", use.Limit.Name)
		}
		if use.Limit.Exempt != nil {
			says = config.Then(says, "gateway.exempt", "callers", config.Listed(use.Limit.Exempt))
		}
		notes = append(notes, config.Note{Place: use.Place, Says: says})
	}
	return notes
}

func sharesBudget(site *config.Site, use *config.Use) bool {
	return slices.ContainsFunc(site.Uses, func(other config.Use) bool {
		return other.Place != use.Place && canShare(&use.Limit, &other.Limit)
	})
}

func terms(limit *scenario.Limit) message.Message {
	say := func(code string, pairs ...any) message.Message {
		return message.New(code, append(pairs, "who", message.New("gateway.who_"+limit.Scope), "where", where(limit))...)
	}
	period := limit.Period.Length()
	switch {
	case limit.Limit == config.Uncapped:
		return say("gateway.only_counts")
	case limit.Algorithm == scenario.Concurrency:
		return say("gateway.in_flight", "limit", limit.Limit)
	case !limit.Algorithm.Facts().Bucket:
		return say("gateway."+string(limit.Algorithm), "limit", limit.Limit, "period", period)
	}
	spacing := period.Seconds() / float64(limit.Limit)
	pace := message.New("gateway.pace_and_rate", "spacing", spacing, "limit", limit.Limit, "period", period)
	if limit.Limit == 1 {
		pace = message.New("gateway.pace", "spacing", spacing)
	}
	says := say("gateway.bucket", "burst", limit.Burst, "pace", pace)
	if limit.Burst == 1 {
		says = say("gateway.spaced", "pace", pace)
	}
	if limit.Queue > 0 {
		says = config.Then(says, "gateway.queue", "queue", limit.Queue, "longest", spacing*float64(limit.Queue))
	}
	if limit.MaxHold > 0 {
		says = config.Then(says, "gateway.hold", "longest", time.Duration(limit.MaxHold))
	}
	return says
}

func where(limit *scenario.Limit) message.Message {
	switch {
	case limit.Routes == nil && limit.ExceptRoutes == nil:
		return message.New("gateway.everywhere")
	case limit.Routes == nil:
		return message.New("gateway.everywhere_but", "except", paths(limit.ExceptRoutes))
	case limit.ExceptRoutes == nil:
		return message.New("gateway.only_on", "routes", paths(limit.Routes))
	}
	return message.New("gateway.only_on_but", "routes", paths(limit.Routes), "except", paths(limit.ExceptRoutes))
}

// paths writes routes as a shell would, which needs no legend: /a, /b/*, /c*.
func paths(routes []string) string {
	var patterns []string
	for _, text := range routes {
		if route.Parse(text).Tail == route.Below {
			text += "/*"
		}
		patterns = append(patterns, strings.TrimPrefix(text, "="))
	}
	return config.Listed(patterns)
}

func answerPhrase(answer config.Answer) message.Message {
	switch {
	case answer.Fixed > 0:
		return message.New("gateway.answer_fixed", "status", answer.Status, "wait", answer.Fixed)
	case answer.RetryAfter:
		return message.New("gateway.answer_wait", "status", answer.Status)
	}
	return message.New("gateway.answer_bare", "status", answer.Status)
}
