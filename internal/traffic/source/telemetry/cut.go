package telemetry

import (
	"bytes"
	"encoding/json"

	"ratescope/internal/message"
)

// MaxRecordBytes bounds one line or JSON object, which is parsed whole.
const MaxRecordBytes = 32 << 20

// sink takes the records of a file.
type sink interface {
	// object gets what stood before it on its line, such as a container's name.
	object(o object, prefix string)
	line(text string)
	damaged()
}

// cutter finds a file's records: lines of text, and JSON objects on one line or on many, alone or in a list.
// A damaged record costs only itself.
type cutter struct {
	// rest is a line whose end has not come.
	rest []byte
	// open is an object that began on an earlier line, at the column indent.
	open   []byte
	indent int
}

func (c *cutter) cut(piece []byte, last bool, to sink) error {
	for {
		// A progress bar ends its lines with a carriage return alone.
		end := bytes.IndexAny(piece, "\r\n")
		ended := end >= 0
		if !ended {
			end = len(piece)
		}
		if c.rest = append(c.rest, piece[:end]...); len(c.rest)+len(c.open) > MaxRecordBytes {
			return message.New("telemetry.record_too_large", "megabytes", MaxRecordBytes>>20)
		}
		if !ended {
			break
		}
		c.take(c.rest, to)
		c.rest, piece = c.rest[:0], piece[end+1:]
	}
	if last && len(c.rest) > 0 {
		c.take(c.rest, to)
	}
	if last && c.open != nil {
		to.damaged()
	}
	return nil
}

func (c *cutter) take(line []byte, to sink) {
	line = bytes.TrimRight(bytes.TrimLeft(line, "\ufeff\x00"), " \t")
	text := bytes.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	if c.open != nil {
		if closes := bytes.HasPrefix(text, []byte("}")); indent > c.indent || closes || len(text) == 0 {
			if c.open = append(c.open, line...); closes && indent <= c.indent {
				c.close(to)
			}
			return
		}
		c.open = nil
		to.damaged()
	}
	switch start := bytes.TrimLeft(text, "[, "); {
	case len(bytes.Trim(text, "[],")) == 0:
	case string(start) == "{":
		c.open, c.indent = []byte("{"), indent
	case bytes.HasPrefix(start, []byte(`{"`)), bytes.HasPrefix(start, []byte(`{ "`)):
		if !decode(start, "", to) {
			to.damaged()
		}
	default:
		if at := bytes.Index(text, []byte(`{"`)); at < 0 || !json.Valid(text[at:]) || clientLine(string(text[:at])) != nil {
			to.line(string(text))
		} else {
			decode(text[at:], string(text[:at]), to)
		}
	}
}

// close takes an object that was printed over many lines. In a list, its last line may open the next.
func (c *cutter) close(to sink) {
	text, opensNext := bytes.CutSuffix(c.open, []byte("{"))
	if c.open = nil; !decode(text, "", to) {
		to.damaged()
	}
	if opensNext {
		c.open = []byte("{")
	}
}

// decode reads the objects of one line, and reports whether that was all of it.
func decode(text []byte, prefix string, to sink) bool {
	for len(text) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		var o object
		if decoder.Decode(&o) != nil {
			return false
		}
		to.object(o, prefix)
		text = bytes.TrimLeft(text[decoder.InputOffset():], " ,]")
	}
	return true
}
