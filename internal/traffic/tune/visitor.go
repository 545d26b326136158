package tune

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
	"ratescope/internal/traffic/source/accesslog"
)

// visitor classifies one shard's requests. It asks the policies once about each path, and once about each caller on all
// the paths that they treat alike.
type visitor struct {
	*sorter
	shard       *Shard
	classifiers []*policy.Classifier
	siteHost    []byte
	// These forget everything when they are full. sighted numbers the sightings.
	knownRoutes  map[string]routeAnswer
	sighted      hashIndex
	sightings    []sighting
	knownClasses map[*policy.Class]uint32
	plans        numbering

	key, answers, texts []byte
	// These are what each policy makes of the request under way, and that request with what was made up for one policy.
	latestClasses []*policy.Class
	latestViews   []view
	given         match.Request
	// request is the one under way, and lacking has the parts of it that the log does not record.
	request match.Request
	lacking []match.Part
	lacks   func(match.Part) bool
}

const maxCached, maxSightings = 1 << 17, 1 << 19

type routeAnswer struct {
	number uint32
	texts  string
	// host is set where it was told from the backend.
	host []byte
}

// sighting is a visit as one shard knows it.
type sighting struct {
	// number is the visit's for a tape, and else its source's. plan is the first policy's, as visitor.plans numbers it.
	number, plan uint32
	keyed        bool
}

func (s *sorter) newVisitor(shard *Shard) *visitor {
	v := &visitor{
		sorter: s, shard: shard, siteHost: []byte(s.selection.Host),
		knownRoutes: map[string]routeAnswer{}, knownClasses: map[*policy.Class]uint32{},
		latestClasses: make([]*policy.Class, len(s.sides)), latestViews: make([]view, len(s.sides)),
	}
	v.lacks = func(part match.Part) bool { return slices.Contains(v.lacking, part) }
	for i := range s.sides {
		v.classifiers = append(v.classifiers, s.sides[i].NewClassifier())
	}
	return v
}

func remember[Key comparable, Value any](cache map[Key]Value, key Key, value Value) {
	if len(cache) >= maxCached {
		clear(cache)
	}
	cache[key] = value
}

func appendField(key, value []byte, recorded bool) []byte {
	return append(append(key, value...), byte(oneIf(recorded)))
}

func (v *visitor) sight(e *accesslog.Entry) sighting {
	var route routeAnswer
	if v.readsRoute {
		route = v.routeOf(e)
	}
	recorded := e.Recorded()
	key := append(binary.AppendUvarint(v.key[:0], uint64(route.number)), route.texts...)
	key = appendField(appendField(key, e.Address, recorded.Duration), e.Key, recorded.Path)
	if v.readsQuery {
		key = appendField(key, e.Query(), recorded.Query)
	}
	for _, part := range v.parts {
		value, has := e.Wanted(part.place)
		key = appendField(key, value, has)
	}
	for _, unit := range v.units {
		_, has := sizeOf(e, unit)
		key = appendField(key, nil, has)
	}
	if v.plan >= 0 {
		value, has := e.Wanted(v.plan)
		key = appendField(key, value, has)
	}
	v.key = key
	hash := maphash.Bytes(seed, key)
	number, known := v.sighted.find(hash)
	if !known {
		if len(v.sightings) == maxSightings {
			v.sighted, v.sightings = hashIndex{}, v.sightings[:0]
		}
		number, v.sightings = v.sighted.add(hash), append(v.sightings, v.classify(e, route.number))
	}
	return v.sightings[number]
}

func sizeOf(e *accesslog.Entry, unit wanted) (int64, bool) {
	value, _ := e.Wanted(unit.place)
	size, err := strconv.ParseFloat(string(value), 64)
	if err != nil || !(size >= 0 && size <= 1e15) {
		return 0, false
	}
	return int64(size), true
}

func (v *visitor) appendSizes(sizes []int64, e *accesslog.Entry) []int64 {
	for _, unit := range v.units {
		size, _ := sizeOf(e, unit)
		sizes = append(sizes, size)
	}
	return sizes
}

func (v *visitor) routeOf(e *accesslog.Entry) routeAnswer {
	if v.host >= 0 {
		e.Host, _ = e.Wanted(v.host)
	}
	if len(e.Host) == 0 {
		e.Host = v.siteHost
	}
	var upstream []byte
	if v.upstream >= 0 && len(e.Host) == 0 {
		upstream, _ = e.Wanted(v.upstream)
	}
	v.key = appendField(appendField(append(v.key[:0], e.Method...), nil, true), e.Host, true)
	v.key = appendField(v.key, upstream, true)
	if v.key = append(v.key, e.Path...); v.readsTarget {
		v.key = append(append(v.key, '?'), e.Query()...)
	}
	route, known := v.knownRoutes[string(v.key)]
	if !known {
		if hosts := v.hostsOf[string(upstream)]; hosts != nil {
			route.host = v.hostAmong(hosts, e)
			e.Host = route.host
		}
		v.startRequest(e)
		v.answers, v.texts = v.routeAnswers(&v.request, v.answers[:0], v.texts[:0])
		sample := string(e.Method) + " " + string(appendFolded(nil, e.Path))
		v.mutex.Lock()
		number, numbered := v.routes.find(v.answers)
		if !numbered {
			number = v.routes.add(string(v.answers))
			v.samples = append(v.samples, sample)
		} else if pathOf(v.samples[number]) == "" || len(e.Path) > 0 && sample < v.samples[number] {
			v.samples[number] = sample
		}
		v.tookUpstream = v.tookUpstream || route.host != nil
		v.mutex.Unlock()
		route.number, route.texts = number, string(v.texts)
		remember(v.knownRoutes, string(v.key), route)
	}
	if route.host != nil {
		e.Host = route.host
	}
	return route
}

func (v *visitor) routeAnswers(r *match.Request, answers, texts []byte) ([]byte, []byte) {
	for i, classifier := range v.classifiers {
		classifier.Start(r)
		answers, texts = v.sides[i].reads.AppendRoute(classifier.Evaluation, answers, texts)
	}
	return answers, texts
}

// startRequest fills in where the request goes.
func (v *visitor) startRequest(e *accesslog.Entry) {
	v.request = match.Request{Method: string(e.Method), Host: string(e.Host), Path: string(e.Path), Lacks: v.lacks}
	if v.readsQuery || v.readsTarget {
		v.request.Query = string(e.Query())
	}
	v.lacking = v.lacking[:0]
	v.lackUnless(len(e.Method) > 0, match.MethodPart)
	v.lackUnless(len(e.Host) > 0, match.HostPart)
	v.lackUnless(len(e.Path) > 0, match.PathPart)
}

func (v *visitor) lackUnless(recorded bool, part match.Part) {
	if !recorded {
		v.lacking = append(v.lacking, part)
	}
}

// finishRequest fills in who sends it, and gives the text of the part that is the callers' key.
func (v *visitor) finishRequest(e *accesslog.Entry) (key string) {
	v.request.Peer = normalSource(string(e.Address))
	v.lackUnless(len(e.Address) > 0, match.PeerPart)
	v.lackUnless(e.Recorded().Query, match.QueryPart)
	for _, w := range v.parts {
		part := match.Part(w.name)
		value, recorded := e.Wanted(w.place)
		if len(value) > 0 {
			v.request = v.request.With(part, e.Text(value))
		}
		kind, _ := part.Split()
		v.lackUnless(recorded || kind == "query" && e.Recorded().Query || kind == "cookie" && !v.lacks("header:cookie"), part)
		if part == v.keyPart {
			key = v.request.Part(part)
		}
	}
	return key
}

func (v *visitor) classify(e *accesslog.Entry, route uint32) sighting {
	v.startRequest(e)
	key, address := v.finishRequest(e), v.request.Peer
	for i := range v.sides {
		var ownKey, ownAddress string
		v.latestClasses[i], ownKey, ownAddress = v.classifyFor(i, e)
		if v.latestViews[i] = (view{address: ownAddress}); ownKey != "" {
			v.latestViews[i].key = match.Fingerprint(ownKey)
		}
		if address == v.request.Peer && ownAddress != "" {
			address = ownAddress
		}
		if i == v.keySide && v.keyPart == "" {
			key = ownKey
		}
	}
	named := e.Key
	if v.selection.byUnsaid {
		named = []byte(key)
	}
	source := appendSource(v.answers[:0], []byte(address), named)
	if v.answers = source; v.shard.records {
		return sighting{number: v.visitNumber(source, route), keyed: len(named) > 0}
	}
	return sighting{number: v.shard.sources.addBytes(source), plan: v.plans.add(v.latestClasses[0].Plan), keyed: len(named) > 0}
}

// visitNumber leaves the source to the shard that met the visit first.
func (v *visitor) visitNumber(source []byte, route uint32) uint32 {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	name := append(binary.AppendUvarint(v.texts[:0], uint64(route)), source...)
	for i, class := range v.latestClasses {
		number, known := v.knownClasses[class]
		if !known {
			number = v.classNumber(class)
			remember(v.knownClasses, class, number)
		}
		own := &v.latestViews[i]
		own.class = number
		name = append(binary.AppendVarint(binary.AppendUvarint(append(name, 0), uint64(number)), own.key), own.address...)
	}
	v.texts = name
	hash := maphash.Bytes(seed, name)
	number, known := v.visitNumbers.find(hash)
	if !known {
		number = v.visitNumbers.add(hash)
		v.visits = append(v.visits, visit{v.shard.number, v.shard.sources.addBytes(source), route})
		v.views = append(v.views, v.latestViews...)
	}
	return number
}

// classifyFor puts the request to one policy, with whatever the log's other fields say of its key and its plan.
func (v *visitor) classifyFor(index int, e *accesslog.Entry) (class *policy.Class, key, address string) {
	own, classifier, r := &v.sides[index], v.classifiers[index], &v.given
	*r = v.request
	v.giveKey(index, r, withoutScheme(e.Text(e.Key)))
	var strayPlan string
	if v.plan >= 0 && len(own.Server.Plans) > 0 {
		classifier.Start(r)
		logged, _ := e.Wanted(v.plan)
		// A field named plan is believed only where the request does not tell.
		if _, gap := classifier.Text(own.Matching.Plan); len(logged) > 0 && (gap != nil || v.selection.columns["plan"] != "") {
			at := slices.IndexFunc(own.Server.Plans, func(plan match.Plan) bool { return strings.EqualFold(plan.Name, string(logged)) })
			if at >= 0 {
				r.Plan = own.Server.Plans[at].Name
			} else if v.selection.columns["plan"] != "" {
				strayPlan = accesslog.Shown(logged, "")
			}
		}
	}
	class = classifier.Classify(r)
	if address, _ = classifier.Text(own.Matching.Address); own.reads.UsesKey {
		key, _ = classifier.Text(own.Matching.Key)
	}
	switch gap := class.Unknown; {
	case gap != nil && len(e.Path) == 0 && e.Recorded().Path && gap.Part.IsOfRoute():
		// A gateway turns a malformed request away before any limit sees it.
		return &policy.Class{Cost: 1}, key, address
	case strayPlan != "":
		return &policy.Class{Cost: 1, Unknown: &match.Gap{Part: match.Part("plan:" + strayPlan)}}, key, address
	case gap == nil:
		if part := v.missingMeasure(own, class, e); part != "" {
			return &policy.Class{Limits: class.Limits, Cost: class.Cost, Plan: class.Plan, Unknown: &match.Gap{Part: part}}, key, address
		}
	}
	return class, key, address
}

// giveKey makes up for a key that the log lacks: by the field that names callers or, if any key will do, by the address.
func (v *visitor) giveKey(index int, r *match.Request, field string) {
	own, part := &v.sides[index], v.keyPart
	lacksKey := index == v.keySide && part != "" && v.lacks(part)
	if own.reads.UsesKey {
		v.classifiers[index].Start(r)
		_, gap := v.classifiers[index].Text(own.Matching.Key)
		if lacksKey = gap != nil && gap.Part != ""; lacksKey {
			part = gap.Part
		}
	}
	hasField, anyKey := v.selection.field() != "", own.anyKey && own.reads.UsesKey
	switch {
	case anyKey && (lacksKey || !v.selection.byUnsaid):
		if *r = r.With(authorization, "").With(apiKey, ""); v.selection.By == "network" {
			field = match.Network(r.Peer, 24, 48)
		}
		r.Key, part = field, authorization
	case lacksKey && hasField:
		if *r = r.With(part, field); own.reads.UsesKey {
			r.Key = field
		}
	default:
		return
	}
	r.Lacks = func(other match.Part) bool { return other != part && v.lacks(other) }
	v.mutex.Lock()
	own.stoodIn, own.tookField = own.stoodIn || !hasField && v.selection.byUnsaid, own.tookField || hasField && !anyKey
	v.mutex.Unlock()
}

// missingMeasure names a size or a duration that a request's limits need, and that the log does not give.
func (v *visitor) missingMeasure(own *side, class *policy.Class, e *accesslog.Entry) match.Part {
	for _, met := range class.Limits {
		rule := &own.Rules[met.Rule]
		if rule.Facts.Leases && !e.Recorded().Duration && own.Server.Latency == 0 && !rule.DryRun {
			return "duration"
		}
		for _, unit := range v.units {
			if _, has := sizeOf(e, unit); !has && slices.ContainsFunc(rule.Units(), func(u string) bool { return scenario.SameUnit(u, unit.name) }) {
				return match.Part("unit:" + unit.name)
			}
		}
	}
	return ""
}
