package wasmapi

import (
	"bytes"
	"strconv"
	"unsafe"

	"ratescope/internal/message"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/source/har"
	"ratescope/internal/traffic/source/lines"
	"ratescope/internal/wasmapi/call"
)

// refuseInput describes a file that the browser could not read.
type refuseInput struct {
	// Reason is too_large, bad_archive for one that could not be unpacked, or no_log for an archive of other things.
	Reason string `json:"reason"`
}

type linesInput struct {
	logInput
	// Member names the log inside its archive, if any.
	Member string `json:"member,omitempty"`
}

// addedLines has the running totals, and says whether the text so far is a log.
type addedLines struct {
	traffic.Counts
	Recognised  bool `json:"recognised"`
	IsTelemetry bool `json:"is_telemetry"`
}

type archiveInput struct {
	Names []string `json:"names"`
}

func init() {
	call.Register("traffic.refuse", refuseFile)
	call.Register("traffic.har_in_archive", func(in archiveInput) (string, error) { return har.InArchive(in.Names) })
	call.RegisterBytes("traffic.holds_lines", lines.Holds)
	call.RegisterBytes("traffic.attach", attachBody)
	call.RegisterBytes("traffic.add_har", addHAR)
	call.Register("traffic.begin_lines", beginLines)
	call.RegisterBytes("traffic.add_lines", addLines)
}

func refuseFile(in refuseInput) (call.None, error) {
	switch in.Reason {
	case "bad_archive":
		return call.None{}, message.New("har.bad_archive")
	case "no_log":
		return call.None{}, message.New("log.not_in_archive")
	}
	return call.None{}, har.TooLarge()
}

// addressed splits an input into the log that its first field names, and the rest.
func addressed(input []byte) (*openLog, []byte, error) {
	number, rest, _ := bytes.Cut(input, []byte{0})
	log, _ := strconv.Atoi(string(number))
	open, err := logInput{log}.open()
	return open, rest, err
}

// attachBody takes the name of a body that an archive holds beside its HAR file as a second field, and then the body.
func attachBody(input []byte) (call.None, error) {
	open, rest, err := addressed(input)
	if err != nil {
		return call.None{}, err
	}
	if open.attached == nil {
		open.attached, open.har.Attached = map[string]string{}, func(name string) string { return open.attached[name] }
	}
	name, body, _ := bytes.Cut(rest, []byte{0})
	open.attached[string(name)] = string(body)
	return call.None{}, nil
}

// addHAR takes the next piece of a HAR file. An empty piece ends it.
func addHAR(input []byte) (traffic.Counts, error) {
	open, piece, err := addressed(input)
	if err != nil {
		return traffic.Counts{}, err
	}
	// Each call's input is its own, and nothing changes it, so the file need not be copied once more.
	text := unsafe.String(unsafe.SliceData(piece), len(piece))
	if err = open.har.Feed(text, text == "", open.Add); text == "" {
		open.har, open.attached = har.Reader{}, nil
	}
	return open.Counts, err
}

// beginLines starts an access log or telemetry, of which an archive may hold several.
func beginLines(in linesInput) (call.None, error) {
	open, err := in.open()
	if err == nil {
		open.lines = lines.Reader{Year: open.lines.Year, Member: in.Member}
	}
	return call.None{}, err
}

// addLines takes the next piece of that text. An empty piece ends the file.
func addLines(input []byte) (addedLines, error) {
	open, piece, err := addressed(input)
	if err != nil {
		return addedLines{}, err
	}
	err = open.lines.Feed(piece, len(piece) == 0, open.Add)
	return addedLines{open.Counts, open.lines.Recognised(), open.lines.IsTelemetry()}, err
}
