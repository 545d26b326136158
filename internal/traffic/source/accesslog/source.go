package accesslog

import (
	"bytes"

	"ratescope/internal/traffic/record"
)

// Exchanges visits the chunk's requests, and then a broken exchange for each line that is not one.
// A request that is timed to the second spans all of that second.
func (c *Cutter) Exchanges(chunk Chunk, visit func(*record.Exchange)) {
	var exchange record.Exchange
	tally := chunk.Each(func(e *Entry) {
		end := e.At + e.Duration
		if e.WholeSecond {
			end += second - 1
		}
		exchange = record.Exchange{
			Timeline: record.Between(e.At, end), Address: string(e.Address), Key: string(e.Key),
			Method: string(e.Method), URL: e.url(), Status: e.Status, Broken: len(e.Path) == 0, WholeSeconds: e.WholeSecond,
		}
		visit(&exchange)
	})
	exchange = record.Exchange{Broken: true, Place: record.Place{Member: c.Member, Line: c.lines + max(tally.FirstSkippedLine, 1)}}
	c.lines += tally.Lines
	for range tally.Skipped {
		visit(&exchange)
	}
}

func (e *Entry) url() string {
	url := string(e.Path)
	if len(e.Host) > 0 {
		url = "https://" + string(e.Host) + url
	}
	if query, _, _ := bytes.Cut(e.query, []byte(" ")); len(query) > 0 {
		url += "?" + string(query)
	}
	return url
}
