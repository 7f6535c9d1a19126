package fakeslack

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// object is JSON in one of Slack's many shapes.
type object = map[string]any

// result is the outcome of a Web API call.
type result struct {
	fields object
	// refusal is Slack's error code.
	refusal string
	// changed and message are for the watchers.
	changed bool
	message *Message
}

func refuse(code string) result { return result{refusal: code} }

// method is one of the Web API's. It runs under the server's mutex.
type method struct {
	scope string
	run   func(*Server, url.Values) result
}

const openSocketMethod = "apps.connections.open"

var methods = map[string]method{
	"agents.sessions.setStatus":   {"assistant:write", (*Server).setSessionStatus},
	openSocketMethod:              {"", (*Server).openSocket},
	"assistant.threads.setStatus": {"chat:write", (*Server).setThreadStatus},
	"auth.test":                   {"", (*Server).authTest},
	"chat.postEphemeral":          {"chat:write", (*Server).postEphemeral},
	"chat.postMessage":            {"chat:write", (*Server).postMessage},
	"chat.update":                 {"chat:write", (*Server).update},
	"conversations.history":       {"channels:history", (*Server).history},
	"conversations.info":          {"channels:read", (*Server).channelInfo},
	"conversations.open":          {"im:write", (*Server).openDM},
	"conversations.replies":       {"channels:history", (*Server).replies},
	"files.info":                  {"files:read", (*Server).fileInfo},
	"reactions.add":               {"reactions:write", (*Server).addReaction},
	"reactions.remove":            {"reactions:write", (*Server).removeReaction},
	"users.info":                  {"users:read", (*Server).userInfo},
	"views.open":                  {"", (*Server).openView},
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
	args, err := arguments(r)
	name := r.PathValue("method")
	isSend := strings.HasPrefix(name, "chat.")
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), args.Get("token"))

	var outcome result
	status := http.StatusOK
	s.mu.Lock()
	s.calls[name]++
	switch {
	case s.down:
		status = http.StatusServiceUnavailable
		outcome = refuse("service_unavailable")
	case err != nil:
		outcome = refuse("invalid_form_data")
	case isSend && spend(&s.rateLimits):
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(s.retryAfter.Seconds()))))
		status = http.StatusTooManyRequests
		outcome = refuse("ratelimited")
	default:
		outcome = s.call(name, token, args)
	}
	lose := isSend && outcome.refusal == "" && spend(&s.lostSends)
	if token == s.botToken {
		w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopes, ","))
	}
	s.mu.Unlock()

	if outcome.changed || outcome.message != nil {
		s.watchers.Tell(outcome.message)
	}
	if lose {
		panic(http.ErrAbortHandler) // how a handler hangs up
	}
	if outcome.fields == nil {
		outcome.fields = object{}
	}
	outcome.fields["ok"] = outcome.refusal == ""
	if outcome.refusal != "" {
		outcome.fields["error"] = outcome.refusal
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(outcome.fields) // the caller may have gone
}

func (s *Server) call(name, token string, args url.Values) result {
	m, known := methods[name]
	switch {
	case !known:
		return refuse("unknown_method")
	case token == "":
		return refuse("not_authed")
	case token != s.botToken && token != s.appToken:
		return refuse("invalid_auth")
	case (token == s.appToken) != (name == openSocketMethod):
		return refuse("not_allowed_token_type")
	}
	if m.scope == "channels:history" && isDM(args.Get("channel")) {
		m.scope = "im:history"
	}
	if m.scope != "" && !slices.Contains(s.scopes, m.scope) {
		return result{refusal: "missing_scope", fields: object{"needed": m.scope, "provided": strings.Join(s.scopes, ",")}}
	}
	if failing := s.failures[name]; spend(&failing.times) {
		s.failures[name] = failing
		return refuse(failing.code)
	}
	return m.run(s, args)
}

// arguments reads a form or a JSON body. As in a form, a nested value is given as JSON text.
func arguments(r *http.Request) (url.Values, error) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || r.ContentLength == 0 {
		err := r.ParseForm()
		return r.Form, err
	}
	var fields map[string]json.RawMessage
	err := json.NewDecoder(r.Body).Decode(&fields)
	args := url.Values{}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		args.Set(name, text)
	}
	return args, err
}

func isTrue(argument string) bool { return argument == "true" || argument == "1" }

// joined returns why the app can't use a channel, or "".
func (s *Server) joined(id string) (refusal string) {
	if _, known := s.channel(id, s.options.Lenient); !known {
		return "channel_not_found"
	}
	return ""
}

func (s *Server) authTest(url.Values) result {
	return result{fields: object{"url": s.http.URL, "team": "Sandbox", "team_id": Team, "user": "agent", "user_id": BotUser, "bot_id": BotID}}
}

func (s *Server) userInfo(args url.Values) result {
	user, known := s.user(args.Get("user"), s.options.Lenient)
	if !known {
		return refuse("user_not_found")
	}
	return result{fields: object{"user": object{
		"id": user.ID, "team_id": cmp.Or(user.Team, Team), "name": strings.ToLower(user.Name), "real_name": user.Name,
		"tz": cmp.Or(user.Timezone, "UTC"), "is_bot": user.ID == BotUser, "is_restricted": user.Guest,
		"profile": object{"display_name": user.Name, "real_name": user.Name},
	}}}
}

func (s *Server) channelInfo(args url.Values) result {
	channel, known := s.channel(args.Get("channel"), s.options.Lenient)
	if !known {
		return refuse("channel_not_found")
	}
	return result{fields: object{"channel": object{"id": channel.ID, "name": channel.Name, "is_im": isDM(channel.ID), "is_member": true}}}
}

func (s *Server) openDM(args url.Values) result {
	user, known := s.user(args.Get("users"), s.options.Lenient)
	if !known {
		return refuse("user_not_found")
	}
	return result{fields: object{"channel": object{"id": DM(user.ID)}}}
}
