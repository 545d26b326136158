package tune

import (
	"bytes"
	"hash/maphash"
	"strings"
)

// maxRoutes is how many routes are told apart. A log with more has all its paths shortened alike, by the least that is enough.
// That depends only on which paths it has, and not on their order or on the core that read them.
const maxRoutes = 500_000

// shortening is 0 for whole paths. From 1 to shortest, a path keeps three segments, two, one and none.
type shortening int

const shortest shortening = 4

// append writes the route that stands for all those that begin alike. It keeps what the analysis needs of the rest:
// the group, a path that monitors ask for, and the kind of asset that was left out.
func (by shortening) append(text, route []byte, selected bool) []byte {
	name, _, _ := bytes.Cut(route, []byte{0})
	path, group := pathOf(string(name)), route[len(name):]
	if !selected {
		return append(append(text, "left out"...), assetExtension(path)...)
	}
	segments := shortest - by
	for i := range len(strings.TrimRight(path, "/")) {
		if path[i] != '/' {
			continue
		}
		if segments--; segments < 0 && !isHealthPath(path) {
			return append(append(append(text, name[:len(name)-len(path)+i]...), "/…"...), group...)
		}
	}
	return append(text, route...)
}

// enoughFor is the least shortening, from this one on, that leaves some shards no more than maxRoutes between them.
func (by shortening) enoughFor(shards ...*Shard) shortening {
	for by < shortest && by.leavesTooMany(shards) {
		by++
	}
	return by
}

func (by shortening) leavesTooMany(shards []*Shard) bool {
	total := 0
	for _, shard := range shards {
		total += shard.routes.count()
	}
	if total <= maxRoutes {
		return false
	}
	var seen hashIndex
	for _, shard := range shards {
		for number := range shard.routes.count() {
			hash := maphash.String(seed, shard.shortRoute(number, by))
			if _, known := seen.find(hash); !known && seen.add(hash) == maxRoutes {
				return true
			}
		}
	}
	return false
}

func (s *Shard) shortRoute(number int, by shortening) string {
	if by == 0 {
		return s.routes.text(number)
	}
	return string(by.append(nil, []byte(s.routes.text(number)), s.selected[number]))
}
