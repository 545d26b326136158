package tune

import (
	"slices"
	"strings"
	"testing"

	"ratescope/internal/traffic/tune/sample"
)

// bruteForce shares no code with the search: it counts tokens, in sixtieths, and windows of whole seconds.
func bruteForce(seconds []int64, perMinute, burst, window int64) (refused int) {
	tokens, last, inWindow := burst*60, int64(0), int64(0)
	for _, at := range seconds {
		if window > 0 && at/window != last/window {
			inWindow = 0
		}
		tokens, last = min(burst*60, tokens+(at-last)*perMinute), at
		switch {
		case window > 0 && inWindow < burst:
			inWindow++
		case window == 0 && tokens >= 60:
			tokens -= 60
		default:
			refused++
		}
	}
	return refused
}

func TestTheRecommendationIsAsGoodAsABruteForceGrid(t *testing.T) {
	byCaller, others := map[*sample.Caller][]int64{}, 0
	for _, r := range sampleDay() {
		byCaller[r.Caller] = append(byCaller[r.Caller], r.AtMs/1000)
		if !r.Caller.Abuser {
			others++
		}
	}
	refusals := func(abusers bool, perMinute, burst, window int64) (total int) {
		for caller, seconds := range byCaller {
			if caller.Abuser == abusers {
				total += bruteForce(seconds, perMinute, burst, window)
			}
		}
		return total
	}
	bestOfGrid := 0
	try := func(perMinute, burst, window int64) {
		if refusals(false, perMinute, burst, window) <= others/1000 {
			bestOfGrid = max(bestOfGrid, refusals(true, perMinute, burst, window))
		}
	}
	for _, burst := range []int64{5, 10, 20, 30, 50, 75, 100, 125, 150, 175, 200, 250, 300, 400, 500, 750, 1000} {
		for _, perMinute := range []int64{1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 60, 120, 600} {
			try(perMinute, burst, 0)
		}
		for _, window := range []int64{1, 10, 60, 600, 3600} {
			try(0, burst, window)
		}
	}

	report := searched(t, mustRead(t, Selection{}, textOf(sampleDay())), Question{Tightest: true})
	top := report.Candidates[0]
	limit := top.Limits[0]
	perMinute := limit.Limit * minute / int64(limit.Period)
	if want := (Count{others, refusals(false, perMinute, limit.Burst, 0)}); top.Others != want || want.Refused > others/1000 {
		t.Errorf("%s does %v to the others; by brute force, %v", top.Title, top.Others, want)
	}
	if stopped := refusals(true, perMinute, limit.Burst, 0); top.Abusers.Refused != stopped || stopped*1000 < bestOfGrid*999 {
		t.Errorf("%s stops %d; by brute force %d, and the grid's best %d", top.Title, top.Abusers.Refused, stopped, bestOfGrid)
	}
	t.Logf("%s: %v of the abusers, %v of the others; the grid stops %d", top.Title, top.Abusers, top.Others, bestOfGrid)
	for _, candidate := range report.Candidates {
		if candidate.Others.Refused > others/1000 || candidate.Peak.PerMinute >= report.Peak.PerMinute {
			t.Errorf("%s refuses %v, with a peak of %v", candidate.Title, candidate.Others, candidate.Peak)
		}
	}
	if h := report.Holdout; h == nil || h.Abusers.Refused*10 < h.Abusers.Requests*8 || h.Holds != (h.Others.Refused*1000 <= h.Others.Requests) {
		t.Errorf("holdout %+v", h)
	}
}

func TestTheOutliersAreTheAbusers(t *testing.T) {
	for seed := range int64(4) {
		all := sample.Requests(seed, 150, 6)
		var want, got []string
		for _, r := range all {
			if r.Caller.Abuser && !slices.Contains(want, r.Caller.Address) {
				want = append(want, r.Caller.Address)
			}
		}
		for _, abuser := range searched(t, mustRead(t, Selection{}, textOf(all)), Question{}).Abusers {
			got = append(got, abuser.Caller)
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("seed %d: abusers %v, want %v", seed, got, want)
		}

		honest := slices.DeleteFunc(all, func(r sample.Request) bool { return r.Caller.Abuser })
		report := searched(t, mustRead(t, Selection{}, textOf(honest)), Question{Tightest: true})
		if len(report.Abusers) > 0 || report.Answer[0].Code != "tune.answer.no_abusers" || report.Candidates[0].Refused > len(honest)/1000 {
			t.Errorf("seed %d, with no abuser: %v, %v", seed, report.Abusers, report.Answer)
		}
	}
}

func TestCallersCanBeStoppedOrKept(t *testing.T) {
	l := mustRead(t, Selection{}, textOf(sample.Requests(1, 150, 6)))
	loose := searched(t, l, Question{MaxRefused: "5%"}).Candidates[0]
	victim := loose.Hit[slices.IndexFunc(loose.Hit, func(h Hit) bool { return !h.Abuser })].Caller
	for _, candidate := range searched(t, l, Question{MaxRefused: "5%", Keep: []string{victim}}).Candidates {
		if slices.ContainsFunc(candidate.Hit, func(h Hit) bool { return h.Caller == victim }) {
			t.Errorf("%s hits %s, which is kept", candidate.Title, victim)
		}
	}
	if none := searched(t, l, Question{MaxRefused: "0"}).Candidates[0]; none.Others.Refused != 0 {
		t.Errorf("with none allowed, %v", none.Others)
	}
	if named := searched(t, l, Question{Stop: []string{" 198.18.0.0/31"}}).Abusers; len(named) != 1 || named[0].Caller != "198.18.0.1" {
		t.Errorf("named %v", named)
	}
	for want, q := range map[string]Question{
		"No caller in the log is 192.0.2.1": {Stop: []string{"192.0.2.1"}},
		"Every caller":                      {Stop: []string{"0.0.0.0/0"}},
		"is not a share":                    {MaxRefused: "0.1"},
	} {
		if _, err := l.Search(q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v", q, err)
		}
	}
}
