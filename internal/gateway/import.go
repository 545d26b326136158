package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim/showcase"
	"ratescope/internal/sorting"
)

// ImportOptions may be left empty.
type ImportOptions struct {
	// Site picks one of Imported.Sites, by its name or its number from 1, instead of the first.
	Site string
	// Include finds the files that nginx's include names.
	Include config.Open
}

// Imported is a configuration as a scenario, with what there is to say about it.
type Imported struct {
	// Gateway is nginx, haproxy or traefik, and Title its name in sentences.
	Gateway string `json:"gateway"`
	Title   string `json:"title"`
	// Sites are the server blocks, frontends or hosts that have limits. The scenario is that of Site.
	Sites    []string          `json:"sites"`
	Site     string            `json:"site"`
	Scenario scenario.Scenario `json:"scenario"`
	// Explanation says what the limits do, Traps what their author may not expect, and Unmodelled what the scenario lacks.
	Explanation []config.Note `json:"explanation"`
	Traps       []config.Note `json:"traps"`
	Unmodelled  []config.Note `json:"unmodelled"`
}

// Import reads a gateway's configuration as a scenario with one server, and traffic that shows what its limits do.
func Import(text string, options ImportOptions) (*Imported, error) {
	return withTraffic(read(text, options))
}

func withTraffic(imported *Imported, err error) (*Imported, error) {
	if err != nil {
		return nil, err
	}
	showcase.Fill(&imported.Scenario)
	if len(imported.Scenario.Clients) == 0 {
		imported.Scenario.Clients, imported.Scenario.Duration = unlimitedTraffic(), scenario.Duration(5*time.Second)
	}
	imported.Scenario.Notes = imported.notes()
	return imported, nil
}

// unlimitedTraffic shows that nothing is refused, where no limit can be reached.
func unlimitedTraffic() []scenario.Client {
	return []scenario.Client{{Name: "steady", Traffic: scenario.Traffic{Pattern: "steady", RatePerS: new(20.0)}}}
}

// read gives a scenario without traffic.
func read(text string, options ImportOptions) (*Imported, error) {
	if len(text) > config.MaxBytes {
		return nil, message.New("gateway.too_large", "megabytes", config.MaxBytes/1_000_000)
	}
	text = config.Tidy(text)
	if strings.TrimSpace(text) == "" {
		return nil, message.New("gateway.empty")
	}
	if inner := config.InConfigMap(text); formatOf(inner) != nil {
		text = inner
	}
	f := formatOf(text)
	if f == nil {
		return nil, message.New("gateway.unrecognised")
	}
	return f.open(text, options)
}

func (f *format) open(text string, options ImportOptions) (*Imported, error) {
	if options.Include == nil {
		options.Include = config.Among(nil)
	}
	reading, err := f.read(text, options.Include)
	if err != nil {
		return nil, blameTemplate(err, text)
	}
	sites := limitedSites(reading)
	if len(sites) == 0 {
		return nil, noLimit(f, reading)
	}
	imported := &Imported{Gateway: f.name, Title: f.title, Sites: siteNames(sites)}
	chosen, found := config.Pick(imported.Sites, options.Site)
	if !found {
		return nil, message.New("gateway.no_such_site", "site", options.Site, "sites", config.Listed(imported.Sites))
	}
	imported.Site = imported.Sites[chosen]
	if len(sites) > 1 {
		others := slices.Delete(slices.Clone(imported.Sites), chosen, chosen+1)
		reading.Unmodelled.Add(config.Place{}, "gateway.other_sites", "site", imported.Site, "others", config.Listed(others))
	}
	return imported, imported.describe(sites[chosen], &reading.Remarks)
}

// blameTemplate adds to a fault on a line that still has a placeholder.
func blameTemplate(err error, text string) error {
	fault, _ := errors.AsType[message.Message](err)
	number, _ := strconv.Atoi(fmt.Sprint(fault.Params["line"]))
	lines := strings.Split(text, "\n")
	if fault.Code != "gateway.at_line" || number > len(lines) || !placeholder.MatchString(lines[number-1]) {
		return err
	}
	return config.Then(fault, "gateway.placeholder")
}

var placeholder = regexp.MustCompile(`\$\{[A-Z_]|\{\{|\{%|<%`)

// limitedSites puts first those where a limit is sure to work.
func limitedSites(reading *config.Reading) []*config.Site {
	rank := func(s *config.Site) int {
		return slices.Index([]bool{s.Uses != nil && !s.Spare, s.Uses != nil, true}, true)
	}
	sites := slices.DeleteFunc(slices.Clone(reading.Sites), func(s *config.Site) bool { return s.Uses == nil && !s.Idle })
	sorting.Stable(sites, func(a, b *config.Site) int { return rank(a) - rank(b) })
	if len(sites) > 0 && rank(sites[0]) == 0 {
		// Such as the server block that only redirects to HTTPS.
		return slices.DeleteFunc(sites, func(s *config.Site) bool { return s.Spare && s.Uses == nil })
	}
	return sites
}

// noLimit names the lines that may be why none was found.
func noLimit(f *format, reading *config.Reading) error {
	reasons := slices.Concat(reading.Unmodelled.List, reading.Traps.List)
	for _, site := range reading.Sites {
		reasons = append(reasons, site.Unmodelled.List...)
	}
	fault := message.New(f.name + ".no_limit")
	for _, reason := range reasons[:min(len(reasons), config.MaxListed)] {
		fault = message.New("gateway.fault_and_reason", "fault", fault, "reason", reason.Sentence())
	}
	return fault
}

func siteNames(sites []*config.Site) (names []string) {
	taken := map[string]int{}
	for _, site := range sites {
		name := cmp.Or(site.Name, "default")
		if taken[name]++; taken[name] > 1 {
			name += " (" + strconv.Itoa(taken[name]) + ")"
		}
		names = append(names, name)
	}
	return names
}

func (im *Imported) describe(site *config.Site, shared *config.Remarks) error {
	if len(site.Uses) > config.MaxLimits {
		return site.Fault("gateway.too_many_limits", "most", config.MaxLimits)
	}
	server := serverOf(site)
	server.Name = im.Title
	im.Scenario = scenario.Scenario{Version: scenario.Version, Duration: scenario.Duration(time.Minute), Servers: []scenario.Server{server}}
	im.Scenario.Name = strings.TrimSpace(im.Title + " " + site.Name)
	written, _ := json.Marshal(im.Scenario)
	if _, _, err := scenario.Parse(written); err != nil {
		return site.Fault("gateway.out_of_range", "detail", err.Error())
	}
	im.Explanation = config.Collate(explain(site))
	moveLast(im.Explanation, "gateway.refusals")
	im.Explanation = append(im.Explanation, config.Collate(site.Explanation.List)...)
	im.Traps = config.Collate(slices.Concat(shared.Traps.List, site.Traps.List))
	// Nearly every configuration has these, so they must not hide what is particular to this one.
	moveLast(im.Traps, im.Gateway+".no_retry_after", im.Gateway+".proxy_address")
	im.Unmodelled = config.Collate(slices.Concat(shared.Unmodelled.List, site.Unmodelled.List))
	return nil
}

func moveLast(notes []config.Note, codes ...string) {
	sorting.Stable(notes, func(a, b config.Note) int { return slices.Index(codes, a.Says.Code) - slices.Index(codes, b.Says.Code) })
}

// maxNotes is the most that a scenario holds.
const maxNotes = 100

// notes keep the sentences with the scenario, wherever it is saved or shared.
func (im *Imported) notes() (notes []string) {
	for _, note := range im.Explanation {
		notes = append(notes, note.Sentence().Text)
	}
	for _, note := range im.Traps {
		notes = append(notes, message.New("gateway.note_trap", "says", note.Sentence()).Text)
	}
	for _, note := range im.Unmodelled {
		notes = append(notes, message.New("gateway.note_unmodelled", "says", note.Sentence()).Text)
	}
	if len(notes) > maxNotes {
		notes = append(notes[:maxNotes-1], message.New("gateway.more_notes", "count", len(notes)-maxNotes+1).Text)
	}
	return notes
}
