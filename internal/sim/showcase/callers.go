package showcase

import (
	"slices"

	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// requestsTo has, for each rule, a request that meets it and as few others as possible, or nil if none does.
func requestsTo(p *policy.Policy, examples []match.Example) []*match.Request {
	if examples == nil {
		examples, _ = policy.Examples(false, p)
	}
	best, fewest, classifier := make([]*match.Request, len(p.Rules)), make([]int, len(p.Rules)), p.NewClassifier()
	for i := range examples {
		class := classifier.Classify(&examples[i].Request)
		for _, met := range class.Limits {
			if class.Unknown == nil && (best[met.Rule] == nil || len(class.Limits) < fewest[met.Rule]) {
				best[met.Rule], fewest[met.Rule] = &examples[i].Request, len(class.Limits)
			}
		}
	}
	return best
}

// ClientLike is the plainest client that meets the same limits as a request. It names a plan sooner than a key.
func ClientLike(p *policy.Policy, r match.Request) (client scenario.Client) {
	classifier := p.NewClassifier()
	wanted, sender := classifier.Classify(&r), classifier.Caller()
	sameRule := func(a, b policy.Met) bool { return a.Rule == b.Rule }
	method := ""
	if r.Method != "GET" {
		method = r.Method + " "
	}
	if client.Plan = wanted.Plan; method+r.Path != "/" {
		client.Route = method + r.Path
	}
	for _, addDetail := range []func(){
		func() { client.Host = r.Host },
		func() {
			if sender.Key == "" {
				client.KeyState = "missing"
			}
		},
		func() { client.IP = r.Peer },
		func() {
			if client.Key = r.Key; r.Query != "" {
				client.Route = method + r.Target()
			}
			for _, header := range r.Headers {
				if client.Headers == nil {
					client.Headers = map[string]string{}
				}
				client.Headers[header[0]] = header[1]
			}
		},
	} {
		class, _ := classifier.Member(&client, 0, "\x00", client.IP)
		if slices.EqualFunc(class.Limits, wanted.Limits, sameRule) && (class.Unknown == nil) == (wanted.Unknown == nil) {
			break
		}
		addDetail()
	}
	return client
}
