//go:build site

package hosting

import (
	"embed"
	"io/fs"
)

//go:embed site
var siteFiles embed.FS

func init() { Site, _ = fs.Sub(siteFiles, "site") }
