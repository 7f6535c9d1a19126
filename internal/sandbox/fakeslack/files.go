package fakeslack

import (
	"net/http"
	"net/url"
	"slices"
)

func (s *Server) wireFile(file File) object {
	return object{
		"id": file.ID, "name": file.Name, "mimetype": file.MediaType, "size": len(file.Content),
		"url_private": s.http.URL + "/files/" + file.ID + "/" + url.PathEscape(file.Name),
	}
}

func (s *Server) fileInfo(args url.Values) result {
	file, known := s.files[args.Get("file")]
	if !known {
		return refuse("file_not_found")
	}
	return result{fields: object{"file": s.wireFile(file)}}
}

// serveFile, like Slack, sends a caller who may not read files to the sign-in page.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	file, known := s.files[r.PathValue("id")]
	allowed := r.Header.Get("Authorization") == "Bearer "+s.botToken && slices.Contains(s.scopes, "files:read")
	s.mu.Unlock()
	switch {
	case !allowed:
		http.Redirect(w, r, "/?redir="+url.QueryEscape(r.URL.Path), http.StatusFound)
	case !known:
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", file.MediaType)
		w.Header().Set("Content-Disposition", "attachment")
		_, _ = w.Write(file.Content) // the caller may have had enough
	}
}
