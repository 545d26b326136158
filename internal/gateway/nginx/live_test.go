package nginx

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"testing"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/gatewaytest"
)

var (
	configurations = flag.Int("configurations", 40, "how many random configurations to run on real nginx")
	firstSeed      = flag.Int("seed", 1, "the seed of the first of them")
)

func answered(t *testing.T, c gatewaytest.Case) []gatewaytest.Request {
	t.Helper()
	g, err := gatewaytest.Start("nginx", c.Files, c.Main)
	if err != nil {
		t.Fatal(err, c.Files)
	}
	defer g.Stop()
	requests, err := g.Answer(c.Requests)
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range requests {
		if r.Status == 0 {
			requests[i].Status = closeStatus
		}
	}
	return requests
}

func TestRandomConfigurationsAreDecidedAsRealNginxDoes(t *testing.T) {
	var sent, refused, unknown int
	for seed := *firstSeed; seed < *firstSeed+*configurations; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := generate(uint64(seed))
			requests := answered(t, c)
			d, err := Deploy(c.Input())
			if err != nil {
				t.Fatal(err, c.Files)
			}
			untold, err := gatewaytest.Compare(d.Server, requests)
			if err != nil {
				policy, _ := json.Marshal(d.Server)
				t.Errorf("%v\n%v\n%s", err, c.Files, policy)
			}
			noDenialIsMissed(t, c.Files, d, requests)
			sent, unknown = sent+len(requests), unknown+untold
			for _, r := range requests {
				if r.Refused {
					refused++
				}
			}
		})
	}
	t.Logf("%d requests, %d refused by nginx, %d unknown", sent, refused, unknown)
	if *configurations >= 40 && (refused < sent/10 || unknown > sent/10) {
		t.Error("too few requests test a limit")
	}
}

// noDenialIsMissed holds the statuses that only a deny or a return gives against the policy, unless the import says that it left some out.
func noDenialIsMissed(t *testing.T, files map[string]string, d *config.Deployment, requests []gatewaytest.Request) {
	t.Helper()
	if slices.ContainsFunc(d.Explanation.List, func(note config.Note) bool { return note.Says.Code == "gateway.denials_left_out" }) {
		return
	}
	decider := mustDecider(t, d)
	for _, r := range requests {
		class := decider.Decide(r, 0).Class
		if !r.Refused && slices.Contains([]int{401, 403, 418, closeStatus}, r.Status) && class.Unknown == nil && class.Denied != r.Status {
			t.Errorf("%+v is denied with %d in\n%v", r, class.Denied, files)
			return
		}
	}
}
