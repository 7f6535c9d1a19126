package email

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
)

const (
	// maxRemembered is how many of the mails skipped at the first start are known again by their headers.
	maxRemembered = 1000
	// rereadSpan is how far back a renumbered mailbox is read again. The store drops what it already has.
	rereadSpan = 24 * time.Hour
	// maxTransit is how long mail servers keep trying, and so how much older than its arrival a mail's Date can be.
	maxTransit = 5 * 24 * time.Hour
)

// identity is the header fields by which a mail is recognised under another UID.
var identity = []string{"Message-ID", "Date", "From", "Subject"}

// cursor is how far the mailbox has been read.
type cursor struct {
	// Server is the host that UIDs are from. Two servers can have the same Validity by chance.
	Server   string   `json:"server"`
	Validity uint32   `json:"validity"`
	UID      imap.UID `json:"uid"`
	// Held are mails at or below UID that are to be tried again.
	Held []heldMail `json:"held,omitempty"`
	// Floor is a time before which all mail is dealt with. It is what is left when UIDs lose their meaning.
	Floor time.Time `json:"floor"`
	// Renumbered is the last UID of the mail that was there when they did.
	Renumbered imap.UID `json:"renumbered,omitempty"`
}

type heldMail struct {
	UID   imap.UID  `json:"uid"`
	Until time.Time `json:"until"`
	// Failures counts the downloads that failed.
	Failures int `json:"failures,omitempty"`
}

// loadCursor returns nil before the first start.
func (r *reader) loadCursor(ctx context.Context) (*cursor, error) {
	stored, err := r.host.Values().Get(ctx, r.key+":cursor")
	if err != nil || stored == nil {
		return nil, err
	}
	at := new(cursor)
	if err := json.Unmarshal(stored, at); err != nil {
		return nil, fmt.Errorf("read the stored cursor: %w", err)
	}
	return at, nil
}

func (r *reader) saveCursor(ctx context.Context, at *cursor) error {
	stored, err := json.Marshal(at)
	if err != nil {
		return err
	}
	_, err = r.host.Values().Update(ctx, r.key+":cursor", 0, func([]byte) []byte { return stored })
	return err
}

// position opens the mailbox, and returns a stored cursor that fits its numbering.
func (r *reader) position(ctx context.Context, c *connection) (*cursor, error) {
	state, err := c.open()
	if err != nil {
		return nil, err
	}
	at, err := r.loadCursor(ctx)
	switch {
	case err != nil:
		return nil, err
	case at == nil:
		if at, err = r.skipOldMail(ctx, c, state); err != nil {
			return nil, err
		}
	case at.Validity != state.UIDValidity || at.Server != r.mailbox.tls.ServerName:
		r.host.Logger().Info("the mailbox was renumbered, so recent mail is checked again", "mailbox", c.name)
		uids, err := c.after(0)
		if err != nil {
			return nil, err
		}
		at = &cursor{Server: r.mailbox.tls.ServerName, Validity: state.UIDValidity, Floor: at.Floor, Renumbered: slices.Max(append(uids, 0))}
	default:
		return at, nil
	}
	return at, r.saveCursor(ctx, at)
}

// skipOldMail makes the first cursor. Mail that came while we were starting, or failing to connect, is not old.
func (r *reader) skipOldMail(ctx context.Context, c *connection, state *imap.SelectData) (*cursor, error) {
	at := &cursor{Server: r.mailbox.tls.ServerName, Validity: state.UIDValidity, Floor: r.started.Truncate(time.Second)}
	if state.NumMessages == 0 {
		return at, nil
	}
	first := max(state.NumMessages, maxRemembered) - maxRemembered + 1
	old, err := c.list(imap.SeqSet{{Start: first, Stop: state.NumMessages}}, identity...)
	if err != nil {
		return nil, err
	}
	if len(old) == 0 {
		return nil, fmt.Errorf("the server listed none of the %d mails that it counts", state.NumMessages)
	}
	at.UID = old[len(old)-1].uid
	for len(old) > 0 && old[len(old)-1].received.After(r.started) {
		at.UID, old = old[len(old)-1].uid-1, old[:len(old)-1]
	}
	var marks []string
	for _, l := range old {
		marks = append(marks, l.fingerprint())
	}
	_, err = r.host.Values().Update(ctx, r.key+":skipped", 0, func([]byte) []byte { return []byte(strings.Join(marks, " ")) })
	return at, err
}

func (l listing) fields() mail.Header {
	message, err := mail.ReadMessage(bytes.NewReader(append(slices.Clip(l.header), "\r\n"...)))
	if err != nil {
		return nil
	}
	return message.Header
}

func (l listing) fingerprint() string {
	header := l.fields()
	values := make([]string, len(identity))
	for i, name := range identity {
		values[i] = header.Get(name)
	}
	return digest(values...)
}

// isOld reports whether a renumbered mail was dealt with before. A migration can make all mail look newly arrived,
// so the time of arrival alone doesn't tell.
func (at *cursor) isOld(l listing, skipped []byte) bool {
	if l.uid > at.Renumbered {
		return false
	}
	written, err := l.fields().Date()
	return l.received.Before(at.Floor) || err == nil && written.Before(at.Floor.Add(-maxTransit)) ||
		bytes.Contains(skipped, []byte(l.fingerprint()))
}

// pass moves the cursor over a mail.
func (at *cursor) pass(l listing) {
	at.UID = max(at.UID, l.uid)
	floor := l.received.Add(-rereadSpan)
	if l.uid > at.Renumbered && len(at.Held) == 0 && floor.After(at.Floor) && floor.Before(time.Now().Add(-rereadSpan/2)) {
		at.Floor = floor
	}
}

// release takes a mail off the held list, and returns its entry.
func (at *cursor) release(uid imap.UID) heldMail {
	i := slices.IndexFunc(at.Held, func(h heldMail) bool { return h.UID == uid })
	if i < 0 {
		return heldMail{UID: uid}
	}
	held := at.Held[i]
	at.Held = slices.Delete(at.Held, i, i+1)
	return held
}

// due lists the held mails whose time has come, in order.
func (at *cursor) due(now time.Time) []imap.UID {
	var uids []imap.UID
	for _, held := range at.Held {
		if !held.Until.After(now) {
			uids = append(uids, held.UID)
		}
	}
	slices.Sort(uids)
	return uids
}
