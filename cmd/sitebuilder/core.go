package main

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

// coreFiles are hashed file names in the site's assets folder.
type coreFiles struct {
	small, full, zones, languages, translations, worker string
}

// inlined are the packages that every simulated or recorded request runs through. Elsewhere inlining costs more
// download than it saves time.
var inlined = []string{
	"runtime", "internal/runtime/...", "internal/abi", "internal/bytealg", "math", "math/bits",
	"ratescope/internal/sim/arrival", "ratescope/internal/sim/client", "ratescope/internal/model/limiter",
	"ratescope/internal/model/policy", "ratescope/internal/model/random", "ratescope/internal/sim",
	"internal/byteorder",
}

// inlinedInFull are those that captures and logs run through, which the small module never reads.
var inlinedInFull = []string{
	"ratescope/internal/traffic/source/accesslog", "ratescope/internal/traffic/tune",
	"ratescope/internal/traffic", "ratescope/internal/traffic/source/har", "ratescope/internal/response/redact",
	"ratescope/internal/traffic/source/jsontext", "ratescope/internal/model/match",
}

func buildCore(b *build) error {
	output, err := goTool(nil, "env", "GOROOT", "GOVERSION")
	if err != nil {
		return err
	}
	goRoot, release, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	rewrite := rewriteFor(release, os.Stderr)
	b.wasmExec = filepath.Join(goRoot, "lib", "wasm", "wasm_exec.js")
	var failures [6]error
	var compiling sync.WaitGroup
	compiling.Go(func() { b.core.small, failures[0] = writeModule("core", "small", rewrite) })
	compiling.Go(func() { b.core.full, failures[1] = writeModule("core-full", "", rewrite) })
	compiling.Wait()
	b.core.zones, failures[2] = writeZones(goRoot)
	b.core.languages, failures[3] = writeLanguages()
	b.core.translations, failures[4] = writeTranslations()
	b.core.worker, failures[5] = b.writeCoreWorker()
	return errors.Join(failures[:]...)
}

// writeModule compiles one module into .cache, and writes its rewritten copy among the site's assets.
func writeModule(stem, tags string, rewrite rewriter) (name string, err error) {
	compiled := ".cache/" + stem + ".wasm"
	args := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-tags=" + tags, "-o", compiled, "-gcflags=all=-l"}
	patterns := inlined
	if tags != "small" {
		patterns = slices.Concat(inlined, inlinedInFull)
	}
	for _, pattern := range patterns {
		args = append(args, "-gcflags="+pattern+"=")
	}
	if _, err := goTool([]string{"GOOS=js", "GOARCH=wasm"}, append(args, "./wasm")...); err != nil {
		return "", err
	}
	wasm, err := os.ReadFile(compiled)
	if err == nil {
		wasm, err = rewrite(wasm)
	}
	if err != nil {
		return "", err
	}
	return writeAsset(stem, ".wasm", wasm)
}

// writeZones writes the input of the call zones.supply. Go makes time/tzdata, which the other builds hold, from the same archive.
func writeZones(goRoot string) (name string, err error) {
	archive, err := zip.OpenReader(filepath.Join(goRoot, "lib", "time", "zoneinfo.zip"))
	if err != nil {
		return "", err
	}
	defer archive.Close()
	files := map[string][]byte{}
	for _, file := range archive.File {
		if files[file.Name], err = fs.ReadFile(archive, file.Name); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(files)
	if err != nil {
		return "", err
	}
	return writeAsset("zones", ".json", text)
}

// writeLanguages writes the input of the call languages.supply.
func writeLanguages() (name string, err error) {
	files := map[string]string{}
	for _, file := range []string{"cldr.txt", "words.txt"} {
		table, err := os.ReadFile("internal/response/language/" + file)
		if err != nil {
			return "", err
		}
		files[file] = string(table)
	}
	text, err := json.Marshal(files)
	if err != nil {
		return "", err
	}
	return writeAsset("languages", ".json", text)
}

func (b *build) writeCoreWorker() (name string, err error) {
	// A classic worker, because a module worker made from a blob needs a looser CSP.
	worker, err := b.bundle(api.BuildOptions{EntryPoints: []string{"web/core/worker.ts"}, Format: api.FormatIIFE})
	if err != nil {
		return "", err
	}
	return writeAsset("worker", ".js", worker.OutputFiles[0].Contents)
}
