package wasmapi

import (
	"ratescope/internal/message"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/inspect"
	"ratescope/internal/traffic/record"
	"ratescope/internal/traffic/replay"
	"ratescope/internal/traffic/source/har"
	"ratescope/internal/traffic/source/lines"
	"ratescope/internal/wasmapi/call"
)

// captures holds the open logs by number. Their requests stay in the core, already free of credentials:
// a view holds only their ids, and fetches the rows that are on screen.
var (
	captures    = map[int]*openLog{}
	lastCapture int
)

type openLog struct {
	*inspect.Capture
	// lines reads the access log or the telemetry, if the file is either.
	lines lines.Reader
	// har reads a HAR file. attached has the bodies that its archive holds, until it ends.
	har      har.Reader
	attached map[string]string
}

// logInput names an open log. The input of every call on one embeds it.
type logInput struct {
	Log int `json:"log"`
}

func (in logInput) open() (*openLog, error) {
	if open := captures[in.Log]; open != nil {
		return open, nil
	}
	return nil, message.New("inspect.no_such_log")
}

type openInput struct {
	Live bool `json:"live"`
	// Year is for an access log that leaves it out.
	Year int `json:"year,omitempty"`
}

// opened is a new, empty log, and what the core wants to be sent.
type opened struct {
	Log                int `json:"log"`
	MaxFileBytes       int `json:"max_file_bytes"`
	MaxAttachmentBytes int `json:"max_attachment_bytes"`
	// MaxBodyLength is where a body is cut.
	MaxBodyLength int `json:"max_body_length"`
}

type forgetInput struct {
	logInput
	Before float64 `json:"before_ms"`
}

type listInput struct {
	logInput
	inspect.Filter
}

type rowsInput struct {
	logInput
	// IDs of requests that have been dropped are passed over.
	IDs []int `json:"ids"`
}

type detailInput struct {
	logInput
	ID int `json:"id"`
}

// reportInput may ask for more budgets to be searched than a report searches unasked: all, or one more.
type reportInput struct {
	logInput
	All    bool `json:"all,omitempty"`
	Budget int  `json:"budget,omitempty"`
}

type replayInput struct {
	logInput
	Budget int `json:"budget"`
}

func init() {
	call.Register("traffic.open", openTraffic)
	call.RegisterBytes("traffic.add", addTraffic)
	call.Register("traffic.close", func(in logInput) (call.None, error) {
		delete(captures, in.Log)
		return call.None{}, nil
	})
	onCapture("traffic.forget", func(c *inspect.Capture, in forgetInput) (traffic.Counts, error) {
		c.Forget(int64(max(0, min(in.Before, 7e12))) * traffic.Millisecond)
		return c.Counts, nil
	})
	call.Register("traffic.read_policy", readPolicy)
	onCapture("traffic.use_policy", usePolicy)
	onCapture("traffic.list", func(c *inspect.Capture, in listInput) ([]int, error) { return c.List(in.Filter), nil })
	onCapture("traffic.rows", func(c *inspect.Capture, in rowsInput) ([]inspect.Row, error) { return c.Rows(in.IDs), nil })
	onCapture("traffic.detail", func(c *inspect.Capture, in detailInput) (*inspect.Detail, error) { return c.Detail(in.ID) })
	onCapture("traffic.outline", func(c *inspect.Capture, _ logInput) (*inspect.Report, error) { return c.Outline(), nil })
	onCapture("traffic.report", reportTraffic)
	onCapture("traffic.replay", func(c *inspect.Capture, in replayInput) (*replay.Replay, error) { return c.Replay(in.Budget) })
	onCapture("traffic.markdown", func(c *inspect.Capture, _ logInput) (string, error) { return c.Markdown(), nil })
}

type onLog interface {
	open() (*openLog, error)
}

// onCapture registers a call whose input embeds logInput.
func onCapture[In onLog, Out any](name string, handle func(*inspect.Capture, In) (Out, error)) {
	call.Register(name, func(in In) (out Out, err error) {
		open, err := in.open()
		if err != nil {
			return out, err
		}
		return handle(open.Capture, in)
	})
}

func reportTraffic(c *inspect.Capture, in reportInput) (*inspect.Report, error) {
	if in.All {
		c.SearchAll()
	}
	if in.Budget != 0 {
		// A live capture may have dropped the budget, and then the report no longer lists it.
		_, _ = c.Search(in.Budget)
	}
	return c.Report(), nil
}

func openTraffic(in openInput) (opened, error) {
	c := inspect.NewFile()
	if in.Live {
		c = inspect.NewLive()
	}
	lastCapture++
	captures[lastCapture] = &openLog{Capture: c, lines: lines.Reader{Year: in.Year}}
	return opened{lastCapture, har.MaxFileBytes, har.MaxAttachmentBytes, record.MaxBodyLength}, nil
}

// addTraffic takes the log's number as one field, and then a whole HAR, such as a live capture's latest entries.
func addTraffic(input []byte) (traffic.Counts, error) {
	c, text, err := addressed(input)
	if err != nil {
		return traffic.Counts{}, err
	}
	err = new(har.Reader).Feed(string(text), true, c.Add)
	return c.Counts, err
}
