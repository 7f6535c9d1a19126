package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"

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

func (a api) list(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	f, filterErr := parseFilter(query)
	cursor := query.Get("cursor")
	limit, limitErr := number("limit", query.Get("limit"))
	if err := cmp.Or(filterErr, limitErr); err != nil {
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
	listed, err := a.store.List(r.Context(), store.Query{Cursor: cursor, Limit: scanPage})
	if errors.Is(err, store.ErrBadCursor) {
		return refuse(http.StatusBadRequest, "cursor is not the next of an earlier page")
	}
	if err != nil {
		return err
	}
	// Any event moves its thread to the top, so a caller that watches the first page costs one listing while nothing happens.
	if cursor == "" {
		tag := fmt.Sprintf(`W/"%.12x"`, sha256.Sum256(fmt.Append(nil, listed.Threads)))
		w.Header().Set("ETag", tag)
		if r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return nil
		}
	}
	page, err := a.find(r.Context(), f, listed, int(min(cmp.Or(limit, defaultLimit), maxLimit)))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, page)
}

// find reads on from a page of the store until it has limit threads or has read maxScan.
func (a api) find(ctx context.Context, f filter, listed store.Page, limit int) (Page, error) {
	page := Page{Threads: []Thread{}}
	for {
		for rest := listed.Threads; len(rest) > 0; {
			batch := rest[:min(len(rest), max(limit-len(page.Threads), scanWidth))]
			found, err := readAll(ctx, batch, func(ctx context.Context, t store.Listed) (*Thread, error) { return a.match(ctx, f, t) })
			if err != nil {
				return page, err
			}
			for i, t := range found {
				if len(page.Threads) == limit {
					return page, nil
				}
				if t != nil {
					page.Threads = append(page.Threads, *t)
				}
				page.Scanned++
				page.Next = batch[i].Cursor()
			}
			rest = rest[len(batch):]
		}
		page.Next = listed.Next
		if listed.Next == "" || len(page.Threads) == limit || page.Scanned >= maxScan {
			return page, nil
		}
		var err error
		listed, err = a.store.List(ctx, store.Query{Cursor: page.Next, Limit: scanPage})
		if err != nil {
			return page, err
		}
	}
}
