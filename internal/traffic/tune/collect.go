package tune

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
	"ratescope/internal/traffic/source/accesslog"
)

// Collector gathers the blocks of a log's files. Its methods are for one goroutine at a time.
type Collector struct {
	selection Selection
	shards    []*Shard
	files     []File
	blocks    []placed
	requests  int
	barren    int
	// sorter classifies the requests, where there are policies. tape is nil unless they are to be played.
	sorter *sorter
	tape   *tape
	wanted []accesslog.Want
}

// File is one file of a log, and how it was read.
type File struct {
	Name string `json:"name"`
	accesslog.Description
	// Requests includes those that the selection leaves out.
	Requests int `json:"requests"`
	Skipped  int `json:"skipped"`
}

// Place is where a chunk comes in a log: its file's number, and its own among all the log's chunks.
type Place struct{ File, Chunk int }

type placed struct {
	Place
	*Block
}

// Purpose is what a log is read for. The zero Purpose is a search.
type Purpose struct {
	// Play has the policies that will be played. The log then holds no requests, and cannot be searched.
	Play []Policy
	// Plans is a policy from which a search takes each request's plan, key and address.
	Plans *scenario.Server
	// Spill, if given, makes a place outside of memory for the requests of a large log that is played.
	Spill func() (Spill, error)
}

// NewCollector checks the selection.
func NewCollector(selection Selection, purpose Purpose) (*Collector, error) {
	selection, err := selection.resolved()
	c := &Collector{selection: selection}
	if field := selection.groupField(); field != "" && (purpose.Plans == nil || selection.Group != "plan") {
		c.wanted = []accesslog.Want{{Kind: "field", Name: field}}
	}
	if purpose.Play != nil {
		c.tape, c.sorter = &tape{newSpill: purpose.Spill}, newSorter(selection, selection.serversOf(purpose.Play), &c.wanted)
	} else if purpose.Plans != nil {
		c.sorter = newSorter(selection, []scenario.Server{*purpose.Plans}, &c.wanted)
	}
	return c, err
}

// NewShard is called once for each core that reads.
func (c *Collector) NewShard() *Shard {
	shard := &Shard{number: uint32(len(c.shards)), selection: c.selection, agentTexts: []string{""}}
	shard.agents.add("")
	if shard.groupsByField = len(c.wanted) > 0 && c.wanted[0].Name == c.selection.groupField(); c.sorter != nil {
		shard.visitor, shard.records = c.sorter.newVisitor(shard), c.tape != nil
	}
	c.shards = append(c.shards, shard)
	return shard
}

// Open begins a file, or with a member's name one inside it, and gives its number and its cutter.
func (c *Collector) Open(name, member string) (int, *accesslog.Cutter) {
	if member != "" {
		name += ": " + strings.ToValidUTF8(member[:min(len(member), maxPathLength)], "")
	}
	c.files = append(c.files, File{Name: name})
	s := c.selection
	options := accesslog.Options{LogFormat: s.LogFormat, Field: s.field(), Hop: s.Hop, Year: s.Year, Wanted: c.wanted}
	return len(c.files) - 1, &accesslog.Cutter{Options: options, Member: member}
}

// Blame names the file in an error from reading it. It gives nil for an empty file, as a rotation often leaves one.
func (c *Collector) Blame(file int, err error) error {
	var cause message.Message
	if err == nil || errors.As(err, &cause) && cause.Code == "log.empty" {
		return nil
	}
	if cause.Code == "" {
		cause = message.New("tune.unreadable", "detail", err.Error())
	}
	return message.New("tune.in_file", "file", c.files[file].Name, "cause", cause)
}

// Add takes blocks in any order, and refuses the one that goes past a limit.
func (c *Collector) Add(place Place, block *Block) error {
	c.blocks = append(c.blocks, placed{place, block})
	c.requests += block.count
	c.barren += block.size
	if block.tally.Requests > 0 {
		c.barren = 0
	}
	switch {
	case c.requests > MaxRequests && c.tape == nil:
		return message.New("tune.many_requests", "limit", MaxRequests)
	case block.sources > MaxCallers:
		return errManyCallers()
	case c.barren > maxBarren:
		return message.New("tune.barren", "megabytes", maxBarren>>20)
	case c.tape != nil:
		return c.tape.add(place, block)
	}
	return nil
}

func errManyCallers() error { return message.New("tune.many_callers", "limit", MaxCallers) }

// Finish sorts the requests by caller and time. It uses the collector up.
func (c *Collector) Finish(parallel Parallel) (*Log, error) {
	sorting.Sort(c.blocks, func(a, b placed) int { return cmp.Compare(a.Chunk, b.Chunk) })
	l := &Log{selection: c.selection, files: c.files, parallel: parallel, total: c.requests, sorter: c.sorter, tape: c.tape}
	l.tally(c.blocks)
	if err := l.unusable(c.requests); err != nil {
		return nil, err
	}
	if err := l.unmapped(c.wanted); err != nil {
		return nil, err
	}
	renumberings := l.mergeTables(c.shards)
	if len(l.sources) > MaxCallers {
		return nil, errManyCallers()
	}
	if c.tape != nil {
		l.adoptTape(c.shards, renumberings)
	} else {
		l.groupByCaller(c.blocks, renumberings)
		l.eachCaller(len(l.callers), func(caller *caller) { sortByTime(caller.requests, func(r *request) int64 { return r.at }) })
		l.measure()
	}
	l.exceptRoutes = slices.Concat(l.selection.ExceptRoutes, l.assetRoutes())
	*c = Collector{}
	return l, nil
}

func (l *Log) tally(blocks []placed) {
	lines := make([]int, len(l.files))
	for _, block := range blocks {
		file := &l.files[block.File]
		if file.Format == "" || file.Key == "" && block.description.Key != "" {
			file.Description = block.description
		}
		if block.tally.FirstSkippedLine > 0 && l.firstSkipped == nil {
			line := lines[block.File] + block.tally.FirstSkippedLine
			l.firstSkipped = &SkippedLine{File: file.Name, Line: line, Text: block.tally.FirstSkipped}
		}
		lines[block.File] += block.tally.Lines
		file.Requests += block.tally.Requests
		file.Skipped += block.tally.Skipped
		l.leftOut += block.tally.Requests - block.count
		l.counts.add(block.counts)
	}
}

func (l *Log) unusable(requests int) error {
	switch field := l.selection.field(); {
	case requests == 0 && l.leftOut > 0:
		return message.New("tune.none_selected", "requests", l.leftOut)
	case requests == 0 && len(l.unreadFiles()) > 0:
		return l.noneInArchive()
	case requests == 0 && l.firstSkipped != nil:
		return message.New("log.unknown", "line", l.firstSkipped.Text)
	case requests == 0:
		return message.New("log.empty")
	case field != "" && l.keys == 0:
		return message.New("tune.no_field", "field", field, "fields", strings.Join(l.fields(), ", "))
	case l.selection.Hop > 0 && !slices.ContainsFunc(l.files, func(f File) bool { return f.Forwarded != "" }):
		return message.New("tune.no_forwarded", "fields", strings.Join(l.fields(), ", "))
	}
	return nil
}

// unmapped refuses a field that the user has named, and that no file has.
func (l *Log) unmapped(wanted []accesslog.Want) error {
	for i, want := range wanted {
		name := want.Column
		if i == 0 && want.Name == l.selection.groupField() {
			name = want.Name
		}
		if name != "" && !slices.ContainsFunc(l.files, func(f File) bool { return i < len(f.Wanted) && f.Wanted[i] != "" }) {
			code := map[bool]string{true: "tune.no_plan_field", false: "tune.no_column"}[name == "plan"]
			return message.New(code, "field", name, "fields", strings.Join(l.fields(), ", "))
		}
	}
	return nil
}

func (l *Log) fields() []string {
	var names numbering
	for _, file := range l.files {
		for _, name := range file.Fields {
			names.add(name)
		}
	}
	return names.texts()
}
