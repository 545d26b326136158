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
	const source, target = "playground/hosting/worker", distDir + "/worker"
	if err := os.CopyFS(filepath.Join(target, "site"), os.DirFS(siteDir)); err != nil {
		return err
	}
	_, err := b.bundle(api.BuildOptions{
		EntryPoints: []string{source + "/worker.ts"},
		Outfile:     target + "/worker.js",
		External:    []string{"cloudflare:workers", "*.wasm"},
		Write:       true,
	})
	// The tag adds the mock's calls to the core that the site has.
	core, coreErr := compileCore("worker")
	// The configuration is copied as it is, because people edit it.
	config, readErr := os.ReadFile(source + "/wrangler.json")
	return errors.Join(err, coreErr, readErr,
		writeFile(target+"/core.wasm", core),
		os.WriteFile(target+"/wrangler.json", config, 0o644),
		copyFile(source+"/_headers", target+"/site/_headers"))
}
