package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/andybalholm/brotli"
)

// precompress writes a .gz and a .br beside each asset, for servers that can send them as they are.
func precompress(*build) error {
	assets, _ := filepath.Glob(filepath.Join(siteDir, "assets", "*"))
	for _, path := range assets {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var gz, br bytes.Buffer
		gzipWriter, _ := gzip.NewWriterLevel(&gz, gzip.BestCompression)
		// Level 11 takes ten times as long on the core.
		for _, writer := range []io.WriteCloser{gzipWriter, brotli.NewWriterLevel(&br, 9)} {
			if _, err := writer.Write(data); errors.Join(err, writer.Close()) != nil {
				return errors.New("cannot compress " + path)
			}
		}
		if err := errors.Join(writeFile(path+".gz", gz.Bytes()), writeFile(path+".br", br.Bytes())); err != nil {
			return err
		}
	}
	return nil
}

// buildCommand copies the site to where go:embed can reach it, and builds the command with it inside.
func buildCommand(*build) error {
	const embedded = "playground/hosting/site"
	if err := os.RemoveAll(embedded); err != nil {
		return err
	}
	if err := os.CopyFS(embedded, os.DirFS(siteDir)); err != nil {
		return err
	}
	_, err := goTool(nil, "build", "-trimpath", "-tags=site", "-o", filepath.Join(distDir, "ratescope"), "./cmd/ratescope")
	return err
}
