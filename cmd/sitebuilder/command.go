package main

import (
	"os"
	"path/filepath"
)

// buildCommand copies the site to where go:embed can reach it, and builds the command with it inside.
func buildCommand(*build) error {
	const embedded = "cmd/ratescope/site"
	if err := os.RemoveAll(embedded); err != nil {
		return err
	}
	if err := os.CopyFS(embedded, os.DirFS(siteDir)); err != nil {
		return err
	}
	_, err := goTool(nil, "build", "-trimpath", "-tags=site", "-o", filepath.Join(distDir, "ratescope"), "./cmd/ratescope")
	return err
}
