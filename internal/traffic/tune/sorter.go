package tune

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
	"ratescope/internal/traffic/source/accesslog"
)

// sorter has the policies with which a log is read, and what they have made of its requests so far. All shards share it.
type sorter struct {
	selection Selection
	sides     []side
	// parts are the headers, cookies and arguments that some policy reads, and units the sizes that one counts.
	parts, units []wanted
	// plan, host and upstream are places in the wanted fields, or -1.
	plan, host, upstream int
	// hostsOf has the hosts of each backend that a policy lists.
	hostsOf map[string][]string
	// readsRoute, readsTarget and readsQuery say how much of a request's target matters.
	readsRoute, readsTarget, readsQuery bool
	// keySide is the policy whose key names the callers, or -1. keyPart is that key's place, where it is not the policy's own.
	keySide int
	keyPart match.Part
	keyName string

	mutex sync.Mutex
	// visits has one entry for all the requests that come from one source and that every policy treats alike.
	visits []visit
	// views has one for each side, visit after visit.
	views        []view
	visitNumbers hashIndex
	classes      []*policy.Class
	classNumbers map[string]uint32
	// routes numbers the answers that the policies give about a method, host and path.
	routes numbering
	// samples follows routes, and has a method and path that got those answers: the first in the alphabet, whichever core read it.
	samples []string
	// hasUnknown is set once some request's limits cannot be told.
	hasUnknown bool
	// tookUpstream is set once a request's host has been told from its backend.
	tookUpstream bool
	// hasDurations is set once the log is finished, if it says how long requests took.
	hasDurations bool
}

// side is one policy.
type side struct {
	*policy.Policy
	reads *match.Reads
	// anyKey is set where the policy only counts by key, and says nothing of where one is or how it looks.
	anyKey bool
	// stoodIn and tookField say that an address, or the field that names callers, was taken for the key.
	stoodIn, tookField bool
}

// wanted is a part or a unit, and its place among the fields that are asked of the log.
type wanted struct {
	name  string
	place int
}

type visit struct {
	// caller is a source of the shard until the log is finished, and then a place in Log.callers.
	shard, caller, route uint32
}

// view is what one policy makes of a visit. Its key is a fingerprint.
type view struct {
	class   uint32
	key     int64
	address string
}

func (s *sorter) viewsOf(visit uint32) []view {
	return s.views[int(visit)*len(s.sides):][:len(s.sides)]
}

var authorization, apiKey = match.HeaderPart("Authorization"), match.HeaderPart("X-API-Key")

// newSorter adds the fields that the policies need to those that are wanted of the log.
func newSorter(selection Selection, servers []scenario.Server, wants *[]accesslog.Want) *sorter {
	s := &sorter{selection: selection, plan: -1, host: -1, upstream: -1, keySide: -1, classNumbers: map[string]uint32{}}
	want := func(kind, name, column string) int {
		*wants = append(*wants, accesslog.Want{Kind: kind, Name: name, Column: column})
		return len(*wants) - 1
	}
	add := func(list *[]wanted, whole, kind, name string) {
		if !slices.ContainsFunc(*list, func(w wanted) bool { return w.name == whole }) {
			column := cmp.Or(selection.columns[strings.ToLower(whole)], selection.columns[strings.ToLower(name)])
			*list = append(*list, wanted{whole, want(kind, name, column)})
		}
	}
	for i, server := range servers {
		own := newSide(server, selection)
		s.sides, s.readsTarget = append(s.sides, own), s.readsTarget || own.reads.UsesTarget
		for _, part := range own.reads.Parts {
			kind, name := part.Split()
			s.readsRoute, s.readsQuery = s.readsRoute || part.IsOfRoute(), s.readsQuery || kind == "query"
			if name != "" {
				add(&s.parts, string(part), kind, name)
			}
			if kind == "cookie" {
				add(&s.parts, "header:cookie", "header", "cookie")
			}
		}
		for _, rule := range own.Rules {
			for _, unit := range rule.Units() {
				add(&s.units, unit, "field", unit)
			}
		}
		if s.plan < 0 && len(server.Plans) > 0 {
			s.plan = want("field", "plan", selection.columns["plan"])
		}
		s.findKey(i)
	}
	if column := selection.columns["host"]; column != "" {
		s.host = want("field", "host", column)
	} else if s.hostsOf = hostsOfUpstreams(servers); len(s.hostsOf) > 0 {
		s.upstream = want("field", "proxy_upstream_name", "")
	}
	// A whole Cookie header comes before the single cookies that may be laid over it.
	sorting.Stable(s.parts, func(a, b wanted) int { return oneIf(b.name == "header:cookie") - oneIf(a.name == "header:cookie") })
	return s
}

func newSide(server scenario.Server, selection Selection) side {
	server = resolved(server)
	own := side{Policy: policy.New(&server)}
	own.reads = own.Reads()
	own.anyKey = server.Caller.Key == match.KeyPlace{} && !slices.Contains(own.reads.Tested, authorization)
	if own.anyKey && selection.field() == "" {
		// A log that is read by address does not show who had a key.
		server.RequireKey = false
	}
	return own
}

// findKey lets the first policy that has keys name the callers by them.
func (s *sorter) findKey(index int) {
	own := &s.sides[index]
	if s.keySide >= 0 {
		return
	}
	if own.reads.UsesKey {
		s.keySide, s.keyName = index, cmp.Or(match.ShortName(own.Server.Caller.Key.Reference()), "key")
		return
	}
	hider := match.NewHider(own.Server.Caller, own.Server.Values, nil)
	for _, part := range own.reads.Counted {
		if _, name := part.Split(); name != "" && hider.IsSecret(string(part)) && !strings.HasSuffix(name, "ip") {
			s.keySide, s.keyPart, s.keyName = index, part, name
			return
		}
	}
}

func (s *sorter) hasProxies() bool {
	return slices.ContainsFunc(s.sides, func(own side) bool { return len(own.Server.Caller.Proxies) > 0 })
}

// classNumber needs the mutex.
func (s *sorter) classNumber(class *policy.Class) uint32 {
	text, _ := json.Marshal(class)
	number, known := s.classNumbers[string(text)]
	if !known {
		number = uint32(len(s.classes))
		s.classNumbers[string(text)], s.classes = number, append(s.classes, class)
		s.hasUnknown = s.hasUnknown || class.Unknown != nil
	}
	return number
}

// sortsLike reports whether a server classifies every request as the one that the log was read with, so that only its
// counting is new, and the tape serves it too.
func (own *side) sortsLike(server scenario.Server) bool {
	bare := func(server scenario.Server) string {
		var limits []any
		for _, l := range server.Limits {
			limits = append(limits, []any{
				l.Scope, l.By, l.WhenMissing, l.Plans, l.When, l.Budget, l.Exempt, l.Routes, l.ExceptRoutes, l.Units(), l.Algorithm.Facts().Leases,
				l.MaxCallers > 0,
			})
		}
		text, _ := json.Marshal([]any{server.Caller, server.Values, server.Plans, server.Unknown, server.Denied, server.Costs, server.Latency > 0, limits})
		return string(text)
	}
	return bare(*own.Server) == bare(resolved(server)) && (own.anyKey || own.Server.RequireKey == server.RequireKey)
}
