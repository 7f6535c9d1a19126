package faketwilio

import (
	"net/http"
	"strings"
)

func (s *Server) describeAccount(w http.ResponseWriter, _ *http.Request) {
	answer(w, http.StatusOK, object{"sid": s.account, "auth_token": s.token, "status": "active", "type": "Full"})
}

func (s *Server) inboundWebhook() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.webhook
}

func (s *Server) listNumbers(w http.ResponseWriter, r *http.Request) {
	numbers := []object{}
	if strings.Contains(s.number, r.URL.Query().Get("PhoneNumber")) {
		numbers = append(numbers, object{"phone_number": bare(s.number), "sms_url": s.inboundWebhook(), "sms_method": http.MethodPost})
	}
	answer(w, http.StatusOK, object{"incoming_phone_numbers": numbers, "next_page_uri": nil})
}

func (s *Server) describeService(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("service") != s.service {
		notFound.ServeHTTP(w, r)
		return
	}
	answer(w, http.StatusOK, object{
		"sid": s.service, "inbound_request_url": s.inboundWebhook(), "inbound_method": http.MethodPost,
		"use_inbound_webhook_on_number": false,
	})
}

func (s *Server) mediaPath(e *entry, file Media) string {
	return s.accountPath() + "/Messages/" + e.SID + "/Media/" + file.sid
}

func (s *Server) listMedia(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	e := s.bySID[r.PathValue("message")]
	s.mu.Unlock()
	if e == nil {
		notFound.ServeHTTP(w, r)
		return
	}
	list := []object{}
	for _, file := range e.Media {
		list = append(list, object{"sid": file.sid, "content_type": file.ContentType, "uri": s.mediaPath(e, file) + ".json"})
	}
	answer(w, http.StatusOK, object{"media_list": list, "next_page_uri": nil})
}

func (s *Server) redirectMedia(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, s.cdn.URL+"/"+r.PathValue("media"), http.StatusTemporaryRedirect)
}

// download is the content network. It refuses credentials, which belong to the API's host alone.
func (s *Server) download(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	file, ok := s.files[strings.TrimPrefix(r.URL.Path, "/")]
	s.mu.Unlock()
	switch {
	case r.Header.Get("Authorization") != "":
		http.Error(w, "credentials were sent to the content network", http.StatusBadRequest)
	case !ok:
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", file.ContentType)
		w.Header().Set("Content-Security-Policy", "sandbox")
		_, _ = w.Write(file.Data) // the caller may have had enough
	}
}
