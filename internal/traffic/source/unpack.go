package source

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ratescope/internal/traffic/source/packing"
)

// maxZipBytes bounds a zip, which is held whole because its list of members comes last.
const maxZipBytes = 1 << 30

// Text is the UTF-8 of a file, or of one member of an archive. It can be read until the next is asked for.
type Text struct {
	io.Reader
	// Member is empty unless the text is in an archive.
	Member string
}

// Texts unpacks a file: gzip or zstd, then tar or zip, then gzip or zstd again around each member.
// An error is the last thing that it gives. web/tune/plain.ts does the same for browsers.
func Texts(file io.Reader) iter.Seq2[Text, error] {
	return func(yield func(Text, error) bool) {
		member := func(name string, stored io.Reader) bool {
			// macOS packs a file of attributes beside each of the real ones.
			if base := path.Base(name); strings.HasPrefix(base, "._") || base == ".DS_Store" {
				return true
			}
			plain, err := decompressed(stored)
			if err != nil {
				yield(Text{Member: name}, err)
				return false
			}
			return yield(Text{asUTF8(plain), name}, nil)
		}
		plain, err := decompressed(file)
		switch {
		case err != nil:
		case formatOf(plain) == packing.Tar:
			err = eachInTar(plain, member)
		case formatOf(plain) == packing.Zip:
			err = eachInZip(plain, member)
		default:
			yield(Text{Reader: asUTF8(plain)}, nil)
		}
		if err != nil {
			yield(Text{}, err)
		}
	}
}

func formatOf(file *bufio.Reader) packing.Format {
	head, _ := file.Peek(packing.HeadLength)
	return packing.Of(head)
}

func decompressed(file io.Reader) (*bufio.Reader, error) {
	stored := bufio.NewReaderSize(&failsAgain{source: file}, 64<<10)
	var plain io.Reader
	var err error
	switch formatOf(stored) {
	case packing.Gzip:
		plain, err = gzip.NewReader(stored)
	case packing.Zstd:
		plain, err = zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	default:
		return stored, nil
	}
	return bufio.NewReader(&failsAgain{source: plain}), err
}

// failsAgain repeats an error, so that one met while peeking at a file's head is not lost.
type failsAgain struct {
	source io.Reader
	err    error
}

func (f *failsAgain) Read(buffer []byte) (count int, err error) {
	if f.err == nil {
		count, f.err = f.source.Read(buffer)
	}
	return count, f.err
}

func asUTF8(text *bufio.Reader) io.Reader {
	// The decoder would copy every byte of UTF-8 twice, in small pieces.
	if mark, _ := text.Peek(2); string(mark) != "\xff\xfe" && string(mark) != "\xfe\xff" {
		return text
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

func eachInTar(file io.Reader, visit func(string, io.Reader) bool) error {
	archive := tar.NewReader(file)
	for {
		header, err := archive.Next()
		switch {
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		case (header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeGNUSparse) && !visit(header.Name, archive):
			return nil
		}
	}
}

func eachInZip(file io.Reader, visit func(string, io.Reader) bool) error {
	data, err := io.ReadAll(io.LimitReader(file, maxZipBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxZipBytes {
		return errors.New("a zip of more than 1 GB must be unpacked first")
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		if member.FileInfo().IsDir() {
			continue
		}
		if isEncrypted := member.Flags&1 != 0; isEncrypted {
			return errors.New("a zip with a password must be unpacked first")
		}
		stored, err := member.Open()
		if err != nil {
			return err
		}
		if !visit(member.Name, stored) {
			return nil
		}
	}
	return nil
}
