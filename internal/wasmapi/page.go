package wasmapi

import (
	"strconv"
	"strings"
	"time"

	"ratescope/internal/gateway"
	"ratescope/internal/message"
	"ratescope/internal/mock"
	"ratescope/internal/model/scenario"
	"ratescope/internal/open"
	"ratescope/internal/presets"
	"ratescope/internal/wasmapi/call"
)

// limitedPage is the one page that this core's DevTools inspects.
var limitedPage *mock.Page

// pageLimit has a rate, a preset or a file's text. With none of them, everything is admitted.
type pageLimit struct {
	// Rate may be several, joined by "and", a semicolon, or a comma and a space.
	Rate   *string `json:"rate,omitempty"`
	Preset string  `json:"preset,omitempty"`
	Text   *string `json:"text,omitempty"`
	// Server counts from 0.
	Server int `json:"server,omitempty"`
}

type pageLimitSummary struct {
	Limits   []message.Message `json:"limits"`
	Servers  []string          `json:"servers"`
	Warnings []message.Message `json:"warnings,omitempty"`
}

type pageRequest struct {
	Request mock.Request `json:"request"`
	Now     int64        `json:"now_ms"`
	Refuse  mock.Refusal `json:"refuse,omitempty"`
}

type pageFlight struct {
	Flight  int64 `json:"flight"`
	Aborted bool  `json:"aborted"`
}

func init() {
	call.Register("page.presets", func(call.None) ([]string, error) { return presets.Names, nil })
	call.Register("page.check", func(in pageLimit) (pageLimitSummary, error) {
		_, summary, err := in.open()
		return summary, err
	})
	call.Register("page.limit", limitPage)
	call.Register("page.decide", decideForPage)
	call.Register("page.finish", func(in pageFlight) (call.None, error) {
		if limitedPage != nil {
			limitedPage.Finish(in.Flight, in.Aborted)
		}
		return call.None{}, nil
	})
}

// limitPage starts with full budgets. If it fails, the earlier limit stays.
func limitPage(in pageLimit) (pageLimitSummary, error) {
	page, summary, err := in.open()
	if err == nil {
		limitedPage = page
	}
	return summary, err
}

func decideForPage(in pageRequest) (mock.Reply, error) {
	switch {
	case limitedPage == nil:
		return mock.Reply{}, message.New("limit_page.no_limit")
	case in.Refuse != "":
		return limitedPage.Refuse(in.Request, in.Refuse, in.Now*millisecond)
	}
	return limitedPage.Handle(in.Request, in.Now*millisecond), nil
}

func (in pageLimit) open() (page *mock.Page, summary pageLimitSummary, err error) {
	opened, err := in.read()
	if err != nil {
		return nil, summary, err
	}
	if page, err = mock.NewPage(opened.Scenario, strconv.Itoa(in.Server+1)); err != nil {
		return nil, summary, err
	}
	summary = pageLimitSummary{Limits: page.Describe(), Warnings: opened.Warnings}
	for _, server := range opened.Scenario.Resolved().Servers {
		summary.Servers = append(summary.Servers, server.Name)
	}
	return page, summary, nil
}

func (in pageLimit) read() (opened open.Opened, err error) {
	if in.Text != nil {
		return open.Text([]byte(*in.Text), gateway.ImportOptions{})
	}
	if in.Preset != "" {
		text, err := presets.Text(in.Preset)
		if err != nil {
			return opened, err
		}
		return open.Text(text, gateway.ImportOptions{})
	}
	var rates []string
	if in.Rate != nil {
		rates = strings.Split(strings.NewReplacer(" and ", ";", ", ", ";").Replace(strings.ToLower(*in.Rate)), ";")
	}
	blank := scenario.Scenario{Version: scenario.Version, Duration: scenario.Duration(time.Minute), Servers: make([]scenario.Server, 1)}
	opened.Scenario, err = mock.WithRates(blank, rates)
	return opened, err
}
