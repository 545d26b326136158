package nginx

import (
	"path"
	"regexp"
	"strings"

	"ratescope/internal/gateway/config"
)

var (
	// stockFile matches the files and folders that come with nginx and Certbot. They hold no limits.
	stockFile = regexp.MustCompile(`(^|/)(mime\.types|(proxy|fastcgi|uwsgi|scgi)_params|(fastcgi|fastcgi-php|options-ssl-nginx|snakeoil)\.conf|` +
		`modules(-enabled)?/[^/]*)$`)
	// otherTopic matches the names of files that are about something else than limits or routes.
	otherTopic = regexp.MustCompile(`(?i)ssl|tls|cert|proxy|cgi|uwsgi|header|cors|csp|hsts|gzip|brotli|compress|mime|` +
		`(^|[^a-z])log|cache|expires|upstream|resolver|websocket|charset`)
	limitTopic = regexp.MustCompile(`(?i)limit|throttl|ddos|flood|real.?ip|\*`)
)

// isAboutOtherThings judges an include that is missing by its name.
func isAboutOtherThings(pattern string) bool {
	return otherTopic.MatchString(path.Base(pattern)) && !limitTopic.MatchString(pattern)
}

// includeCost is what each include counts for against config.MaxBytes, so that including empty files has a limit too.
const includeCost = 100

// loader reads a configuration with its includes. An include that finds nothing stays as a directive.
type loader struct {
	open   config.Open
	isDump bool
	bytes  int
	read   map[string]bool
}

// load reads files, fragments, or the output of nginx -T.
func load(input config.Input) (all []*directive, err error) {
	l := loader{read: map[string]bool{}}
	for _, given := range input.Files {
		files := splitDump(given)
		if l.open, l.isDump = input.Open, len(files) > 1; l.isDump || l.open == nil {
			l.open = config.Among(files[1:])
		}
		for _, file := range files {
			if l.read[file.Name] && file.Name != "" {
				continue
			}
			directives, err := l.file(file, 0)
			if err != nil {
				return nil, err
			}
			all = append(all, directives...)
		}
	}
	return all, nil
}

// splitDump cuts the output of nginx -T into its files. The first is what came before them.
func splitDump(given config.File) []config.File {
	var files []config.File
	var body strings.Builder
	name := given.Name
	for line := range strings.Lines(given.Text) {
		if next, found := strings.CutPrefix(strings.TrimSpace(line), "# configuration file "); found && strings.HasSuffix(next, ":") {
			if files == nil {
				name = ""
			}
			files = append(files, config.File{Name: name, Text: body.String()})
			name = strings.TrimSuffix(next, ":")
			body.Reset()
		} else if strings.HasPrefix(line, "nginx: ") || strings.HasSuffix(strings.TrimSpace(line), "nginx -T") {
			body.WriteByte('\n')
		} else {
			body.WriteString(line)
		}
	}
	return append(files, config.File{Name: name, Text: body.String()})
}

func (l *loader) file(file config.File, depth int) ([]*directive, error) {
	l.read[file.Name], file.Text = true, config.Tidy(file.Text)
	s := newScanner(file, l.include)
	if l.bytes += len(file.Text) + includeCost; l.bytes > config.MaxBytes+includeCost {
		return nil, s.Fault("gateway.too_large", "megabytes", config.MaxBytes/1_000_000)
	}
	return s.directives(nil, depth)
}

func (l *loader) include(d *directive, depth int) (all []*directive, err error) {
	pattern := d.arg(0)
	files := l.open(pattern)
	// A dump is complete, so a wildcard that finds nothing in it found nothing on the server either.
	if len(files) == 0 && !stockFile.MatchString(pattern) && !(l.isDump && strings.Contains(pattern, "*")) {
		return []*directive{d}, nil
	}
	for _, file := range files {
		directives, err := l.file(file, depth)
		if err != nil {
			return nil, err
		}
		all = append(all, directives...)
	}
	return all, nil
}
