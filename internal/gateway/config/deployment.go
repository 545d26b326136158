package config

import (
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
)

// Input is a configuration for a gateway's reader, tidied and with its placeholders filled or marked.
type Input struct {
	// Files are those that no other includes, to be read as one. A paste is a single file without a name.
	Files []File
	// Open finds what they include: snippets, lists and maps.
	Open Open
}

// Deployment is a whole configuration as one server, with all its hosts.
type Deployment struct {
	// Server is as a person would write it: defaults left out, and short forms wherever they are exact.
	Server scenario.Server
	// Places has the line that applies each of the server's limits.
	Places []Place
	Sites  []SiteOf
	// Explanation says what the table of limits does not show, and what is assumed.
	Explanation Notes
	// Unknown has each line that makes some requests unknown.
	Unknown Notes
	Traps   []Trap
	// Proxy names the one that the policy is of, where a mesh has many.
	Proxy string

	// The rest serves the traps that all gateways share, and a reader may leave it out.

	// OwnTraps are the codes of those that the reader looks for itself, since it sees more: that a request without a key
	// is turned away before any limit, say.
	OwnTraps []string
	// Routes are paths that the configuration names, whether or not the policy needs them.
	Routes []RouteOf
	// Serves reports whether a request that no limit refuses goes on to a backend.
	Serves func(*match.Request) bool
	// Replicas is how many copies of the gateway run, and OnlyIPv4 says that it listens on no IPv6 address.
	Replicas int64
	OnlyIPv4 bool
}

// KeyTraps are the shared traps about a request without its key.
var KeyTraps = []string{"lint.empty_key", "lint.shared_key"}

// RouteOf is a path, or a pattern of paths, on one site.
type RouteOf struct {
	Host, Path string
}

// SiteOf is a server block, a frontend or a host's routers.
type SiteOf struct {
	Name string
	// Host is a Host header that reaches it, and When holds for exactly the requests that do.
	Host string
	When *match.Condition
}

// Severity is how much a trap matters.
type Severity string

// An Error defeats a limit or stops the gateway. A Warning is likely to surprise, and a Hint is worth knowing.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Hint    Severity = "hint"
)

// Severities are in order, the worst first.
var Severities = []Severity{Error, Warning, Hint}

// Trap is a mistake in a configuration.
type Trap struct {
	Note
	// Code is that of Says, unless it is set.
	Code     string          `json:"code"`
	Severity Severity        `json:"severity"`
	Fix      message.Message `json:"fix"`
	// Edits carry the fix out, where it is one clear change.
	Edits []Edit `json:"edits,omitempty"`
}

// Edit replaces the first Old on a line by New. Without Old, it adds New as a line of its own after that one.
type Edit struct {
	Place
	Old string `json:"old,omitempty"`
	New string `json:"new"`
}

// A placeholder without a value reaches a reader as its name between these marks: one word, in any gateway's syntax.
const unsetStart, unsetEnd = "__unset_", "_tesnu__"

// MarkUnset is the word that stands for a placeholder without a value.
func MarkUnset(name string) string { return unsetStart + name + unsetEnd }

// Unset finds a placeholder without a value in an argument. A reader asks this of each argument that can change a limit.
func Unset(argument string) (name string, found bool) {
	_, rest, _ := strings.Cut(argument, unsetStart)
	name, _, found = strings.Cut(rest, unsetEnd)
	return name, found
}
