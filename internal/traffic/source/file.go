// Package source opens a file of traffic, whichever of the formats below it the file has.
package source

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ratescope/internal/message"
	"ratescope/internal/traffic/record"
	"ratescope/internal/traffic/source/har"
	"ratescope/internal/traffic/source/lines"
	"ratescope/internal/traffic/source/packing"
)

// File is the source of a HAR file, which may be gzipped or in a zip archive with its bodies, as Playwright
// writes it, or of access logs or telemetry, packed in any way that Texts reads. The year is for logs that leave it out.
func File(file io.Reader, year int) record.Source {
	return func(visit func(*record.Exchange)) error {
		buffered := bufio.NewReader(file)
		head, err := buffered.Peek(packing.HeadLength)
		switch {
		case errors.As(err, new(*fs.PathError)):
			return err
		case bytes.HasPrefix(head, []byte("PK")):
			return readZip(buffered, year, visit)
		case packing.Of(head) == packing.Gzip:
			unpacked, err := gzip.NewReader(buffered)
			if err != nil {
				return message.New("har.bad_archive")
			}
			return readText(unpacking{unpacked}, year, visit)
		}
		return readText(buffered, year, visit)
	}
}

func decoded(file io.Reader) io.Reader {
	return transform.NewReader(&bounded{source: file}, unicode.BOMOverride(transform.Nop))
}

func readText(file io.Reader, year int, visit func(*record.Exchange)) error {
	text := bufio.NewReaderSize(decoded(file), lines.HeadLength)
	head, err := text.Peek(lines.HeadLength)
	if err != nil && err != io.EOF {
		return err
	}
	isLog, err := lines.Holds(head)
	switch {
	case err != nil:
		return err
	case isLog:
		return readLogs(text, year, visit)
	}
	return har.Stream(text, nil)(visit)
}

func readLogs(file io.Reader, year int, visit func(*record.Exchange)) error {
	var all bounded
	found := false
	for text, err := range Texts(file) {
		if err != nil {
			return message.New("har.bad_archive")
		}
		all.source = unpacking{text}
		reader := lines.Reader{Year: year, Member: text.Member}
		if err := reader.Source(&all)(visit); err != nil {
			return err
		}
		found = found || reader.Recognised()
	}
	if !found {
		return message.New("log.not_in_archive")
	}
	return nil
}

func readZip(file io.Reader, year int, visit func(*record.Exchange)) error {
	data, err := io.ReadAll(&bounded{source: file})
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return message.New("har.bad_archive")
	}
	var names []string
	for _, member := range archive.File {
		names = append(names, member.Name)
	}
	name, err := har.InArchive(names)
	if refusal, _ := errors.AsType[message.Message](err); refusal.Code == "har.not_in_archive" {
		return readLogs(bytes.NewReader(data), year, visit)
	}
	if err != nil {
		return err
	}
	member, err := archive.Open(name)
	if err != nil {
		return message.New("har.bad_archive")
	}
	defer member.Close()
	return har.Stream(decoded(unpacking{member}), attachmentsIn(archive, path.Dir(name)))(visit)
}

func attachmentsIn(archive fs.FS, folder string) har.Attachments {
	// Entries may share an attachment, so the total is bounded too.
	left := int64(4 * har.MaxFileBytes)
	return func(name string) string {
		member, err := archive.Open(path.Join(folder, name))
		if err != nil {
			return ""
		}
		defer member.Close()
		var body strings.Builder
		// What unpacks before a fault is still of use.
		read, _ := io.Copy(&body, io.LimitReader(member, min(left, har.MaxAttachmentBytes)))
		left -= read
		return body.String()
	}
}

// bounded fails once the limit of a file's size is passed, as an archive's own figures cannot be trusted.
type bounded struct {
	source io.Reader
	size   int
}

func (b *bounded) Read(buffer []byte) (int, error) {
	count, err := b.source.Read(buffer)
	b.size += count
	if b.size > har.MaxFileBytes {
		return 0, har.TooLarge()
	}
	return count, err
}

// unpacking blames the archive for any fault in reading from it.
type unpacking struct{ source io.Reader }

func (u unpacking) Read(buffer []byte) (int, error) {
	count, err := u.source.Read(buffer)
	if err != nil && err != io.EOF && !errors.As(err, new(message.Message)) {
		return count, message.New("har.bad_archive")
	}
	return count, err
}
