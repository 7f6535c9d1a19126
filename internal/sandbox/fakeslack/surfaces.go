package fakeslack

import (
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/slack-go/slack"
)

func (s *Server) addReaction(args url.Values) result {
	key := indicatorKey{"reaction", args.Get("channel"), args.Get("timestamp")}
	switch {
	case s.find(key.channel, key.ts) == nil:
		return refuse("message_not_found")
	case s.indicators[key] == args.Get("name"):
		return refuse("already_reacted")
	}
	return s.indicate(key, args.Get("name"))
}

func (s *Server) removeReaction(args url.Values) result {
	key := indicatorKey{"reaction", args.Get("channel"), args.Get("timestamp")}
	if s.indicators[key] != args.Get("name") {
		return refuse("no_reaction")
	}
	return s.indicate(key, "")
}

func (s *Server) setThreadStatus(args url.Values) result {
	return s.indicateThread("status", args, args.Get("status"))
}

func (s *Server) setSessionStatus(args url.Values) result {
	switch args.Get("status") {
	case "processing":
		return s.indicateThread("session", args, "processing")
	case "active", "suspended", "closed":
		return s.indicateThread("session", args, "")
	}
	return refuse("invalid_arguments")
}

func (s *Server) indicateThread(kind string, args url.Values, text string) result {
	key := indicatorKey{kind, args.Get("channel_id"), args.Get("thread_ts")}
	if s.find(key.channel, key.ts) == nil {
		return refuse("invalid_thread_ts")
	}
	return s.indicate(key, text)
}

func (s *Server) indicate(key indicatorKey, text string) result {
	s.indicators[key] = text
	if text == "" {
		delete(s.indicators, key)
	}
	return result{changed: true}
}

func (s *Server) openView(args url.Values) result {
	cause, known := s.triggers[args.Get("trigger_id")]
	delete(s.triggers, args.Get("trigger_id"))
	switch {
	case !known:
		return refuse("invalid_trigger_id")
	case time.Since(cause.issued) > s.options.Patience:
		return refuse("expired_trigger_id")
	}
	var view struct {
		slack.ModalViewRequest
		Blocks json.RawMessage `json:"blocks"`
	}
	var read content
	read.require(json.Unmarshal([]byte(args.Get("view")), &view) == nil)
	read.require(view.Type == "modal" && fits(view.PrivateMetadata, 3000))
	modal := Modal{
		ID: s.newID("V"), User: cause.user, Title: read.plain(view.Title, 24), Submit: read.plain(view.Submit, 24),
		callbackID: view.CallbackID, metadata: view.PrivateMetadata,
	}
	if read.readBlocks(string(view.Blocks), maxModalBlocks) != "" {
		return refuse("invalid_arguments")
	}
	modal.Shown = strings.Join(read.shown, "\n")
	modal.Inputs = read.inputs
	s.modals[cause.user] = modal
	return result{changed: true, fields: object{"view": object{"id": modal.ID}}}
}
