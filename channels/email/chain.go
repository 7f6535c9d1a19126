package email

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/net/idna"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/thread"
)

// The keys of everything that this adapter pins. Each lasts as long as its thread.
func keyChain(id thread.ID) string               { return "chain:" + string(id) }  // a chain
func keyShared(id thread.ID) string              { return "shared:" + string(id) } // set once others have been on it
func keyMember(id thread.ID, who string) string  { return "member:" + digest(string(id), who) }
func keyWritten(mailKey string) string           { return "written:" + mailKey }           // a conversation
func keyHeld(by thread.Sender, id string) string { return "held:" + digest(by.Key(), id) } // a conversation
func keyRelayID(localPart string) string         { return "relay:" + digest(localPart) }   // a thread.Ref

// digest makes a short key of any text. Moving the boundary between two parts changes it.
func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// pinned reads a pinned JSON value, or returns nil.
func pinned[T any](ctx context.Context, values channels.Values, key string) (*T, error) {
	stored, err := values.Pinned(ctx, key)
	if err != nil || stored == nil {
		return nil, err
	}
	value := new(T)
	return value, json.Unmarshal(stored, value)
}

// pin sets a JSON value unless one is set, and returns the one that holds.
func pin[T any](ctx context.Context, values channels.Values, key string, value T, owner thread.ID) (held T, err error) {
	stored, err := json.Marshal(value)
	if err != nil {
		return held, err
	}
	stored, err = values.Pin(ctx, key, stored, owner)
	if err != nil {
		return held, err
	}
	return held, json.Unmarshal(stored, &held)
}

// chain is what our first mail in a conversation fixes for all later ones.
type chain struct {
	Conversation thread.Conversation `json:"conversation"`
	Subject      string              `json:"subject"`
	First        thread.Ref          `json:"first"`
	// Salt makes our Message-IDs impossible to guess from one another.
	Salt string `json:"salt"`
}

func (a *adapter) pinChain(ctx context.Context, out channels.Outbound) (chain, error) {
	fresh := chain{Conversation: out.Conversation, Subject: firstSubject(out), First: out.ID, Salt: rand.Text()}
	return pin(ctx, a.host.Values(), keyChain(out.ID.Thread), fresh, out.ID.Thread)
}

// localID is the part of a Message-ID before the @, and the whole of the envelope's id.
func (c *chain) localID(ref thread.Ref) string {
	mac := hmac.New(sha256.New, []byte(c.Salt))
	mac.Write([]byte(ref.String()))
	return ref.String() + "." + hex.EncodeToString(mac.Sum(nil)[:8])
}

func (c *chain) messageID(ref thread.Ref) string {
	return c.localID(ref) + "@" + asciiDomain(c.Conversation.Account)
}

func asciiDomain(address string) string {
	if domain, err := idna.ToASCII(domainOf(address)); err == nil && domain != "" {
		return domain
	}
	return "gateway.invalid"
}

// sentAs finds the mail that we sent under an id, whether ours or a relay's. The chain is nil if there is none.
func (a *adapter) sentAs(ctx context.Context, id string) (thread.Ref, *chain, error) {
	local, _, _ := strings.Cut(strings.ToLower(id), "@")
	text, _, _ := strings.Cut(local, ".")
	if ref, err := thread.ParseRef(text); err == nil {
		found, err := pinned[chain](ctx, a.host.Values(), keyChain(ref.Thread))
		if err != nil || found == nil || !hmac.Equal([]byte(found.localID(ref)), []byte(local)) {
			return ref, nil, err
		}
		return ref, found, nil
	}
	if len(local) < minRelayID {
		return thread.Ref{}, nil, nil
	}
	ref, err := pinned[thread.Ref](ctx, a.host.Values(), keyRelayID(local))
	if err != nil || ref == nil {
		return thread.Ref{}, nil, err
	}
	found, err := pinned[chain](ctx, a.host.Values(), keyChain(ref.Thread))
	return *ref, found, err
}

// minRelayID keeps queue numbers, which can be guessed, from standing for a message.
const minRelayID = 20

var relayID = regexp.MustCompile(fmt.Sprintf(`(?:^|[\s<])([\w.+-]{%d,})(?:[\s@>]|$)`, minRelayID))

// pinRelayID remembers the id in a relay's answer, since some relays put it in place of our Message-ID.
func (a *adapter) pinRelayID(ctx context.Context, status, ours string, ref thread.Ref) error {
	match := relayID.FindStringSubmatch(strings.ToLower(status))
	if match == nil || strings.HasPrefix(ours, match[1]+"@") {
		return nil
	}
	_, err := pin(ctx, a.host.Values(), keyRelayID(match[1]), ref, ref.Thread)
	return err
}
