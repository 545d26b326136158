package har

import (
	"bytes"
	"io"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/traffic/record"
	"ratescope/internal/traffic/source/jsontext"
)

const (
	// maxTextLength is as much of one JSON string as is read. A download's body can be most of a file.
	maxTextLength = 4 << 20
	// headLength is how much of a file's start says what is wrong with it.
	headLength = 4 << 10
	// joinedLength is enough of a piece to finish most entries that the piece before cut short.
	joinedLength = 64 << 10
)

// Bytes is the source of a HAR file that is in memory.
func Bytes(data []byte) record.Source {
	if len(data) > MaxFileBytes {
		return func(func(*record.Exchange)) error { return TooLarge() }
	}
	return func(visit func(*record.Exchange)) error { return Stream(bytes.NewReader(data), nil)(visit) }
}

// Stream is the source of a HAR file in UTF-8.
func Stream(file io.Reader, attached Attachments) record.Source {
	return func(visit func(*record.Exchange)) error {
		reader, buffer := Reader{Attached: attached}, make([]byte, 64<<10)
		for {
			count, err := file.Read(buffer)
			if err != nil && err != io.EOF {
				return err
			}
			if fault := reader.Feed(string(buffer[:count]), err == io.EOF, visit); fault != nil || err == io.EOF {
				return fault
			}
		}
	}
}

// Attachments gives the bodies that an archive holds beside its HAR file, by name, or "".
type Attachments func(name string) string

// Reader takes a HAR file in pieces of any size, and holds little more than one entry at a time. Its zero value is ready.
type Reader struct {
	// Attached may be nil.
	Attached Attachments

	// scanner has what is left of the text that was last read, and waiting the pieces that have come since.
	scanner jsontext.Scanner
	waiting []byte
	head    string
	// begun says that the file's value has been entered, and atMember that a member of it, or of its log or entries, is next.
	begun, atMember, hasEntries bool
	entry                       Entry
	exchange                    record.Exchange
}

// Feed visits each entry that the piece completes, however broken. A file may turn out to be damaged after some visits.
func (r *Reader) Feed(piece string, last bool, visit func(*record.Exchange)) error {
	// Only the start of a large piece is copied, to join what was left over. The rest is read where it lies.
	if s := &r.scanner; len(piece) > 2*joinedLength {
		start := piece[:joinedLength]
		if err := r.join(start, false, visit); err != nil {
			return err
		}
		read := len(start)
		if len(r.waiting) == 0 && strings.HasSuffix(start, s.Text) {
			read, s.Text = read-len(s.Text), ""
		}
		piece = piece[read:]
	}
	return r.join(piece, last, visit)
}

// join reads a piece after what is left of those before it.
func (r *Reader) join(piece string, last bool, visit func(*record.Exchange)) error {
	s := &r.scanner
	// An entry that was cut short is read again once there is twice as much text, which keeps the time linear.
	if !last && len(r.waiting)+len(piece) < max(len(s.Text), headLength) {
		r.waiting = append(r.waiting, piece...)
		return nil
	}
	if s.Text, r.waiting = s.Text+string(r.waiting)+piece, r.waiting[:0]; r.head == "" {
		s.Text = strings.TrimPrefix(s.Text, "\ufeff")
		r.head = strings.Clone(s.Text[:min(len(s.Text), headLength)])
	}
	if last {
		// Only what follows a number or a word shows that it is whole.
		s.Text += " "
	}
	fault := r.read(visit)
	switch {
	case fault == jsontext.TooDeep:
		return message.New("har.too_deep", "levels", jsontext.MaxDepth)
	case fault == jsontext.Damaged || last && (fault == jsontext.CutShort || !r.hasEntries):
		return refusal(r.head, fault == jsontext.NoFault)
	}
	return nil
}

// read takes steps until the text ends, and keeps the text of a step that it could not finish.
func (r *Reader) read(visit func(*record.Exchange)) jsontext.Fault {
	s := &r.scanner
	for !r.begun || s.Depth() > 0 {
		before := *s
		if atMember := r.step(visit); s.Fault == jsontext.NoFault {
			r.begun, r.atMember = true, atMember
			continue
		}
		fault, rest := s.Fault, s.Text[before.At:]
		if s.OpenString > 0 && len(s.Text)-s.OpenString > maxTextLength {
			rest = withStringCut(rest, s.OpenString-before.At+maxTextLength)
		}
		*s = before
		s.Text, s.At = rest, 0
		return fault
	}
	if s.Peek(); s.At < len(s.Text) {
		return jsontext.Damaged
	}
	s.Text, s.At = "", 0
	return jsontext.NoFault
}

// step reads one member or the punctuation after it, and says whether a member is next.
func (r *Reader) step(visit func(*record.Exchange)) (atMember bool) {
	const inFile, inLog = 1, 2
	s := &r.scanner
	switch {
	case !r.begun:
		return s.Enter('{')
	case !r.atMember:
		return s.Next()
	case s.Depth() == inFile:
		if key(s) == "log" {
			return s.Enter('{')
		}
	case s.Depth() == inLog:
		if key(s) == "entries" && s.Peek() == '[' {
			r.hasEntries = true
			return s.Enter('[')
		}
	default:
		if r.entry.read(s); s.Fault == jsontext.NoFault {
			r.entry.fill(&r.exchange, r.Attached)
			visit(&r.exchange)
		}
		return false
	}
	s.Skip()
	return false
}

// withStringCut drops the end of a text that stops inside a string. It leaves an escape open only if the text did.
func withStringCut(text string, length int) string {
	openEscape := func(text string) int { return (len(text) - len(strings.TrimRight(text, `\`))) % 2 }
	return text[:length-openEscape(text[:length])] + text[len(text)-openEscape(text):]
}
