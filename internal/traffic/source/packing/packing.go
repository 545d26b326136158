// Package packing names the archive or compression format of a file from its first bytes.
package packing

import "ratescope/internal/message"

// Format is a format's usual name. These four are read.
type Format string

const (
	Gzip Format = "gzip"
	Zstd Format = "zstd"
	Zip  Format = "zip"
	Tar  Format = "tar"
)

// HeadLength is how much of a file Of needs.
const HeadLength = 512

var signatures = []struct {
	format Format
	at     int
	magic  string
}{
	{Gzip, 0, "\x1f\x8b"}, {Zstd, 0, "\x28\xb5\x2f\xfd"}, {Zip, 0, "PK\x03\x04"}, {Zip, 0, "PK\x05\x06"},
	{Tar, 257, "ustar\x00"}, {Tar, 257, "ustar  \x00"},
	{"bzip2", 4, "1AY&SY"}, {"xz", 0, "\xfd7zXZ\x00"}, {"7z", 0, "7z\xbc\xaf\x27\x1c"}, {"RAR", 0, "Rar!\x1a\x07"},
	{"LZ4", 0, "\x04\x22\x4d\x18"}, {"lzip", 0, "LZIP\x01"}, {"LZMA", 0, "\x5d\x00\x00"}, {"lzop", 0, "\x89LZO"},
	{"compress (.Z)", 0, "\x1f\x9d"}, {"Snappy", 4, "sNaPpY"}, {"CAB", 0, "MSCF\x00"}, {"cpio", 0, "07070100"}, {"cpio", 0, "\xc7\x71"},
	{"Parquet", 0, "PAR1\x15"},
}

// Of is empty for a file that is not packed.
func Of(head []byte) Format {
	for _, s := range signatures {
		if end := s.at + len(s.magic); end <= len(head) && string(head[s.at:end]) == s.magic {
			return s.format
		}
	}
	return ""
}

// Refusal is for a file that is still packed once all that can be unpacked has been.
func Refusal(format Format) error {
	switch format {
	case Gzip, Zstd, Zip, Tar:
		return message.New("log.packed_deep", "format", string(format))
	}
	return message.New("log.packed", "format", string(format))
}
