package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

func buildCore(b *build) error {
	const compiled = ".cache/core.wasm"
	_, err := goTool([]string{"GOOS=js", "GOARCH=wasm"}, "build", "-trimpath", "-ldflags=-s -w", "-o", compiled, "./wasm")
	if err != nil {
		return err
	}
	wasm, err := os.ReadFile(compiled)
	if err != nil {
		return err
	}
	if b.coreWasm, err = writeAsset("core", ".wasm", wasm); err != nil {
		return err
	}
	root, err := goTool(nil, "env", "GOROOT")
	if err != nil {
		return err
	}
	b.wasmExec = filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js")

	// A classic worker, because a module worker made from a blob needs a looser CSP.
	worker, err := b.bundle(api.BuildOptions{EntryPoints: []string{"web/core/worker.ts"}, Format: api.FormatIIFE})
	if err != nil {
		return err
	}
	b.coreWorker, err = writeAsset("worker", ".js", worker.OutputFiles[0].Contents)
	return err
}
