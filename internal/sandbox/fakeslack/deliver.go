package fakeslack

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/sandbox/local"
)

// The kinds of delivery, as Socket Mode names them.
const (
	kindEvent       = "events_api"
	kindInteraction = "interactive"
	kindCommand     = "slash_commands"
)

var (
	typedMention = regexp.MustCompile(`(^|\s)@agent\b`)
	errNoRetry   = errors.New("the app asked for no retry")
)

func (s *Server) messageEvent(m *Message) object {
	event := s.wire(m, true)
	event["channel"] = m.Channel
	event["event_ts"] = m.TS
	event["channel_type"] = "channel"
	if isDM(m.Channel) {
		event["channel_type"] = "im"
	}
	if len(m.Files) > 0 {
		event["subtype"] = "file_share"
	}
	return event
}

func (s *Server) changeEvent(m *Message) object {
	now := s.newTS()
	return object{"type": "message", "subtype": "message_changed", "hidden": true, "channel": m.Channel, "ts": now, "event_ts": now, "message": s.wire(m, true)}
}

// eventsFor returns the events that a person's message raises. A mention raises two, in either order.
func (s *Server) eventsFor(m *Message) []object {
	if isDM(m.Channel) || !strings.Contains(m.Text, "<@"+BotUser+">") {
		return []object{s.messageEvent(m)}
	}
	mention := s.wire(m, false)
	mention["type"] = "app_mention"
	mention["channel"] = m.Channel
	mention["event_ts"] = m.TS
	if s.options.Quiet {
		return []object{mention}
	}
	twins := []object{mention, s.messageEvent(m)}
	if s.serial.Add(1)%2 == 0 {
		slices.Reverse(twins)
	}
	return twins
}

// echo tells the app of its own doing, once. The caller holds the mutex, so that none starts while Close waits.
func (s *Server) echo(event object) {
	if !s.options.Quiet && s.running.Err() == nil {
		s.background.Go(func() { _ = s.deliverEvent(s.running, event, nil) }) // nobody waits for it
	}
}

func (s *Server) deliverEvent(ctx context.Context, event object, retries []time.Duration) error {
	callback := object{
		"type": "event_callback", "team_id": Team, "api_app_id": "A0AGENT", "event": event,
		"event_id": s.newID("Ev"), "event_time": time.Now().Unix(), "is_ext_shared_channel": event["user_team"] != nil,
		"authorizations": []object{{"team_id": Team, "user_id": BotUser, "is_bot": true}},
	}
	for retry := 0; ; retry++ {
		_, err := s.deliver(ctx, kindEvent, callback, retry)
		if err == nil || errors.Is(err, errNoRetry) || retry == len(retries) {
			return err
		}
		select {
		case <-time.After(retries[retry]):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		case <-s.running.Done():
			return err
		}
	}
}

// interact delivers a click or a submission, with a trigger that can open a modal.
func (s *Server) interact(ctx context.Context, user string, payload object) ([]byte, error) {
	id := s.newID("trigger.")
	s.mu.Lock()
	person, _ := s.user(user, true)
	s.triggers[id] = trigger{user, time.Now()}
	s.mu.Unlock()
	payload["trigger_id"] = id
	payload["team"] = object{"id": Team}
	payload["user"] = object{"id": user, "name": person.Name, "team_id": cmp.Or(person.Team, Team)}
	return s.deliver(ctx, kindInteraction, payload, 0)
}

// deliver makes one attempt, by socket or by webhook, and returns the body of the acknowledgement.
func (s *Server) deliver(ctx context.Context, kind string, payload object, retry int) ([]byte, error) {
	const formType = "application/x-www-form-urlencoded"
	body, err := json.Marshal(payload)
	switch {
	case err != nil:
		return nil, err
	case s.options.Socket:
		return s.sendEnvelope(ctx, kind, body, retry)
	case kind == kindEvent:
		return s.webhook(ctx, "/slack/events", "application/json", string(body), retry)
	case kind == kindInteraction:
		return s.webhook(ctx, "/slack/interactions", formType, url.Values{"payload": {string(body)}}.Encode(), retry)
	}
	form := url.Values{}
	for name, value := range payload {
		form.Set(name, fmt.Sprint(value))
	}
	return s.webhook(ctx, "/slack/commands", formType, form.Encode(), retry)
}

// Sign adds the headers by which the app knows that a request with this body is Slack's.
func (s *Server) Sign(header http.Header, body string, at time.Time) {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(s.secret))
	fmt.Fprintf(mac, "v0:%s:%s", timestamp, body)
	header.Set("X-Slack-Request-Timestamp", timestamp)
	header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
}

func (s *Server) webhook(ctx context.Context, path, contentType, body string, retry int) ([]byte, error) {
	s.mu.Lock()
	gateways := s.gateways
	s.mu.Unlock()
	if len(gateways) == 0 {
		return nil, errors.New("the app has no request URL")
	}
	base := strings.TrimSuffix(gateways[s.turn.Add(1)%uint64(len(gateways))], "/")
	header := http.Header{"Content-Type": {contentType}}
	if retry > 0 {
		header.Set("X-Slack-Retry-Num", strconv.Itoa(retry))
		header.Set("X-Slack-Retry-Reason", "http_error")
	}
	s.Sign(header, body, time.Now())
	reply, err := local.Call(ctx, s.client, http.MethodPost, base+path, header, body)
	switch {
	case err != nil || reply.StatusCode/100 == 2:
		return reply.Content, err
	case reply.Header.Get("X-Slack-No-Retry") == "1":
		return nil, fmt.Errorf("%s answered %s: %w", path, reply.Status, errNoRetry)
	}
	return nil, fmt.Errorf("%s answered %s", path, reply.Status)
}
