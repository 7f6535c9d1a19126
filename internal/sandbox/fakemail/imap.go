package fakemail

import (
	"bytes"
	"cmp"
	"strings"
	"sync/atomic"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-sasl"
)

func (s *Server) serveIMAP() {
	listener, startTLS := s.imap.secured(s.options)
	server := imapserver.New(&imapserver.Options{
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return &imapSession{server: s}, nil, nil
		},
		Caps: imap.CapSet{imap.CapIMAP4rev1: {}}, Logger: quiet,
		TLSConfig: startTLS, InsecureAuth: s.options.Security == "none",
	})
	go func() { _ = server.Serve(listener) }() // it ends when the port closes
}

// imapSession is one IMAP connection. It offers what a reader needs, and refuses every change.
// Its state is atomic because, when a client hangs up, the server goes on without waiting for Idle.
type imapSession struct {
	readOnly
	server   *Server
	selected atomic.Bool
	known    atomic.Pointer[contents] // what the client has been told of
}

func no(text string) error { return &imap.Error{Type: imap.StatusResponseTypeNo, Text: text} }

func loginVerdict(ok bool) error {
	if !ok {
		return imapserver.ErrAuthFailed
	}
	return nil
}

func (r *imapSession) Close() error                     { return r.Unselect() }
func (r *imapSession) AuthenticateMechanisms() []string { return r.server.mechanisms() }

func (r *imapSession) Authenticate(mechanism string) (sasl.Server, error) {
	return r.server.login(mechanism, loginVerdict), nil
}

func (r *imapSession) Login(username, password string) error {
	return loginVerdict(r.server.acceptsPassword(username, password))
}

func (r *imapSession) List(w *imapserver.ListWriter, _ string, _ []string, _ *imap.ListOptions) error {
	return w.WriteList(&imap.ListData{Mailbox: "INBOX", Delim: '/'})
}

func (r *imapSession) Select(name string, _ *imap.SelectOptions) (*imap.SelectData, error) {
	if !strings.EqualFold(name, "INBOX") {
		return nil, no("No such mailbox")
	}
	now := r.server.inbox.contents()
	r.known.Store(&now)
	r.selected.Store(true)
	r.server.inbox.readers.Add(1)
	count := uint32(len(now.mails))
	return &imap.SelectData{NumMessages: count, UIDValidity: now.validity, UIDNext: now.base + imap.UID(count) + 1}, nil
}

func (r *imapSession) Unselect() error {
	if r.selected.Swap(false) {
		r.server.inbox.readers.Add(-1)
	}
	return nil
}

func (r *imapSession) Poll(w *imapserver.UpdateWriter, _ bool) error {
	now := r.server.inbox.contents()
	if !r.selected.Load() || now.validity != r.known.Load().validity {
		return nil
	}
	if before := r.known.Swap(&now); len(now.mails) <= len(before.mails) {
		return nil
	}
	return w.WriteNumMessages(uint32(len(now.mails)))
}

func (r *imapSession) Idle(w *imapserver.UpdateWriter, stop <-chan struct{}) error {
	inbox := r.server.inbox
	inbox.once.Do(func() { close(inbox.awaited) })
	for {
		changed := inbox.contents().changed
		if err := r.Poll(w, false); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-stop:
			return nil
		}
	}
}

func (r *imapSession) Search(kind imapserver.NumKind, criteria *imap.SearchCriteria, _ *imap.SearchOptions) (*imap.SearchData, error) {
	if kind != imapserver.NumKindUID || len(criteria.UID) != 1 {
		return nil, no("Only UID SEARCH UID is offered")
	}
	known := r.known.Load()
	var uids imap.UIDSet
	for _, place := range known.places(criteria.UID[0]) {
		uids.AddNum(known.base + imap.UID(place))
	}
	return &imap.SearchData{All: uids}, nil
}

func (r *imapSession) Fetch(w *imapserver.FetchWriter, set imap.NumSet, options *imap.FetchOptions) error {
	known := r.known.Load()
	withheld := r.server.inbox.withheld.Load()
	for _, place := range known.places(set) {
		m := known.mails[place-1]
		if withheld != nil && len(options.BodySection) > 0 && read(m.raw).ID == *withheld {
			return no("The mail can't be read")
		}
		response := w.CreateMessage(place)
		response.WriteUID(known.base + imap.UID(place))
		if options.RFC822Size {
			response.WriteRFC822Size(int64(len(m.raw)))
		}
		if options.InternalDate {
			response.WriteInternalDate(m.received)
		}
		var err error
		for _, section := range options.BodySection {
			content := m.section(section)
			literal := response.WriteBodySection(section, int64(len(content)))
			_, failure := literal.Write(content)
			err = cmp.Or(err, failure, literal.Close())
		}
		if err := cmp.Or(err, response.Close()); err != nil {
			return err
		}
	}
	return nil
}

// section returns a whole mail without parsing it, so that a broken one arrives as it was delivered.
func (m stored) section(section *imap.FetchItemBodySection) []byte {
	if section.Specifier != imap.PartSpecifierNone || len(section.Part) > 0 {
		return imapserver.ExtractBodySection(bytes.NewReader(m.raw), section)
	}
	if section.Partial == nil {
		return m.raw
	}
	rest := m.raw[min(section.Partial.Offset, int64(len(m.raw))):]
	return rest[:min(section.Partial.Size, int64(len(rest)))]
}

// readOnly refuses the commands that a reader has no use for.
type readOnly struct{}

var errReadOnly = no("This mailbox can only be read")

func (readOnly) Create(string, *imap.CreateOptions) error              { return errReadOnly }
func (readOnly) Delete(string) error                                   { return errReadOnly }
func (readOnly) Rename(string, string, *imap.RenameOptions) error      { return errReadOnly }
func (readOnly) Subscribe(string) error                                { return errReadOnly }
func (readOnly) Unsubscribe(string) error                              { return errReadOnly }
func (readOnly) Expunge(*imapserver.ExpungeWriter, *imap.UIDSet) error { return errReadOnly }
func (readOnly) Copy(imap.NumSet, string) (*imap.CopyData, error)      { return nil, errReadOnly }

func (readOnly) Status(string, *imap.StatusOptions) (*imap.StatusData, error) {
	return nil, errReadOnly
}

func (readOnly) Append(string, imap.LiteralReader, *imap.AppendOptions) (*imap.AppendData, error) {
	return nil, errReadOnly
}

func (readOnly) Store(*imapserver.FetchWriter, imap.NumSet, *imap.StoreFlags, *imap.StoreOptions) error {
	return errReadOnly
}
