package sms

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/sandbox/faketwilio"
	"github.com/gateway/gateway/thread"
)

var files = []faketwilio.Media{
	{ContentType: "image/JPEG", Data: []byte("a picture")},
	{ContentType: "text/plain; charset=utf-8", Data: bytes.Repeat([]byte("note "), 20_000)},
	{ContentType: "", Data: []byte{0}},
}

func TestEveryItemIsRecordedAndFetched(t *testing.T) {
	w := stopped(t, faketwilio.Options{}, time.Hour)
	w.twilio.Record(time.Time{}, phone, "", files...)
	w.pass()
	w.restart()
	w.text(phone, "", files...)

	for _, d := range w.host.WaitDeliveries(2) { // by listing, then by webhook
		var described []string
		for i, file := range d.Message.Attachments {
			described = append(described, file.Name+" "+file.MediaType)
			size := int64(len(files[i].Data))
			if got, err := w.Fetch(t.Context(), file, size); err != nil || !bytes.Equal(got, files[i].Data) {
				t.Errorf("%s: got %d bytes and %v", file.Name, len(got), err)
			}
			if _, err := w.Fetch(t.Context(), file, size-1); err == nil || !strings.Contains(err.Error(), "larger than") {
				t.Errorf("%s past its limit: %v", file.Name, err)
			}
		}
		if want := []string{"media-1.jpg image/jpeg", "media-2.txt text/plain", "media-3 application/octet-stream"}; !reflect.DeepEqual(described, want) {
			t.Errorf("got %q, want %q", described, want)
		}
	}
}

func TestFetchGoesOnlyToTheAPI(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was called") }))
	defer elsewhere.Close()
	w := start(t, faketwilio.Options{})
	for _, source := range []string{elsewhere.URL, "", "::", w.config.APIURL + "/missing"} {
		if _, err := w.Fetch(t.Context(), thread.Attachment{Source: source}, 100); err == nil {
			t.Errorf("%q was fetched", source)
		}
	}
}

func TestMediaThatIsGoneIsStillNamed(t *testing.T) {
	w := start(t, faketwilio.Options{})
	if got, err := w.listedMedia(t.Context(), record{sid: "MMgone", media: 1}); err != nil || len(got) != 1 {
		t.Errorf("got %v and %v", got, err)
	}
}
