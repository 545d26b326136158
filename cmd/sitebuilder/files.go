package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/a-h/templ"
	"github.com/tdewolff/minify/v2"
	"github.com/tdewolff/minify/v2/css"
	"github.com/tdewolff/minify/v2/html"
	"github.com/tdewolff/minify/v2/json"
	"github.com/tdewolff/minify/v2/svg"
)

// minifiers are keyed by file extension.
var minifiers = map[string]minify.Minifier{
	".html": &html.Minifier{KeepDocumentTags: true},
	".css":  &css.Minifier{},
	".svg":  &svg.Minifier{},
	".json": &json.Minifier{},
}

// minified shrinks the kinds of file that have a minifier, and returns others as they are.
func minified(name string, data []byte) ([]byte, error) {
	minifier, found := minifiers[filepath.Ext(name)]
	if !found {
		return data, nil
	}
	var out bytes.Buffer
	err := minifier.Minify(minify.New(), &out, bytes.NewReader(data), nil)
	return out.Bytes(), err
}

// writeFile minifies by the file's extension and creates its folder.
func writeFile(path string, data []byte) error {
	data, err := minified(path, data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeFile(to, data)
}

func renderFile(path string, component templ.Component) error {
	var out bytes.Buffer
	if err := component.Render(context.Background(), &out); err != nil {
		return err
	}
	return writeFile(path, out.Bytes())
}

// writeAsset names a file after its content, so that it can be cached for ever, and returns that name.
func writeAsset(stem, extension string, data []byte) (string, error) {
	sum := sha256.Sum256(data)
	name := fmt.Sprintf("%s-%X%s", stem, sum[:4], extension)
	return name, writeFile(filepath.Join(siteDir, "assets", name), data)
}

func goTool(env []string, args ...string) ([]byte, error) {
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), env...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return output, nil
}
