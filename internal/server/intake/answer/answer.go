// Package answer serves the page behind the personal link in an approval mail.
//
// Mail scanners open links and run scripts, so nothing but a pressed button decides, and the page has no script.
package answer

import (
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"strings"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

//go:embed page.html
var source string

var page = template.Must(template.New("page").Parse(source))

// Page is mounted at "/answer/{token}".
type Page struct {
	Store  *store.Store
	Agents *agent.Service
	People *people.Directory
}

type content struct {
	Card      *thread.Card
	Arguments string
	Open      bool
	Notice    string
}

func (p Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, shown := p.respond(w, r)
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = page.Execute(w, shown)
}

func (p Page) respond(w http.ResponseWriter, r *http.Request) (int, content) {
	unknown := content{Notice: "This link is not valid, or its request was settled long ago."}
	unavailable := content{Notice: "The gateway can't reach its store. Nothing was decided; try again shortly."}
	token := r.PathValue("token")
	name, _, _ := strings.Cut(token, "-")
	id := thread.ID(name)
	if !id.Valid() {
		return http.StatusNotFound, unknown
	}
	events, err := p.Store.Load(r.Context(), id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return http.StatusServiceUnavailable, unavailable
	}
	view := p.Agents.View(id, events)
	card, message, open := view.Linked(token)
	if message == 0 {
		return http.StatusNotFound, unknown
	}
	card.Requester = display.RevealLine(card.Requester)
	shown := content{Card: &card, Notice: display.Reveal(card.Outcome)}
	shown.Arguments, _ = display.RevealArguments(card.Arguments, true) // they were read as JSON a moment ago
	if !open {
		if shown.Notice == "" {
			shown.Notice = "This link has been used."
		}
		return http.StatusOK, shown
	}
	if r.Method != http.MethodPost {
		shown.Open = true
		return http.StatusOK, shown
	}

	r.Body = http.MaxBytesReader(w, r.Body, 64<<10)
	action := thread.Action(r.PostFormValue("decision"))
	if action != thread.ActionApprove && action != thread.ActionDeny {
		shown.Open, shown.Notice = true, "Press Approve or Deny."
		return http.StatusBadRequest, shown
	}
	// The link went to this conversation's peer alone, and so stands for them.
	to := view.Opened.Conversation
	appended, err := p.Agents.Append(r.Context(), store.Entry{Thread: id, Key: fmt.Sprint("link:", message), Data: &thread.HumanMessage{
		Channel: thread.ChannelLink, From: p.People.Identify(thread.Sender{Channel: to.Channel, Address: to.Peer}),
		Text: strings.TrimSpace(r.PostFormValue("comment")), Attachments: []thread.Attachment{},
		Press: &thread.Press{Message: message, Action: action},
	}})
	switch {
	case err != nil:
		return http.StatusServiceUnavailable, unavailable
	case appended.Duplicate:
		shown.Notice = "This link has been used."
	default:
		shown.Notice = "Your decision is recorded. A mail will tell you the outcome."
	}
	return http.StatusOK, shown
}
