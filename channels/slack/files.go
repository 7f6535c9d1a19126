package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/gateway/gateway/thread"
)

type file struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"mimetype"`
	Size      int64  `json:"size"`
	URL       string `json:"url_private"`
	// External marks a link to another service, which our token must not follow.
	External bool   `json:"is_external"`
	Access   string `json:"file_access"`
}

func (a *adapter) attachments(ctx context.Context, files []file) []thread.Attachment {
	if len(files) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, a.timing.lookup)
	defer cancel()
	attachments := make([]thread.Attachment, len(files))
	for i, f := range files {
		if f.Access == "check_file_info" { // Slack Connect sends only the id
			if info, _, _, err := a.api.GetFileInfoContext(ctx, f.ID, 0, 0); err == nil {
				f = file{ID: f.ID, Name: info.Name, MediaType: info.Mimetype, Size: int64(info.Size), URL: info.URLPrivate, External: info.IsExternal}
			}
		}
		attachments[i] = thread.Attachment{Name: cmp.Or(f.Name, f.ID), MediaType: f.MediaType, Size: f.Size}
		if !f.External {
			attachments[i].Source = f.URL
		}
	}
	return attachments
}

// Fetch relies on slack-go to refuse a source that is neither Slack's nor the configured API's.
func (a *adapter) Fetch(ctx context.Context, attachment thread.Attachment, limit int64) ([]byte, error) {
	content := boundedBuffer{limit: limit}
	err := errTooLarge
	if attachment.Size <= limit {
		err = a.downloads.GetFileContext(ctx, attachment.Source, &content)
	}
	switch {
	case errors.Is(err, errTooLarge):
		return nil, permanent(fmt.Errorf("the file is larger than %d bytes", limit))
	case err != nil:
		return nil, a.classify("file download", err)
	}
	return content.held, nil
}

// redirectWithoutToken follows a download's redirects, but keeps the token from every host except the first.
func redirectWithoutToken(next *http.Request, via []*http.Request) error {
	if len(via) > 5 {
		return errors.New("too many redirects")
	}
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		next.Header.Del("Authorization")
	}
	return nil
}

var errTooLarge = errors.New("too large")

type boundedBuffer struct {
	held  []byte
	limit int64
}

func (b *boundedBuffer) Write(more []byte) (int, error) {
	if int64(len(b.held)+len(more)) > b.limit {
		return 0, errTooLarge
	}
	b.held = append(b.held, more...)
	return len(more), nil
}
