package builtin

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/store"
)

func TestEverySectionHasItsKind(t *testing.T) {
	var sections []string
	for field := range reflect.TypeFor[config.Channels]().Fields() {
		if key := field.Tag.Get("yaml"); key != "custom" {
			sections = append(sections, key)
		}
	}
	if !slices.Equal(Names(), sections) {
		t.Errorf("the kinds are %q, and the configuration has %q", Names(), sections)
	}
}

func TestOnlyConfiguredKindsHaveAccounts(t *testing.T) {
	cfg := &config.Config{Channels: config.Channels{SMS: &config.SMS{}}}
	if got := Configured(cfg); !slices.Equal(got, []string{"sms"}) || Factories(cfg)["sms"] == nil {
		t.Errorf("got %q", got)
	}
}

func TestEachKindReadsItsOwnTextAndPeers(t *testing.T) {
	for channel, want := range map[string]string{"slack": "a < b", "email": "a &lt; b", "pager": "a &lt; b"} {
		if got := Readable(channel, "a &lt; b"); got != want {
			t.Errorf("%s: got %q, want %q", channel, got, want)
		}
	}
	if got := Address("whatsapp:+14155550123"); got != "+14155550123" {
		t.Errorf("got %q", got)
	}
}

func TestRefetchedFromReadsEachCursor(t *testing.T) {
	threads, err := store.Open("file:"+filepath.Join(t.TempDir(), "gateway.db"), store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer threads.Close()
	if since, err := RefetchedFrom(t.Context(), threads); err != nil || len(since) > 0 {
		t.Errorf("before any catching up, got %v and %v", since, err)
	}
	if _, err := threads.Update(t.Context(), "sms:cursor", 0, func([]byte) []byte { return []byte("1700000000") }); err != nil {
		t.Fatal(err)
	}
	if since, err := RefetchedFrom(t.Context(), threads); err != nil || len(since) != 1 || since["sms"].Unix() != 1700000000 {
		t.Errorf("got %v and %v", since, err)
	}
}
