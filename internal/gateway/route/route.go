// Package route is the arithmetic of a scenario's routes. A gateway sorts requests by rules of its own, such as the
// longest prefix or a priority. Cutting all paths into cells that no rule splits lets one path stand for each cell.
package route

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/model/match"
	"ratescope/internal/sorting"
)

// Tail says what may follow a route's path.
type Tail int

// From the narrowest to the widest.
const (
	// Exact allows nothing more.
	Exact Tail = iota
	// Below allows further segments.
	Below
	// Prefix allows any text.
	Prefix
)

// Route is a set of paths. Its Path may have a scenario's wildcards.
type Route struct {
	Path string
	Tail Tail
}

// All holds every path.
var All = Route{Tail: Below}

const (
	// filler is a segment that no route names.
	filler = "\x01"
	// anyDepth stands for any number of segments.
	anyDepth = "/**"
)

// New tidies a path, so that equal routes compare equal. A prefix that ends in a slash is the route below it.
func New(path string, tail Tail) Route {
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	if tail == Below || tail == Prefix && (strings.HasSuffix(path, "/") || strings.HasSuffix(path, "/*")) {
		return Route{strings.TrimRight(path, "/*"), Below}
	}
	return Route{path, tail}
}

// Literal is a gateway's path as a route. It fails where a scenario would read the path as something else.
func Literal(path string, tail Tail) (Route, bool) {
	return New(path, tail), strings.HasPrefix(path, "/") && !strings.ContainsAny(path, "*?"+filler)
}

// Parse reads a route as a scenario writes it.
func Parse(text string) Route {
	if path, exact := strings.CutPrefix(text, "="); exact {
		return New(strings.TrimSpace(path), Exact)
	}
	path := strings.TrimRight(text, "/*")
	if strings.HasPrefix(text[len(path):], "*") {
		return New(path, Prefix)
	}
	return New(path, Below)
}

// ParseAll reads several.
func ParseAll(texts []string) []Route {
	var routes []Route
	for _, text := range texts {
		routes = append(routes, Parse(text))
	}
	return routes
}

func (r Route) String() string {
	switch r.Tail {
	case Exact:
		return "=" + r.Path
	case Prefix:
		return r.Path + "*"
	}
	return cmp.Or(r.Path, "/")
}

// HasWildcard reports whether the path has a *.
func (r Route) HasWildcard() bool { return strings.Contains(r.Path, "*") }

// Matches reports whether the route holds a path.
func (r Route) Matches(path string) bool {
	if r.HasWildcard() {
		return match.Under(path, r.String())
	}
	rest, found := strings.CutPrefix(path, r.Path)
	return found && (rest == "" || r.Tail == Prefix || r.Tail == Below && rest[0] == '/')
}

// AnyMatches reports whether one of the routes holds a path.
func AnyMatches(routes []Route, path string) bool {
	return slices.ContainsFunc(routes, func(r Route) bool { return r.Matches(path) })
}

// Sample is a path that lies in this route and in no narrower one.
func (r Route) Sample() string {
	path := strings.ReplaceAll(r.Path, anyDepth, "/*/*")
	return strings.ReplaceAll(path, "*", filler) + [...]string{Exact: "", Below: "/" + filler, Prefix: filler}[r.Tail]
}

// intersect finds the route of the paths that lie in both, where one route can hold them.
func intersect(a, b Route) (Route, bool) {
	path := merged(a.Path, b.Path)
	for _, tail := range []Tail{Prefix, Below, Exact} {
		both := New(path, tail)
		if sample := both.Sample(); a.Matches(sample) && b.Matches(sample) {
			return both, true
		}
	}
	return Route{}, false
}

// merged guesses at a path that satisfies two others.
func merged(a, b string) string {
	if before, after, deep := strings.Cut(a, anyDepth); deep && !strings.Contains(b, anyDepth) {
		return merged(before, b) + anyDepth + after
	}
	short, long := strings.Split(a, "/"), strings.Split(b, "/")
	if len(short) > len(long) {
		short, long = long, short
	}
	for i, segment := range short {
		if textLength(segment) > textLength(long[i]) {
			long[i] = segment
		}
	}
	return strings.Join(long, "/")
}

func textLength(path string) int { return len(path) - strings.Count(path, "*") }

// MaxCells is the most routes, with their overlaps, that one site or server may tell apart.
const MaxCells = 500

// Cells adds All and every overlap to some routes, and sorts them so that each comes after all that contain it.
// A path then belongs to the last cell that holds it. It fails past MaxCells.
func Cells(routes []Route) ([]Route, bool) {
	cells, known := []Route{All}, map[Route]bool{All: true}
	add := func(r Route) {
		if !known[r] {
			known[r] = true
			cells = append(cells, r)
		}
	}
	for _, r := range routes {
		add(r)
	}
	// Routes without wildcards are nested or apart, so only the others can overlap in part.
	for i := 0; i < len(cells) && len(cells) <= MaxCells; i++ {
		if !cells[i].HasWildcard() {
			continue
		}
		for _, other := range cells {
			if both, overlap := intersect(cells[i], other); overlap {
				add(both)
			}
		}
	}
	sorting.Stable(cells, widestFirst)
	return cells, len(cells) <= MaxCells
}

func widestFirst(a, b Route) int {
	pathA, pathB := strings.ReplaceAll(a.Path, anyDepth, ""), strings.ReplaceAll(b.Path, anyDepth, "")
	depth := strings.Count(pathA, "/") - strings.Count(pathB, "/")
	return cmp.Or(depth, textLength(pathA)-textLength(pathB), int(b.Tail-a.Tail), len(b.Path)-len(a.Path))
}

// Cover is some routes without some others, as a limit has them.
type Cover struct{ Routes, Except []Route }

// Matches reports whether the cover holds a path.
func (c *Cover) Matches(path string) bool {
	return AnyMatches(c.Routes, path) && !AnyMatches(c.Except, path)
}

// Covers writes the wanted cells as covers that do not overlap. It takes more than one only where a wanted cell lies
// in an unwanted one that lies in a wanted one.
func Covers(cells []Route, wanted func(cell int) bool) []*Cover {
	var covers []*Cover
	for i, cell := range cells {
		sample, missing := cell.Sample(), wanted(i)
		for _, cover := range covers {
			switch {
			case !cover.Matches(sample):
			case missing:
				missing = false
			default:
				cover.Except = append(cover.Except, cell)
			}
		}
		if !missing {
			continue
		}
		open := slices.IndexFunc(covers, func(c *Cover) bool { return !AnyMatches(c.Except, sample) })
		if open < 0 {
			open = len(covers)
			covers = append(covers, &Cover{})
		}
		covers[open].Routes = append(covers[open].Routes, cell)
	}
	return covers
}
