package old

import (
	"path"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// harmless are the files and folders that come with nginx and Certbot. They hold no limits, so nothing is lost without them.
var harmless = []string{
	"mime.types", "proxy_params", "fastcgi_params", "fastcgi.conf", "fastcgi-php.conf", "uwsgi_params", "scgi_params",
	"options-ssl-nginx.conf", "snakeoil.conf", "modules", "modules-enabled",
}

func isHarmless(pattern string) bool {
	return slices.Contains(harmless, path.Base(pattern)) || slices.Contains(harmless, path.Base(path.Dir(pattern)))
}

// includeCost is what each include counts for against config.MaxBytes, so that including empty files has a limit too.
const includeCost = 100

// loader reads a configuration with its includes.
type loader struct {
	open    config.Open
	remarks *config.Remarks
	isDump  bool
	bytes   int
	read    map[string]bool
}

// load reads a file, a fragment, or the output of nginx -T.
func load(text string, open config.Open, remarks *config.Remarks) ([]*directive, error) {
	files := splitDump(text)
	l := loader{open: open, remarks: remarks, isDump: len(files) > 1, read: map[string]bool{}}
	if l.isDump {
		l.open = config.Among(files[1:])
	}
	var all []*directive
	for _, file := range files {
		if l.read[file.Name] {
			continue
		}
		directives, err := l.file(file, 0)
		if err != nil {
			return nil, err
		}
		all = append(all, directives...)
	}
	return all, nil
}

// splitDump cuts the output of nginx -T into its files. The first has no name, and is what came before them.
func splitDump(text string) []config.File {
	var files []config.File
	var name string
	var body strings.Builder
	for line := range strings.Lines(text) {
		if next, found := strings.CutPrefix(strings.TrimSpace(line), "# configuration file "); found && strings.HasSuffix(next, ":") {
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
	l.read[file.Name] = true
	s := scanner{Place: config.Place{File: file.Name, Line: 1}, rest: config.Tidy(file.Text), include: l.include}
	if l.bytes += len(file.Text) + includeCost; l.bytes > config.MaxBytes+includeCost {
		return nil, s.Fault("gateway.too_large", "megabytes", config.MaxBytes/1_000_000)
	}
	return s.directives(nil, depth)
}

func (l *loader) include(d *directive, depth int) ([]*directive, error) {
	pattern := d.arg(0)
	files := l.open(pattern)
	// A dump is complete, so a wildcard that finds nothing in it found nothing on the server either.
	if len(files) == 0 && !isHarmless(pattern) && !(l.isDump && strings.Contains(pattern, "*")) {
		l.remarks.Unmodelled.Add(d.Place, "nginx.include_missing", "pattern", pattern)
	}
	var all []*directive
	for _, file := range files {
		directives, err := l.file(file, depth)
		if err != nil {
			return nil, err
		}
		all = append(all, directives...)
	}
	return all, nil
}
