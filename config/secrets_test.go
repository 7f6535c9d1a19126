package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
)

func TestSecrets(t *testing.T) {
	got := mustParse(t, string(fullText(t)), fullVariables).Secrets()
	equal(t, got[0], "admin-token-0123456789")
	slices.Sort(got)
	equal(t, got, []string{
		"admin-token-0123456789", "bearer-token", "env-token", "flag-key", "hook-token", "imap-password", "model-key",
		"p%40ssword", "p@ssword", "query-key", "twilio-token", "xapp-app-token", "xoxb-bot-token",
	})
}

func TestSecretParts(t *testing.T) {
	for http, want := range map[string][]string{
		`url: "${BASE}/v1/list_published_tags_v2?page=2"`:            nil,
		`url: "${BASE}/services/T01/Zx81kq0PLm27vbN4ty65QWer"`:       {"Zx81kq0PLm27vbN4ty65QWer"},
		`url: "${BASE}/bot${BOT_TOKEN}/send"`:                        {"short"},
		`url: "https://token-as-user@example.com"`:                   {"token-as-user"},
		`url: "${BASE}", headers: {Authorization: Basic dTpwYXNz}`:   {"dTpwYXNz", "pass"},
		`url: "${BASE}", headers: {X-Api-Key: abcd, X-Team: search}`: {"abcd"},
	} {
		c := mustParse(t, minimal+"tools: {t: {http: {"+http+"}}}", map[string]string{"BASE": "http://127.0.0.1:1", "BOT_TOKEN": "short"})
		if got := c.Secrets(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", http, got, want)
		}
	}
}

func TestSecretsNeverPrint(t *testing.T) {
	c := mustParse(t, minimal+"admin: {token: '${A}'}\ntelemetry: {headers: {Key: '${A}'}}", map[string]string{"A": "hunter2-0123456789"})
	var out bytes.Buffer
	for _, value := range []any{c, *c, c.Admin, c.Admin.Token} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
			fmt.Fprintf(&out, verb, value)
		}
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value)
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value)
		equal(t, json.NewEncoder(&out).Encode(value), nil)
	}
	if strings.Contains(out.String(), "hunter2") || !strings.Contains(out.String(), hidden) {
		t.Errorf("printed %s", &out)
	}
}
