// Package gatewaytest holds importers and exporters to real gateways. It is for tests only.
//
// Cases has what the gateways once answered, Start runs one on loopback, and a Decider answers the same requests by a policy.
package gatewaytest

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/match"
)

// Request is one request as it is sent, with the gateway's answer where that is known.
type Request struct {
	// IP is the source address, in 127.0.0.0/8. Path has its escapes and its query.
	IP, Method, Host, Path string
	Headers                [][2]string
	Status                 int
	// Refused tells a limit's refusal from any other answer with the same status.
	Refused bool
}

// AsMatched is the request as a policy sees it.
func (r Request) AsMatched() *match.Request {
	path, query, _ := strings.Cut(r.Path, "?")
	return &match.Request{Method: r.Method, Host: r.Host, Path: path, Query: query, Headers: r.Headers, Peer: r.IP}
}

// Case is a whole configuration, and requests that were sent to it one straight after another.
type Case struct {
	ID, Gateway, About string
	// Main names the file that the gateway is started with. Files listen on port 8080, and their backend is 127.0.0.1:3000.
	Main     string
	Files    map[string]string
	Requests []Request
}

//go:embed deployments.jsonl.gz
var recorded []byte

// Cases are those recorded on "nginx", "haproxy" or "traefik", or for "" on all three.
func Cases(t testing.TB, gateway string) (cases []Case) {
	t.Helper()
	unpacked, err := gzip.NewReader(bytes.NewReader(recorded))
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(unpacked); decoder.More(); {
		var c Case
		if err := decoder.Decode(&c); err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(strings.ToLower(c.Gateway), gateway) {
			cases = append(cases, c)
		}
	}
	if cases == nil {
		t.Fatalf("no case was recorded on %s", gateway)
	}
	return cases
}

// Input is the case as a gateway's reader takes it.
func (c Case) Input() config.Input {
	var files []config.File
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		files = append(files, config.File{Name: name, Text: c.Files[name]})
	}
	return config.Input{Files: []config.File{{Name: c.Main, Text: c.Files[c.Main]}}, Open: config.Among(files)}
}
