package tune

import (
	"strings"

	"ratescope/internal/message"
)

// maxNamedFiles is how many of an archive's unread members are named in words. The JSON has them all.
const maxNamedFiles = 5

// unreadFiles are the members of archives that hold something, but no log that can be read. Those nearest to a log come first.
func (l *Log) unreadFiles() []File {
	var near, far []File
	for _, file := range l.files {
		switch {
		case file.Refusal == nil || file.Refusal.Code == "log.empty":
		case isNoLog(file):
			far = append(far, file)
		default:
			near = append(near, file)
		}
	}
	return append(near, far...)
}

func (l *Log) memberWarnings() []message.Message {
	var warnings []message.Message
	unread := l.unreadFiles()
	for _, file := range unread[:min(len(unread), maxNamedFiles)] {
		warnings = append(warnings, message.New("tune.warn.member", "file", file.Name, "cause", *file.Refusal))
	}
	if len(unread) > maxNamedFiles {
		warnings = append(warnings, message.New("tune.warn.members", "files", len(unread)-maxNamedFiles))
	}
	return warnings
}

func (l *Log) noneInArchive() error {
	unread := l.unreadFiles()
	if first := unread[0]; len(unread) == 1 || !isNoLog(first) {
		return message.New("tune.in_file", "file", first.Name, "cause", *first.Refusal)
	}
	var names []string
	for _, file := range unread[:min(len(unread), maxNamedFiles)] {
		names = append(names, file.Name)
	}
	return message.New("tune.none_in_archive", "files", strings.Join(names, ", "))
}

func isNoLog(file File) bool { return file.Refusal.Code == "log.other_file" }
