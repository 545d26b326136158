// Package lines reads traffic that comes as lines of text, in pieces. It gives a server's access log and a client's
// telemetry each to its own reader, so that the command and the page choose alike.
package lines

import (
	"io"

	"ratescope/internal/traffic/record"
	"ratescope/internal/traffic/source/accesslog"
	"ratescope/internal/traffic/source/har"
	"ratescope/internal/traffic/source/telemetry"
)

// HeadLength is how much of a text's start tells its format.
const HeadLength = 1 << 16

// Holds reports whether a file that starts so is for this package, and not a HAR file.
func Holds(head []byte) (bool, error) {
	if har.Looks(head) {
		return false, nil
	}
	isLog, err := accesslog.Holds(head)
	return err == nil && (isLog || telemetry.Looks(head, 1) || telemetry.MayFollow(head)), err
}

// Reader reads one text.
type Reader struct {
	// Year is for a log that leaves it out.
	Year int
	// Member names the text inside its archive, if any. It may then be neither, and is passed over.
	Member string

	head      []byte
	accessLog *accesslog.Cutter
	telemetry *telemetry.Reader
}

// Feed takes the next piece.
func (r *Reader) Feed(piece []byte, last bool, visit func(*record.Exchange)) error {
	if r.accessLog == nil && r.telemetry == nil {
		if r.head = append(r.head, piece...); len(r.head) < HeadLength && !last {
			return nil
		}
		piece, r.head = r.head, nil
		r.choose(piece[:min(len(piece), HeadLength)])
	}
	if r.accessLog != nil {
		return r.accessLog.Feed(piece, last, func(chunk accesslog.Chunk) error {
			r.accessLog.Exchanges(chunk, visit)
			return nil
		})
	}
	if err := r.telemetry.Feed(piece, last); err != nil || !last {
		return err
	}
	if r.Member != "" && !r.telemetry.HasRequests() {
		return nil
	}
	return r.telemetry.End(visit)
}

func (r *Reader) choose(head []byte) {
	if telemetry.Looks(head, 1) || telemetry.MayFollow(head) && !accesslog.Looks(head) {
		r.telemetry = new(telemetry.Reader)
	} else {
		r.accessLog = &accesslog.Cutter{Options: accesslog.Options{Year: r.Year}, Member: r.Member}
	}
}

// IsTelemetry reports whether the text so far has shown a client's requests.
func (r *Reader) IsTelemetry() bool { return r.telemetry != nil && r.telemetry.HasRequests() }

// Recognised reports whether the text so far is of either kind.
func (r *Reader) Recognised() bool {
	return r.IsTelemetry() || r.accessLog != nil && r.accessLog.Recognised()
}

// Source streams a whole text.
func (r *Reader) Source(text io.Reader) record.Source {
	return func(visit func(*record.Exchange)) error {
		piece := make([]byte, HeadLength)
		for {
			n, err := text.Read(piece)
			if err != nil && err != io.EOF {
				return err
			}
			last := err == io.EOF
			if err := r.Feed(piece[:n], last, visit); err != nil || last {
				return err
			}
		}
	}
}
