//go:build site

package main

import (
	"embed"
	"io/fs"
)

//go:embed site
var siteFiles embed.FS

func init() { builtSite, _ = fs.Sub(siteFiles, "site") }
