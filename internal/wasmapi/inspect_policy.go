package wasmapi

import (
	"encoding/json"

	"ratescope/internal/gateway"
	"ratescope/internal/model/policy"
	"ratescope/internal/open"
	"ratescope/internal/traffic/inspect"
	"ratescope/internal/wasmapi/call"
)

// keptPolicy is a policy in the form that a page may store: its listed keys are fingerprints.
type keptPolicy struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

type policyText struct {
	Text string `json:"text"`
}

func readPolicy(in policyText) (keptPolicy, error) {
	opened, err := open.Text([]byte(in.Text), gateway.ImportOptions{})
	if err != nil {
		return keptPolicy{}, err
	}
	s := opened.Scenario.WithKeysHidden()
	s.Clients, s.Notes = nil, nil
	text, err := json.Marshal(s)
	server := s.Resolved().Servers[0]
	if s.Name == "" && len(server.Limits) == 1 {
		s.Name = server.Limits[0].Title().Text
	} else if s.Name == "" {
		s.Name = server.Name
	}
	return keptPolicy{s.Name, string(text)}, err
}

type usePolicyInput struct {
	logInput
	// Text is left out to use no policy.
	Text *string `json:"text,omitempty"`
	Host string  `json:"host,omitempty"`
}

func usePolicy(c *inspect.Capture, in usePolicyInput) (call.None, error) {
	if in.Text == nil {
		c.UsePolicy(nil, "")
		return call.None{}, nil
	}
	opened, err := open.Text([]byte(*in.Text), gateway.ImportOptions{})
	if err == nil {
		c.UsePolicy(policy.New(&opened.Scenario.Resolved().Servers[0]), in.Host)
	}
	return call.None{}, err
}
