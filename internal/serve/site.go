// Package serve serves the playground and the mock API from the command.
package serve

import (
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
)

var precompressed = []struct{ encoding, suffix string }{{"br", ".br"}, {"gzip", ".gz"}}

// SiteHandler serves a built site. Its assets have hashed names, so they are cached for ever.
func SiteHandler(site fs.FS) http.Handler {
	files := http.FileServerFS(site)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Docs pages on other origins load the embed from here.
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Cache-Control", "no-cache")
		name := strings.TrimPrefix(r.URL.Path, "/")
		if strings.HasPrefix(name, "assets/") && exists(site, name) {
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
			w.Header().Set("Vary", "Accept-Encoding")
			for _, form := range precompressed {
				if strings.Contains(r.Header.Get("Accept-Encoding"), form.encoding) && exists(site, name+form.suffix) {
					w.Header().Set("Content-Encoding", form.encoding)
					w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
					http.ServeFileFS(w, r, site, name+form.suffix)
					return
				}
			}
		}
		files.ServeHTTP(w, r)
	})
}

func exists(site fs.FS, name string) bool {
	_, err := fs.Stat(site, name)
	return err == nil
}
