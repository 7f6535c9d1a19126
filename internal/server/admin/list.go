package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

const (
	defaultLimit = 50
	maxLimit     = 500
)

// Page is part of a listing, newest first. A filter can leave it short, or empty, and still with a Next.
type Page struct {
	Threads []Thread `json:"threads"`
	// Scanned counts the threads that were read to find these.
	Scanned int `json:"scanned"`
	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}

// cursor is a place in the listing: one of the store's pages, and the last thread of it that was read.
type cursor struct {
	Page    string    `json:"p,omitempty"`
	ID      thread.ID `json:"i,omitempty"`
	Updated time.Time `json:"u,omitzero"`
}

func (c cursor) String() string {
	if c.Page == "" && c.ID == "" {
		return ""
	}
	text, _ := json.Marshal(c) // strings and a stored time
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(text, crc32.ChecksumIEEE(text)))
}

func parseCursor(text string) (c cursor, err error) {
	if text == "" {
		return c, nil
	}
	// Writing it again checks the sum, so that a damaged cursor isn't taken for a fault of the store.
	decoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(decoded[:max(0, len(decoded)-crc32.Size)], &c) != nil || c.String() != text {
		return c, refuse(http.StatusBadRequest, "cursor is not the next of an earlier page")
	}
	return c, nil
}

// rest drops the threads that come before the cursor, even if its own has moved since.
func (c cursor) rest(threads []store.Listed) []store.Listed {
	if c.ID == "" {
		return threads
	}
	read := slices.IndexFunc(threads, func(t store.Listed) bool { return t.ID == c.ID && t.Updated.Equal(c.Updated) })
	return slices.DeleteFunc(threads[read+1:], func(t store.Listed) bool { return t.Updated.After(c.Updated) })
}

func (a api) list(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	f, filterErr := parseFilter(query)
	from, cursorErr := parseCursor(query.Get("cursor"))
	limit, limitErr := number("limit", query.Get("limit"))
	if err := cmp.Or(filterErr, cursorErr, limitErr); err != nil {
		return err
	}
	if id := thread.ID(strings.Join(f.words, " ")); id.Valid() {
		// Logs name threads by id, and such a thread is found however old it is.
		t, err := a.read(r.Context(), id)
		if err == nil {
			return reply(w, http.StatusOK, Page{Threads: []Thread{t}, Scanned: 1})
		}
		if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	listed, err := a.Store.List(r.Context(), store.Query{Cursor: from.Page, Limit: scanPage})
	if err != nil {
		return err
	}
	// Any event moves its thread to the top, so a caller that watches the first page costs one listing while nothing happens.
	if from.String() == "" {
		tag := fmt.Sprintf(`W/"%.12x"`, sha256.Sum256(fmt.Append(nil, listed.Threads)))
		w.Header().Set("ETag", tag)
		if r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return nil
		}
	}
	page, err := a.find(r.Context(), f, from, listed, int(min(cmp.Or(limit, defaultLimit), maxLimit)))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, page)
}

// find reads on from a cursor, whose page of the store is listed, until it has limit threads or has read maxScan.
func (a api) find(ctx context.Context, f filter, from cursor, listed store.Page, limit int) (Page, error) {
	page := Page{Threads: []Thread{}}
	for {
		for rest := from.rest(listed.Threads); len(rest) > 0; {
			batch := rest[:min(len(rest), max(limit-len(page.Threads), scanWidth))]
			found, err := readAll(ctx, batch, func(ctx context.Context, t store.Listed) (*Thread, error) { return a.match(ctx, f, t) })
			if err != nil {
				return page, err
			}
			for i, t := range found {
				if len(page.Threads) == limit {
					page.Next = from.String()
					return page, nil
				}
				if t != nil {
					page.Threads = append(page.Threads, *t)
				}
				page.Scanned++
				from.ID = batch[i].ID
				from.Updated = batch[i].Updated
			}
			rest = rest[len(batch):]
		}
		from = cursor{Page: listed.Next}
		if listed.Next == "" || len(page.Threads) == limit || page.Scanned >= maxScan {
			page.Next = from.String()
			return page, nil
		}
		var err error
		listed, err = a.Store.List(ctx, store.Query{Cursor: from.Page, Limit: scanPage})
		if err != nil {
			return page, err
		}
	}
}
