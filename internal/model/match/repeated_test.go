package match_test

import (
	"testing"

	"ratescope/internal/model/match"
)

func TestARepeatedTestTriesEachOccurrence(t *testing.T) {
	r := &match.Request{Query: "a=1;b=%32&b=3&c", Headers: [][2]string{{"K", "x, y"}, {"K", "z"}, {"Empty", ""}, {"Cookie", "s=1, s=2; t="}}}
	for i, c := range []struct {
		match.Condition
		want match.Answer
	}{
		{match.Condition{Header: &match.Test{Name: "K", Is: []string{"z"}}}, match.No},
		{match.Condition{Header: &match.Test{Name: "K", Is: []string{"z"}, Repeated: true}}, match.Yes},
		{match.Condition{Header: &match.Test{Name: "K", Is: []string{"y"}, Repeated: true}}, match.No},
		{match.Condition{Header: &match.Test{Name: "K", Is: []string{"y"}, Repeated: true, AnyItem: true}}, match.Yes},
		{match.Condition{Header: &match.Test{Name: "Empty", Present: new(true), Repeated: true}}, match.Yes},
		{match.Condition{Header: &match.Test{Name: "Empty", Present: new(false), Repeated: true}}, match.No},
		{match.Condition{Header: &match.Test{Name: "Other", Pattern: []string{".*"}, Repeated: true}}, match.No},
		{match.Condition{Cookie: &match.Test{Name: "s", Is: []string{"2"}, Repeated: true}}, match.Yes},
		{match.Condition{Query: &match.Test{Name: "b", Is: []string{"2"}, Repeated: true}}, match.Yes},
		{match.Condition{Query: &match.Test{Name: "c", Present: new(true), Repeated: true}}, match.Yes},
		{match.Condition{Value: &match.Test{Name: "loose_query:b", Is: []string{"%32"}}}, match.Yes},
		{match.Condition{Value: &match.Test{Name: "loose_query:b", Is: []string{"3"}, Repeated: true}}, match.Yes},
	} {
		p := match.NewProgram(match.Caller{}, nil, nil, "")
		check := p.Condition(&c.Condition, "")
		e := p.NewEvaluation()
		e.Start(r)
		if got, _ := e.Holds(check); got != c.want || p.Faults != nil {
			t.Errorf("case %d: got %v, with faults %v", i, got, p.Faults)
		}
	}
}
