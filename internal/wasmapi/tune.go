package wasmapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"runtime/debug"

	"ratescope/internal/gateway"
	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/open"
	"ratescope/internal/traffic/tune"
	"ratescope/internal/traffic/tune/sample"
	"ratescope/internal/wasmapi/call"
)

// An access log is opened, fed file by file, and finished. It then answers questions until it is closed.
var (
	feeders       = map[int]*tune.Feeder{}
	accessLogs    = map[int]*tune.Log{}
	lastAccessLog int
)

// softMemoryLimit makes the collector work harder near WebAssembly's 4 GB, which the largest logs would otherwise pass.
const softMemoryLimit = 2 << 30

type accessLogInput struct {
	Log int `json:"log"`
}

func (in accessLogInput) number() int { return in.Log }

type tuneOpenInput struct {
	tune.Selection
	// Play and Plans are a tune.Purpose's, each policy as tuneTryInput has it.
	Play  []string `json:"play,omitempty"`
	Plans string   `json:"plans,omitempty"`
}

type accessFileInput struct {
	accessLogInput
	Name string `json:"name"`
	// Member is the name of a file inside it, if it is an archive.
	Member string `json:"member,omitempty"`
}

type unreadableInput struct {
	accessFileInput
	Detail string `json:"detail"`
}

// pieceHeader is the line before each piece of a file.
type pieceHeader struct {
	accessLogInput
	Stored int64 `json:"stored"`
	Last   bool  `json:"last"`
}

type tuneSearchInput struct {
	accessLogInput
	Question tune.Question `json:"question"`
}

type tuneTryInput struct {
	tuneSearchInput
	// Each policy is a rate, a preset's name, or the text of a scenario or of a gateway's file.
	Policies []string `json:"policies"`
}

type tuneScenarioInput struct {
	accessLogInput
	Policy string `json:"policy"`
	// Caller's own requests become the scenario's traffic.
	Caller string `json:"caller,omitempty"`
}

func init() {
	call.Register("tune.open", openAccessLog)
	call.Register("tune.file", onOpen(feeders, func(f *tune.Feeder, in accessFileInput) (call.None, error) {
		f.Open(in.Name, in.Member)
		return call.None{}, nil
	}))
	call.RegisterBytes("tune.add", addPiece)
	call.Register("tune.unreadable", onOpen(feeders, func(f *tune.Feeder, in unreadableInput) (call.None, error) {
		f.Open(in.Name, in.Member)
		return call.None{}, f.Blame(errors.New(in.Detail))
	}))
	call.Register("tune.sample", onOpen(feeders, addSample))
	call.Register("tune.finish", onOpen(feeders, finishAccessLog))
	call.Register("tune.close", func(in accessLogInput) (call.None, error) {
		delete(feeders, in.Log)
		delete(accessLogs, in.Log)
		return call.None{}, nil
	})
	call.Register("tune.picture", onOpen(accessLogs, func(l *tune.Log, _ accessLogInput) (tune.Picture, error) { return l.Picture(), nil }))
	call.Register("tune.search", onOpen(accessLogs, func(l *tune.Log, in tuneSearchInput) (*tune.Report, error) {
		return l.Search(in.Question)
	}))
	call.Register("tune.try", onOpen(accessLogs, tryPolicies))
	call.Register("tune.advised", onOpen(accessLogs, advisedScenario))
	call.Register("tune.scenario", onOpen(accessLogs, tuneScenario))
}

func onOpen[Log, Out any, In interface{ number() int }](open map[int]*Log, handle func(*Log, In) (Out, error)) func(In) (Out, error) {
	return func(in In) (out Out, err error) {
		if log := open[in.number()]; log != nil {
			return handle(log, in)
		}
		return out, message.New("tune.no_log")
	}
}

func openAccessLog(in tuneOpenInput) (accessLogInput, error) {
	play, err := policiesOf(in.Play)
	purpose := tune.Purpose{Play: play}
	if in.Plans != "" && err == nil {
		purpose.Plans = new(scenario.Server)
		*purpose.Plans, err = serverOf(in.Plans)
	}
	if err != nil {
		return accessLogInput{}, err
	}
	feeder, err := tune.NewFeeder(in.Selection, purpose)
	if err != nil {
		return accessLogInput{}, err
	}
	debug.SetMemoryLimit(softMemoryLimit)
	lastAccessLog++
	feeders[lastAccessLog] = feeder
	return accessLogInput{lastAccessLog}, nil
}

func addPiece(input []byte) (call.None, error) {
	line, piece, _ := bytes.Cut(input, []byte("\n"))
	var header pieceHeader
	if err := json.Unmarshal(line, &header); err != nil {
		return call.None{}, err
	}
	add := func(f *tune.Feeder, in pieceHeader) (call.None, error) {
		return call.None{}, f.Add(piece, in.Stored, in.Last)
	}
	return onOpen(feeders, add)(header)
}

func addSample(f *tune.Feeder, _ accessLogInput) (call.None, error) {
	var text []byte
	for _, request := range sample.Requests(1, 200, 8) {
		text = request.AppendLine(text)
	}
	f.Open("sample.log", "")
	return call.None{}, f.Add(text, int64(len(text)), true)
}

func finishAccessLog(f *tune.Feeder, in accessLogInput) (call.None, error) {
	delete(feeders, in.Log)
	log, err := f.Finish()
	accessLogs[in.Log] = log
	return call.None{}, err
}

func policyOf(text string) (tune.Policy, error) {
	if tune.LooksLikeRate(text) {
		return tune.ParseRate(text)
	}
	opened, err := open.Text([]byte(text), gateway.ImportOptions{})
	return tune.Policy{Servers: opened.Scenario.Servers, Warnings: opened.Warnings}, err
}

func policiesOf(texts []string) (policies []tune.Policy, err error) {
	for _, text := range texts {
		policy, err := policyOf(text)
		if err != nil {
			return nil, err
		}
		policies = append(policies, policy)
	}
	return policies, nil
}

func tryPolicies(l *tune.Log, in tuneTryInput) (*tune.Report, error) {
	policies, err := policiesOf(in.Policies)
	if err != nil {
		return nil, err
	}
	return l.Try(in.Question, policies)
}

// advisedScenario is what a search advises, as one scenario.
func advisedScenario(l *tune.Log, in tuneSearchInput) (s scenario.Scenario, err error) {
	report, err := l.Search(in.Question)
	if err != nil {
		return s, err
	}
	policy, err := l.Advised(report)
	if err != nil {
		return s, err
	}
	return l.Scenario(policy), nil
}

func tuneScenario(l *tune.Log, in tuneScenarioInput) (scenario.Scenario, error) {
	policy, err := policyOf(in.Policy)
	switch {
	case err != nil:
		return scenario.Scenario{}, err
	case in.Caller != "":
		return l.CallerScenario(in.Caller, policy)
	}
	return l.Scenario(policy), nil
}
