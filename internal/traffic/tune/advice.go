package tune

import "sort"

// Advice that can be published has numbers from these lists. The rates are in a minute.
var (
	publishedRates = []int64{
		5, 10, 20, 30, 60, 100, 120, 150, 200, 300, 500, 600, 1000, 1200, 1500, 2000, 3000, 5000, 6000,
		10_000, 12_000, 15_000, 20_000, 30_000, 60_000, 120_000, 300_000, 600_000, 1_200_000, 6_000_000,
	}
	publishedBursts = []int64{
		5, 10, 20, 30, 50, 100, 150, 200, 300, 500, 1000, 1500, 2000, 3000, 5000, 10_000, 20_000, 30_000, 50_000, 100_000, 200_000, 500_000,
	}
)

const (
	// longestFill is how long an empty bucket may take to fill.
	longestFill = 10 * minute
	// A bucket with four fifths of the advised rate and burst must still refuse no ordinary request.
	roomParts, roomWhole = 4, 5
)

// publishable is the bucket to promise to customers: round, with room above every ordinary caller, and quick to fill.
// It is the slowest that fills within a minute, unless one that fills more slowly stops far more of the abusers' requests.
func (s *search) publishable() shape {
	var found []option
	for _, rate := range publishedRates {
		// A burst of under a second's worth would refuse requests that merely arrive together.
		least := sort.Search(len(publishedBursts), func(i int) bool { return publishedBursts[i]*60 >= rate })
		most := sort.Search(len(publishedBursts), func(i int) bool { return publishedBursts[i]*minute > rate*longestFill })
		step := most
		for step > least && s.fits(shape{rate * roomParts, minute * roomWhole, publishedBursts[step-1] * roomParts / roomWhole}, 0) {
			step--
		}
		if step == most {
			continue
		}
		limit := shape{rate, minute, publishedBursts[step]}
		if found = append(found, option{limit, s.abusers.stopped(limit, 0)}); limit.burst <= rate {
			break
		}
	}
	for i := len(found) - 1; i >= 0; i-- {
		if float64(found[i].stopped) >= nearlyAsGood*float64(best(found).stopped) {
			return found[i].shape
		}
	}
	return shape{}
}
