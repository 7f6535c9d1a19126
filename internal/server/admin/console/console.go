// Package console serves the operator's pages. They are static, and get all that they show from the admin API.
package console

import (
	"embed"
	"net/http"

	"github.com/gateway/gateway/internal/server/admin/ui"
)

//go:embed assets
var assets embed.FS

// policy allows only our own files. With no trusted types, the browser refuses to parse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Handler serves the console, and passes every other request to the API.
func Handler(api http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", ui.Files(assets, "assets", "/"))
	mux.Handle("GET /console/{file}", ui.Files(assets, "assets", "/console/"))
	mux.Handle("GET /ui/", ui.Handler())
	mux.Handle("/", api)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "same-origin")
		mux.ServeHTTP(w, r)
	})
}
