package infer

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"

	"ratescope/internal/model/limiter"
)

// afterOneEarlyPause is a few requests, a pause in which a bucket of 10 is forgotten, and then traffic that never rests.
// Traefik counts idle time in whole seconds of the clock, so a pause this short is enough only at times.
func afterOneEarlyPause(early, rate, slowest int64) (seen []Observation) {
	random, bucket := rand.New(rand.NewPCG(uint64(early), 3)), side{Limiter: limiter.NewBucket(rate, second, 10)}
	now, one := worldStart, limiter.Claim{Cost: 1}
	for i := range int64(400) {
		if i == early {
			now, bucket.state = now+1200*millisecond, limiter.State{}
		}
		o := Observation{Sent: now - random.Int64N(slowest), Received: now + random.Int64N(slowest), Refused: bucket.Wait(&bucket.state, now, one) > 0}
		if !o.Refused {
			bucket.Spend(&bucket.state, now, one)
		}
		seen, now = append(seen, o), now+(10+random.Int64N(min(10+3*i, 500)))*millisecond/rate
	}
	return seen
}

func TestABucketThatMayHaveBeenForgottenIsGivenARange(t *testing.T) {
	for _, rate := range []int64{1, 3, 5} {
		for early := rate + 1; early <= rate+3; early++ {
			m := Identify(afterOneEarlyPause(early, rate, 30*millisecond))
			isRight := m.Algorithm == TokenBucket && cmp.Or(m.LimitFrom, m.Limit) == 10
			if !isRight && m.Algorithm != Undecidable || !strings.Contains(texts(m), "holds 10 ") {
				t.Errorf("%d a second, after %d early requests: %s", rate, early, texts(m))
			}
		}
	}
}
