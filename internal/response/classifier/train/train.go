package main

import (
	"math/rand/v2"
	"slices"
	"sync"

	"ratescope/internal/response/classifier"
)

// The settings were chosen on held-out groups, by the measurement in train_test.go.
const (
	rounds = 15
	// fits is how many fits are averaged. One alone depends so much on the order of the messages that any new one moves others.
	fits = 4
	// firstStep is how far one wholly wrong answer moves a weight at first. It falls to nothing by the last round.
	firstStep = classifier.Doubling / 4
	// dropped is the percentage of a message's features that each look at it leaves out, so that no one word is relied on.
	dropped = 35
	// leastKept is the smallest weight that is worth its bytes.
	leastKept = classifier.Doubling * 3 / 4
)

// example is a message as the numbers of its features.
type example struct {
	features []int
	label    classifier.Label
	seed     uint64
}

// train fits a logistic regression twice: with every weight, and then with only those that turned out large.
func train(messages []message, featuresOf func(string) []string) classifier.Model {
	numbers := map[string]int{}
	var examples []example
	for _, m := range withSurroundings(messages) {
		e := example{label: m.label, seed: m.seed()}
		for _, feature := range featuresOf(m.text) {
			if _, known := numbers[feature]; !known {
				numbers[feature] = len(numbers)
			}
			e.features = append(e.features, numbers[feature])
		}
		examples = append(examples, e)
	}
	free := make([]labelSet, len(numbers))
	for feature := range free {
		free[feature] = 1<<classifier.Labels - 1
	}
	for feature, scores := range meanFit(examples, free) {
		for label, score := range scores {
			if max(score, -score) < leastKept {
				free[feature] &^= 1 << label
			}
		}
	}
	weights := meanFit(examples, free)
	model := classifier.Model{}
	for feature, number := range numbers {
		if scores := rounded(weights[number]); scores != (classifier.Scores{}) {
			model[feature] = &scores
		}
	}
	return model
}

// labelSet has a bit for each label.
type labelSet uint32

func meanFit(examples []example, free []labelSet) []classifier.Scores {
	results := make([][]classifier.Scores, fits)
	var fitting sync.WaitGroup
	for i := range results {
		fitting.Go(func() { results[i] = fit(examples, free, i) })
	}
	fitting.Wait()
	mean := make([]classifier.Scores, len(free))
	for _, weights := range results {
		for feature := range weights {
			for label, score := range weights[feature] {
				mean[feature][label] += score / fits
			}
		}
	}
	return mean
}

// fit runs stochastic gradient descent on the weights that are free to move. An example's own seed decides its turn and which of
// its features are left out, so a new message changes nothing in how the others are seen.
func fit(examples []example, free []labelSet, number int) []classifier.Scores {
	weights := make([]classifier.Scores, len(free))
	turns := make([]uint64, len(examples))
	var shown []int
	for round := range rounds {
		step, stream := int32(firstStep*(rounds-round)/rounds), uint64(number*rounds+round)
		for at, e := range examples {
			turns[at] = rand.NewPCG(e.seed, stream).Uint64()<<32 | uint64(at)
		}
		slices.Sort(turns)
		for _, turn := range turns {
			e := &examples[uint32(turn)]
			random := rand.NewPCG(stream, e.seed)
			var sums classifier.Scores
			shown = shown[:0]
			for _, feature := range e.features {
				if random.Uint64()%100 >= dropped && free[feature] != 0 {
					shown = append(shown, feature)
					sums.Add(&weights[feature])
				}
			}
			errors := sums.Chances()
			errors[e.label] -= classifier.Certain
			for label, size := range errors {
				change := size * step / classifier.Certain
				for i := 0; i < len(shown) && change != 0; i++ {
					if free[shown[i]]>>label&1 != 0 {
						weights[shown[i]][label] -= change
					}
				}
			}
		}
	}
	return weights
}

// rounded scales weights down, because no feature is left out in use, and rounds them to whole steps.
func rounded(scores classifier.Scores) classifier.Scores {
	for label, score := range scores {
		score = score * (100 - dropped) / 100
		steps := (max(score, -score) + classifier.Step/2) / classifier.Step
		if scores[label] = steps * classifier.Step; score < 0 {
			scores[label] = -scores[label]
		}
	}
	return scores
}
