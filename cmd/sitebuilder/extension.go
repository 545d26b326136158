package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"

	"ratescope/templates"
)

const extensionDir = "dist/extension"

var extensionPages = []string{"devtools", "panel"}

// foreignKeys names, for each store, the manifest key that only the other browser understands.
var foreignKeys = map[string]string{"chrome": "browser_specific_settings", "firefox": "minimum_chrome_version"}

func init() {
	for _, page := range extensionPages {
		siteEntries = append(siteEntries, "extension/"+page+".ts")
	}
	packageSteps = append(packageSteps, assembleExtension, packExtension)
}

// assembleExtension adds the extension's pages to a copy of the site, so that a replay needs no network.
func assembleExtension(b *build) error {
	stylesheet, err := writeStylesheet("panel", "internal/figure/svg/theme.css", "web/controls.css", "extension/panel.css")
	if err != nil {
		return err
	}
	metronome, err := os.ReadFile("extension/limit/metronome.js")
	if err != nil {
		return err
	}
	err = errors.Join(
		os.CopyFS(extensionDir, os.DirFS(siteDir)),
		os.CopyFS(filepath.Join(extensionDir, "icons"), os.DirFS("extension/icons")),
		writeFile(filepath.Join(extensionDir, "metronome.js"), metronome),
	)
	if err != nil {
		return err
	}
	for _, page := range extensionPages {
		shell := templates.ExtensionPage(b.bundles["extension/"+page+".ts"], stylesheet)
		if err := renderFile(filepath.Join(extensionDir, page+".html"), shell); err != nil {
			return err
		}
	}
	return nil
}

// packExtension writes a zip for each store, and leaves the folder with a manifest that both browsers load.
func packExtension(*build) error {
	var manifest, project map[string]any
	if err := errors.Join(readJSON("extension/manifest.json", &manifest), readJSON("package.json", &project)); err != nil {
		return err
	}
	manifest["version"] = project["version"]
	for store, foreignKey := range foreignKeys {
		own := maps.Clone(manifest)
		delete(own, foreignKey)
		if err := writeManifest(own); err != nil {
			return err
		}
		if err := zipFolder(extensionDir, filepath.Join(distDir, "ratescope-"+store+".zip")); err != nil {
			return err
		}
	}
	return writeManifest(manifest)
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func writeManifest(manifest map[string]any) error {
	data, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(extensionDir, "manifest.json"), data)
}

func zipFolder(folder, path string) error {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	if err := errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close()); err != nil {
		return err
	}
	return writeFile(path, out.Bytes())
}
