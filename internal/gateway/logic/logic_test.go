package logic

import (
	"math/rand/v2"
	"testing"

	"ratescope/internal/model/match"
)

var (
	someTests = []*Cond{
		Test("raw_path", match.Test{Prefix: []string{"/a"}}), Test("raw_path", match.Test{Prefix: []string{"/a/b", "/c"}}),
		Test("raw_path", match.Test{Is: []string{"/a"}, IgnoreCase: true}), Test("raw_path", match.Test{Is: []string{"/a/b"}}),
		Test("raw_path", match.Test{Suffix: []string{"b"}}), Test("raw_path", match.Test{Pattern: []string{"^/c.*b$"}}),
		Sent("header:K"), Present("header:K"), Test("header:K", match.Test{Is: []string{"x"}, Repeated: true}),
		Test("header:K", match.Test{Is: []string{"y"}, Repeated: true}), Test("last_header:K", match.Test{Is: []string{""}}),
		Test("peer", match.Test{Range: []string{"10.0.0.0/8"}}), Test("peer", match.Test{Range: []string{"10.1.0.0/16"}}),
	}
	somePaths   = []string{"/", "/a", "/A", "/a/b", "/c", "/cb"}
	someHeaders = [][][2]string{nil, {{"K", ""}}, {{"K", "x"}}, {{"K", "x"}, {"K", "y"}}, {{"K", ""}, {"K", "y"}}}
)

// randomCond gives a condition, and the same one as it would be written without any simplifying.
func randomCond(random *rand.Rand, depth int) (*Cond, match.Condition) {
	if depth == 0 {
		c := someTests[random.IntN(len(someTests))]
		return c, *new(Writer).Write(c)
	}
	a, plainA := randomCond(random, depth-1)
	b, plainB := randomCond(random, random.IntN(depth))
	switch random.IntN(4) {
	case 0:
		return Or(a, b), match.Condition{Any: []match.Condition{plainA, plainB}}
	case 1:
		return And(a, b), match.Condition{All: []match.Condition{plainA, plainB}}
	case 2:
		return Not(a), match.Condition{Not: &plainA}
	}
	var earlier Index
	earlier.Add(b)
	return earlier.Free(a), match.Condition{All: []match.Condition{plainA}, Not: &plainB}
}

func TestSimplifyingChangesNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 1500 {
		c, plain := randomCond(random, 3)
		p := match.NewProgram(match.Caller{}, nil, nil, "")
		short, long := p.Condition(new(Writer).Write(c), ""), p.Condition(&plain, "")
		e := p.NewEvaluation()
		for range 20 {
			r := &match.Request{
				Path: somePaths[random.IntN(len(somePaths))], Headers: someHeaders[random.IntN(len(someHeaders))],
				Peer: []string{"10.1.0.1", "10.2.0.1", "192.0.2.1"}[random.IntN(3)],
			}
			e.Start(r)
			got, _ := e.Holds(short)
			if want, _ := e.Holds(long); got != want || want == match.Yes && !Possible(c) {
				t.Fatalf("round %d: got %v for %+v", round, got, r)
			}
		}
	}
}
