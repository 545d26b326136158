package docspage

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var reasons = map[int]string{
	200: "OK", 400: "Bad Request", 402: "Payment Required", 403: "Forbidden", 429: "Too Many Requests", 503: "Service Unavailable",
}

// Markdown is the whole page.
func (p *Page) Markdown() (Document, error) {
	live, image, err := p.figure()
	if err != nil {
		return Document{}, err
	}
	blocks := slices.Concat(p.limitsSection(), p.headersSection(), p.refusalsSection(), p.clientSection())
	blocks = append(blocks, "## "+p.say("heading.figure"), p.say("figure"), live)
	blocks = slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
	if p.voice.RightToLeft {
		// The site around the page may run the other way. Code always runs left to right.
		for i, block := range blocks {
			if strings.HasPrefix(block, "```") {
				blocks[i] = "<div dir=\"ltr\">\n\n" + block + "\n\n</div>"
			}
		}
		blocks = slices.Concat([]string{`<div dir="rtl" lang="` + p.voice.Tag + `">`}, blocks, []string{"</div>"})
	}
	return Document{Text: strings.Join(blocks, "\n\n") + "\n", Image: image, Notes: p.notes}, nil
}

func (p *Page) title() string {
	if title := p.server.Title(); title.Code == "name" {
		return p.say("title_of", "api", title)
	}
	return p.say("title")
}

func (p *Page) limitsSection() []string {
	lead := sentences{page: p}
	if rules := p.policy.Rules; len(rules) == 1 && !hasConditions(p.server) {
		lead.add("lead.one", "allowance", marked(p.allowance(&rules[0])))
	} else if hasConditions(p.server) {
		lead.add("lead.table")
	} else {
		lead.add("lead.many")
	}
	var statuses []string
	for _, status := range p.statuses() {
		statuses = append(statuses, p.code(strconv.Itoa(status)).Text)
	}
	lead.add("lead.status", "status", marked(strings.Join(statuses, " / ")))
	blocks := []string{"# " + unmarked(p.title()), lead.paragraph(), markdownTable(p.limitTable()), "## " + p.say("heading.counting")}
	return slices.Concat(blocks, p.workings(), []string{bullets(p.generalRules())})
}

func (p *Page) headersSection() []string {
	blocks := []string{"## " + p.say("heading.headers"), p.headerScope()}
	if len(p.headers) == 0 {
		return blocks
	}
	rows := [][]string{{p.say("column.header"), p.say("column.meaning")}}
	for _, h := range p.headers {
		rows = append(rows, []string{p.code(h.name).Text, p.explainHeader(h)})
	}
	return append(blocks, markdownTable(rows))
}

func (p *Page) refusalsSection() (blocks []string) {
	for i := range p.refusals {
		r := &p.refusals[i]
		if i == 0 {
			blocks = append(blocks, "## "+p.say("heading.refusals"))
		}
		if len(p.refusals) > 1 {
			blocks = append(blocks, "### "+unmarked(p.causeTitle(r)))
		}
		blocks = append(blocks, p.remedy(r), fenced("http", r.wire()))
	}
	return blocks
}

func (p *Page) clientSection() []string {
	advice := sentences{page: p}
	paces := p.paces(&advice)
	blocks := []string{"## " + p.say("heading.client"), bullets(append(advice.said, p.advice()...)), markdownTable(paces)}
	// Code that cannot tell a refusal from a success would repeat requests that were carried out.
	if status := slices.Min(p.statuses()); status < 400 && p.habits.refusalMark == "" {
		p.note("docs.no_code", "status", status)
		return blocks
	}
	code, longestWait := p.client()
	return append(blocks, p.say("code", "wait", longestWait), fenced("js", code))
}

// longBody is where a JSON body is indented to be read.
const longBody = 60

func (r *refusal) wire() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP/1.1 %d %s", r.Status, reasons[r.Status])) + "\n"
	for _, header := range r.Headers {
		text += header[0] + ": " + header[1] + "\n"
	}
	var indented bytes.Buffer
	if len(r.Body) > longBody && json.Indent(&indented, []byte(r.Body), "", "  ") == nil {
		return text + "\n" + indented.String()
	}
	return text + "\n" + r.Body
}
