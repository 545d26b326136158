package gateway

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"ratescope/internal/change/table"
	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim/showcase"
)

// ImportOptions may be left empty.
type ImportOptions struct {
	// Site narrows the policy to one of Imported.Sites, by its name or its number from 1, or to a host.
	Site string
	// Gateway says whose limits to read, where the files have those of several. It is one of Names.
	Gateway string
	// Set has values for a template's placeholders.
	Set map[string]string
	// Include finds the files that a configuration names, beyond those that were given.
	Include config.Open
}

// Imported is a policy as a scenario, with what there is to say about it.
type Imported struct {
	// Gateway is a name such as haproxy, and Title is that name in sentences. Both are empty for a scenario.
	Gateway string `json:"gateway"`
	Title   string `json:"title"`
	// Sites are the server blocks, frontends or hosts that have limits. Site is empty unless the scenario is narrowed to one.
	Sites    []string          `json:"sites"`
	Site     string            `json:"site"`
	Scenario scenario.Scenario `json:"scenario"`
	// Host is that of Site, if the site goes by its name or has no other.
	Host string `json:"-"`
	// Table is that of the scenario's first server.
	Table *table.Table `json:"table"`
	// Unknown has each line that leaves the limits of some requests unknown.
	Unknown []config.Note `json:"unmodelled"`
	// Traps are mistakes, the worst first.
	Traps []config.Trap `json:"traps"`
	// Assumed says what was taken for granted to read the files. The Explanation starts with it, and says what the limits do.
	Assumed     []config.Note `json:"-"`
	Explanation []config.Note `json:"explanation"`
	// Placeholders are those of a template that can change a limit.
	Placeholders []Placeholder `json:"placeholders,omitempty"`
}

// Import reads a gateway's configuration as a scenario with one server, and traffic that shows what its limits do.
func Import(text string, options ImportOptions) (*Imported, error) {
	return ImportFiles([]config.File{{Text: text}}, options)
}

// ImportFiles is Import for the files of a folder, or those dropped on a page.
func ImportFiles(given []config.File, options ImportOptions) (*Imported, error) {
	r, d, err := choose(given, options)
	if err != nil {
		return nil, err
	}
	if len(d.Server.Limits)+len(d.Unknown.List)+len(d.Traps) == 0 {
		return nil, r.noLimit()
	}
	sites := limitedSites(d)
	im := &Imported{Gateway: r.name, Title: r.title, Sites: namesOf(sites), Assumed: r.assumed, Placeholders: r.placeholders}
	if options.Site != "" {
		site, hosts, err := findSite(d, sites, options.Site)
		if err != nil {
			return nil, err
		}
		keepOnly(d, hosts)
		if im.Site = site.Name; len(hosts) == 1 || strings.EqualFold(site.Name, hosts[0]) {
			im.Host = hosts[0]
		}
	}
	if err := im.takeScenario(d); err != nil {
		return nil, err
	}
	im.describe(d)
	im.Scenario.Notes = im.notes()
	return im, nil
}

func (im *Imported) takeScenario(d *config.Deployment) error {
	d.Server.Name = im.Title
	im.Scenario = scenario.Scenario{Version: scenario.Version, Duration: scenario.Duration(time.Minute), Servers: []scenario.Server{d.Server}}
	site := im.Site
	if site == "" && len(im.Sites) == 1 && im.Sites[0] != "default" && im.Sites[0][0] != ':' {
		site = im.Sites[0]
	}
	im.Scenario.Name = strings.TrimSpace(im.Title + " " + cmp.Or(site, d.Proxy))
	written, _ := json.Marshal(im.Scenario)
	if _, _, err := scenario.Parse(written); err != nil {
		return message.New("gateway.out_of_range", "detail", err.Error())
	}
	return nil
}

func (im *Imported) addTraffic(examples []match.Example) {
	if showcase.FillFrom(&im.Scenario, examples); len(im.Scenario.Clients) == 0 {
		// No limit can be reached, and this shows that nothing is refused.
		steady := scenario.Client{Name: "steady", Traffic: scenario.Traffic{Pattern: "steady", RatePerS: new(20.0)}}
		im.Scenario.Clients, im.Scenario.Duration = []scenario.Client{steady}, scenario.Duration(5*time.Second)
	}
}

// Warnings are what a command that only uses the scenario must still pass on.
func (im *Imported) Warnings() (warnings []message.Message) {
	for _, note := range im.Assumed {
		warnings = append(warnings, note.Sentence())
	}
	for _, note := range im.Unknown {
		warnings = append(warnings, message.New("gateway.note_unmodelled", "says", note.Sentence()))
	}
	return warnings
}

// Bounds on a scenario's notes.
const maxNotes, maxNoteBytes = 100, 2000

// notes keep the sentences with the scenario, wherever it is saved or shared.
func (im *Imported) notes() (notes []string) {
	for _, note := range im.Unknown {
		notes = append(notes, message.New("gateway.note_unmodelled", "says", note.Sentence()).Text)
	}
	for _, note := range im.Explanation {
		notes = append(notes, note.Sentence().Text)
	}
	for _, trap := range im.Traps {
		notes = append(notes, message.New("gateway.note_trap", "says", trap.Sentence(), "fix", trap.Fix).Text)
	}
	all := len(notes)
	if notes = slices.DeleteFunc(notes, func(note string) bool { return len(note) > maxNoteBytes }); all > min(len(notes), maxNotes) {
		notes = notes[:min(len(notes), maxNotes-1)]
		notes = append(notes, message.New("gateway.more_notes", "count", all-len(notes)).Text)
	}
	return notes
}
