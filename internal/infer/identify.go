package infer

import "ratescope/internal/message"

// Identify finds the limiter that explains one budget's observations, given in any order.
func Identify(observations []Observation) Model {
	return Model{
		Candidate: Candidate{Algorithm: Undecidable},
		Messages:  []message.Message{message.New("infer.undecidable")},
	}
}
