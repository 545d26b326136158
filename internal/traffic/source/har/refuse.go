package har

import (
	"bytes"
	"strings"

	"ratescope/internal/message"
)

const (
	// MaxFileBytes is the largest file that is read.
	MaxFileBytes = 250 << 20
	// MaxAttachmentBytes is as much as is read of a body that an archive holds beside it.
	MaxAttachmentBytes = 1 << 20
)

// TooLarge is the error for a file of over MaxFileBytes.
func TooLarge() error { return message.New("har.too_large", "megabytes", MaxFileBytes>>20) }

// refusal says why a file cannot be read, from its first characters and whether it is JSON.
// It never quotes the file, which may hold credentials.
func refusal(head string, isJSON bool) error {
	head = strings.TrimSpace(head)
	switch {
	case head == "":
		return message.New("har.empty")
	case isJSON:
		return message.New("har.no_entries")
	case strings.HasPrefix(head, "PK\x03\x04"), head[0] == 0x1f, strings.HasPrefix(head, "7z"), strings.HasPrefix(head, "Rar!"):
		return message.New("har.compressed")
	case strings.Contains(head, "\x00"):
		return message.New("har.not_utf8")
	case head[0] == '{':
		return message.New("har.damaged")
	}
	return message.New("har.not_json")
}

// Looks reports whether a file starts as nearly every HAR file does, which spares trying other formats on it.
func Looks(head []byte) bool {
	start := bytes.Join(bytes.Fields(head[:min(len(head), 64)]), nil)
	return bytes.HasPrefix(start, []byte(`{"log":{"version"`))
}

// InArchive picks the HAR file among the names of an archive's members.
func InArchive(names []string) (string, error) {
	var found []string
	for _, name := range names {
		// macOS packs a file of attributes beside each of the real ones.
		if strings.HasSuffix(strings.ToLower(name), ".har") && !strings.HasPrefix(name, "__MACOSX/") {
			found = append(found, name)
		}
	}
	switch len(found) {
	case 0:
		return "", message.New("har.not_in_archive")
	case 1:
		return found[0], nil
	}
	return "", message.New("har.several_in_archive", "count", len(found))
}
