package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/evanw/esbuild/pkg/api"
)

func init() { packageSteps = append(packageSteps, buildWorker) }

// buildWorker writes a folder in which `wrangler deploy` needs nothing else.
func buildWorker(b *build) error {
	const source, target = "playground/worker", distDir + "/worker"
	if err := os.CopyFS(filepath.Join(target, "site"), os.DirFS(siteDir)); err != nil {
		return err
	}
	_, err := b.bundle(api.BuildOptions{
		EntryPoints: []string{source + "/worker.ts"},
		Outfile:     target + "/worker.js",
		External:    []string{"cloudflare:workers", "*.wasm"},
		Write:       true,
	})
	// The configuration is copied as it is, because people edit it.
	config, readErr := os.ReadFile(source + "/wrangler.json")
	return errors.Join(err, readErr,
		copyFile(filepath.Join(siteDir, "assets", b.core.full), target+"/core.wasm"),
		os.WriteFile(target+"/wrangler.json", config, 0o644),
		copyFile(source+"/_headers", target+"/site/_headers"))
}
