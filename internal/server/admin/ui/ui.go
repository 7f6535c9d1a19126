// Package ui is the look and the timeline that the console and the demo page share.
package ui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed assets
var assets embed.FS

// Handler serves /ui/style.css, /ui/timeline.js and what they import. They need no inline script or style.
func Handler() http.Handler { return Files(assets, "assets", "/ui/") }

// The system's own table may be missing or wrong, and a browser runs no module that has another type.
var mediaTypes = map[string]string{
	".css":  "text/css; charset=utf-8",
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Files serves an embedded directory under a prefix, and its index.html at the prefix itself.
// Browsers keep the files, but ask again, so that an upgrade shows at once.
func Files(files fs.FS, dir, prefix string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, below := strings.CutPrefix(r.URL.Path, prefix)
		if name == "" {
			name = "index.html"
		}
		content, err := fs.ReadFile(files, dir+"/"+name)
		if !below || err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}
