package render

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/gateway/gateway/agent/internal/model"
	"github.com/gateway/gateway/thread"
)

const (
	maxImageBytes = 5 << 20
	maxTextBytes  = 64 << 10
)

var (
	imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
	textTypes  = []string{"application/json", "application/xml", "application/yaml", "application/x-yaml", "application/toml",
		"application/x-ndjson", "application/csv", "application/sql", "application/x-sh"}
	// Mail programs often label these as application/octet-stream.
	textExtensions = []string{".txt", ".md", ".csv", ".tsv", ".log", ".json", ".yaml", ".yml", ".toml", ".xml", ".diff", ".patch", ".ics"}
)

// Wants returns the most bytes of an attachment that would be shown to the model, or 0 if it would only be named.
func (b *Builder) Wants(a thread.Attachment) (limit int64) {
	switch mediaType := baseType(a.MediaType); {
	case slices.Contains(imageTypes, mediaType):
		if b.images {
			limit = maxImageBytes
		}
	case strings.HasPrefix(mediaType, "text/"), slices.Contains(textTypes, mediaType), strings.HasSuffix(mediaType, "+json"),
		slices.Contains(textExtensions, strings.ToLower(path.Ext(a.Name))):
		limit = int64(min(maxTextBytes, b.window/4))
	}
	if a.Size > limit {
		return 0
	}
	return limit
}

func baseType(mediaType string) string {
	base, _, _ := strings.Cut(mediaType, ";")
	base = strings.ToLower(strings.TrimSpace(base))
	if base == "image/jpg" {
		return "image/jpeg"
	}
	return base
}

// content goes by the bytes and not by their label, since a server refuses the whole request over one false picture.
func (d *draft) content(a thread.Attachment) (text string, images []model.Image) {
	data := d.in.Files[a.Key]
	if len(data) == 0 || int64(len(data)) > d.Wants(a) {
		return "", nil
	}
	if slices.Contains(imageTypes, baseType(a.MediaType)) {
		if actual := http.DetectContentType(data); slices.Contains(imageTypes, actual) {
			images = []model.Image{{MediaType: actual, Data: data}}
		}
		return "", images
	}
	if slices.Contains(data, 0) {
		return "", nil
	}
	return d.redact(strings.ToValidUTF8(strings.TrimPrefix(string(data), "\ufeff"), "\ufffd")), nil
}
