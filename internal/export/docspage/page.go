// Package docspage describes one server's limits to the API's own users, as a Markdown page or as OpenAPI components.
// What it says of responses comes from the mock's answers, so a page and its mock cannot disagree.
package docspage

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"ratescope/internal/change/public"
	"ratescope/internal/change/table"
	"ratescope/internal/message"
	"ratescope/internal/message/locale"
	"ratescope/internal/model/dialect"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// Options may be left empty.
type Options struct {
	Lang string
	// Image is the address that the page links to for its image. Without one, the page holds the image.
	Image string
	// Generator names the program that builds the page's site.
	Generator string
	// FromGateway says that the limits' names are those of a gateway's zones and tables.
	FromGateway bool
	// IsPublic says that the server has nothing to withhold.
	IsPublic bool
}

// Document is a file, with what its writer should know before publishing it.
type Document struct {
	Text string
	// Image is the file for Options.Image.
	Image string
	// Files are others that the site needs.
	Files []File
	Notes []message.Message
}

// Page is what there is to say about a server.
type Page struct {
	options   Options
	scenario  scenario.Scenario
	server    *scenario.Server
	policy    *policy.Policy
	generator *Generator
	docs      scenario.Docs
	// words are the writer's own, in the page's language.
	words    scenario.DocsText
	isPreset bool
	// table and rules are those that are published.
	table    *table.Table
	rules    []*policy.Rule
	withheld table.Withheld
	gaps     []Gap
	// masked counts the credentials that stood in routes.
	masked int
	// hasGrid lays the limits out by plan and route, and hasGeneralRow puts all other paths first.
	hasGrid, hasGeneralRow bool
	usual                  usual
	dialect                *dialect.Dialect
	habits                 habits
	// translator writes Markdown, and figureTranslator plain text.
	translator, figureTranslator message.Translator
	refusals                     []refusal
	headers                      []header
	notes                        []message.Message
}

// New takes a resolved scenario with one server.
func New(s scenario.Scenario, options Options) (*Page, error) {
	translator, err := locale.Load(options.Lang)
	if err != nil {
		return nil, err
	}
	generator, err := generatorNamed(options.Generator)
	if err != nil {
		return nil, err
	}
	// The writer's own links and words are meant to be published.
	docs := *cmp.Or(s.Servers[0].Docs, new(scenario.Docs))
	s.Clients, s.Servers = nil, slices.Clone(s.Servers)
	s.Servers[0].Docs = &scenario.Docs{Private: docs.Private, Public: docs.Public}
	s, masked, err := public.WithoutSecrets(s)
	if err != nil {
		return nil, err
	}
	server := &s.Servers[0]
	// A dry run refuses nothing, so it is no limit to the API's users.
	server.Limits = slices.DeleteFunc(slices.Clone(server.Limits), func(limit scenario.Limit) bool { return limit.DryRun })
	p := &Page{
		options: options, scenario: s, server: server, policy: policy.New(server), generator: generator, docs: docs, masked: masked,
		dialect: dialect.New(server), habits: habitsOf(server), translator: forProse(translator, generator), figureTranslator: translator,
	}
	if p.publish(); p.rules == nil && p.gaps == nil {
		return nil, p.whyEmpty()
	}
	p.notes = append(p.notes, p.toCheck()...)
	p.readWords()
	p.leadWithGeneralRow()
	p.hasGrid = p.needsGrid()
	p.findUsual()
	if translator.Tag != message.English.Tag {
		p.note("docs.machine_made")
	}
	if slices.ContainsFunc(p.rules, func(rule *policy.Rule) bool { return p.policy.Copies(rule) > 1 }) {
		p.note("docs.replicas", "replicas", server.Replicas)
	}
	return p, p.sample()
}

// forProse writes Markdown, and spells out the units of time.
func forProse(translator message.Translator, generator *Generator) message.Translator {
	sentences := map[string]string{}
	maps.Copy(sentences, translator.Sentences)
	for _, unit := range [...]string{"s", "min", "h", "d"} {
		sentences["unit."+unit] = translator.Say(message.New("page.unit." + unit))
	}
	translator.Sentences, translator.Escape = sentences, escape
	if generator.escape != nil {
		translator.Escape = generator.escape
	}
	return translator
}

func (p *Page) note(code string, pairs ...any) {
	p.notes = append(p.notes, message.New(code, pairs...))
}

// say gives one of the page's own sentences, as Markdown.
func (p *Page) say(code string, pairs ...any) string {
	return p.tell(message.New("page."+code, pairs...))
}

func (p *Page) tell(m message.Message) string { return p.marks(p.translator.Say(m)) }

// plain is the page with a translator that writes no Markdown.
func (p *Page) plain() *Page {
	plain := *p
	plain.translator.Escape = nil
	return &plain
}

// marks makes the marks of direction in Markdown visible.
func (p *Page) marks(text string) string {
	if p.translator.Escape == nil {
		return text
	}
	return visibleMarks.Replace(text)
}

// marked passes Markdown into a sentence as it is.
func marked(markdown string) message.Message { return message.Message{Text: markdown} }

// code keeps a path's slashes on their own side in a right-to-left sentence.
func (p *Page) code(text string) message.Message {
	if strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) == text {
		return marked(p.codeSpan(text))
	}
	return marked(p.marks(p.translator.Isolated(p.codeSpan(text))))
}

func (p *Page) list(items []string) message.Message {
	return marked(strings.Join(items, p.say("comma")))
}

// rulesWhere keeps the server's order.
func (p *Page) rulesWhere(wanted func(*policy.Rule) bool) (rules []*policy.Rule) {
	for _, rule := range p.rules {
		if wanted(rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// statuses are those with which the limits refuse, in their order.
func (p *Page) statuses() (statuses []int) {
	for _, rule := range p.rules {
		if status := p.dialect.RefusalStatusOf(rule); !slices.Contains(statuses, status) {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// fixedWait is the longest Retry-After that some of the rules send whatever the true wait is, or 0.
func (p *Page) fixedWait(rules []*policy.Rule) (wait time.Duration) {
	for _, rule := range rules {
		if own := rule.Answer; own.RetryAfterFixed > 0 || own.RetryAfter == "" {
			wait = max(wait, time.Duration(cmp.Or(own.RetryAfterFixed, p.dialect.RetryAfterFixed)))
		}
	}
	return wait
}

func (p *Page) has(cause policy.Cause) bool {
	return slices.ContainsFunc(p.rules, func(rule *policy.Rule) bool { return rule.Cause == cause })
}

// sentences collects the parts of a paragraph or a list.
type sentences struct {
	page *Page
	said []string
}

func (s *sentences) addIf(holds bool, code string, pairs ...any) {
	if holds {
		s.add(code, pairs...)
	}
}

func (s *sentences) add(code string, pairs ...any) {
	s.said = append(s.said, s.page.say(code, pairs...))
}

func (s *sentences) paragraph() string { return strings.Join(s.said, " ") }
