package telemetry_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/sandboxtest"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/server/telemetry"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

func scrape(t *testing.T, s *sandboxtest.Story) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.Gateway.AdminURL()+"/metrics", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+s.Gateway.Token())
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// awaitMetrics scrapes until each "SERIES VALUE" holds, where a value of + is any above zero, and returns the page.
func awaitMetrics(t *testing.T, s *sandboxtest.Story, wants ...string) string {
	t.Helper()
	var page string
	var missing []string
	defer func() {
		if len(missing) > 0 {
			ours := regexp.MustCompile(`(?m)^gateway_.*\n`).FindAllString(page, -1)
			t.Logf("no %q in\n%s", missing, slices.DeleteFunc(ours, func(line string) bool { return strings.Contains(line, "_bucket") }))
		}
	}()
	testkit.Eventually(t, "the metrics", func() bool {
		page = scrape(t, s)
		missing = slices.DeleteFunc(slices.Clone(wants), func(want string) bool { return shows(page, want) })
		return len(missing) == 0
	})
	return page
}

func shows(page, want string) bool {
	series, value, _ := strings.Cut(want, " ")
	_, rest, _ := strings.Cut(page, "\ngateway_"+series+" ")
	got, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.ParseFloat(got, 64)
	return got == value || value == "+" && number > 0
}

func TestMetricsFollowAnApprovedCall(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{})
	s.Mention("rohit", "deploy v1.4.2 to prod")
	card := s.AwaitSlack("v1.4.2")
	s.Click("rohit", card, "Approve")
	awaitMetrics(t, s, `approvals_total{event="requested"} 1`, `approvals_total{event="refused"} 1`)
	s.Click("priya", card, "Approve")
	s.AwaitSlack("is live")
	_, _ = s.Twilio.Text(t.Context(), "+14155550199", "Let me in.")
	page := awaitMetrics(t, s,
		`inbound_total{channel="slack"} 3`, `refused_total{channel="sms"} 1`, `approvals_total{event="approved"} 1`,
		`sends_total{channel="slack",outcome="sent"} +`, `sends_total{channel="slack",outcome="failed"} 0`,
		`effects_total{kind="model",name="default",outcome="ok"} 2`, `effects_total{kind="tool",name="deploy",outcome="ok"} 1`,
		`tokens_total{kind="input",model="default"} +`, `tokens_total{kind="output",model="default"} +`,
		`turn_seconds_count{channel="slack"} 1`, `channel_up{channel="email",part="imap"} 1`,
		`store_last_success_timestamp_seconds +`, `leases 0`,
	)
	if found := regexp.MustCompile(`(?i)rohit|priya|4155550|v1\.4\.2`).FindString(page); found != "" {
		t.Errorf("the metrics hold %q", found)
	}
}

func TestMetricsShowTrouble(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{Model: standin.Echo})
	s.Twilio.Reject(1, 21211)
	s.Text("rohit", "one")
	awaitMetrics(t, s, `sends_total{channel="sms",outcome="failed"} 1`, `receipts_total{outcome="failed"} 0`)

	s.Slack.RateLimit(1, time.Second)
	s.Mention("rohit", "two")
	awaitMetrics(t, s, `sends_total{channel="slack",outcome="deferred"} 1`, `turn_seconds_count{channel="slack"} 1`,
		`turn_seconds_bucket{channel="slack",le="0.25"} 0`)

	s.Twilio.SetUndeliverable(s.Config.People["priya"].Phone, 30005)
	s.Text("priya", "three")
	awaitMetrics(t, s, `receipts_total{outcome="failed"} 1`)

	s.Mail.SetDown(true)
	awaitMetrics(t, s, `channel_up{channel="email",part="imap"} 0`)

	s.Model.Set(func(standin.Request) standin.Response { return standin.Response{Delay: time.Hour} })
	s.Text("sam", "four")
	awaitMetrics(t, s, `leases 1`)
	s.Text("sam", "/cancel")
	awaitMetrics(t, s, `effects_total{kind="model",name="default",outcome="cancelled"} 1`,
		`effects_total{kind="model",name="default",outcome="error"} 0`)

	s.Model.Set(func(standin.Request) standin.Response { return standin.Response{Status: http.StatusUnauthorized} })
	s.Mention("sam", "five")
	awaitMetrics(t, s, `effects_total{kind="model",name="default",outcome="error"} +`)
}

func TestATakeoverIsCounted(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{Model: standin.Echo}, func(box *sandbox.Sandbox) {
		threads, err := store.Open(string(box.Config.Store.URL), store.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer threads.Close() // with the lease still held, as after a crash
		opened := thread.Opened{Conversation: thread.Conversation{Channel: thread.ChannelAPI}}
		if _, err = threads.Append(t.Context(), store.Entry{Thread: opened.Conversation.ID(), Open: &opened, Data: &thread.Resumed{}, Claim: true}); err != nil {
			t.Fatal(err)
		}
	})
	awaitMetrics(t, s, `lease_takeovers_total 1`)
}

func untraced(tb testing.TB) *telemetry.Telemetry {
	observer, err := telemetry.New(&config.Config{}, slog.New(slog.DiscardHandler))
	if err != nil {
		tb.Fatal(err)
	}
	return observer
}

func TestBacklogIsInSeconds(t *testing.T) {
	observer, page := untraced(t), httptest.NewRecorder()
	observer.Scheduled(1500*time.Millisecond, 0)
	observer.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	if !shows(page.Body.String(), "backlog_age_seconds 1.5") {
		t.Errorf("got\n%s", page.Body)
	}
}

func TestAlertsNameOnlySeriesThatExist(t *testing.T) {
	text, err := os.ReadFile("../../../deploy/alerts.yml")
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	if err != nil || yaml.Unmarshal(text, &file) != nil || len(file.Groups) == 0 {
		t.Fatalf("no rules were read: %v", err)
	}
	// Nothing has failed here, so this also shows that an alert will see the first failure.
	s := sandboxtest.Start(t, sandbox.Options{Model: standin.Echo})
	s.Mention("rohit", "hello")
	lines := strings.Split(awaitMetrics(t, s, `turn_seconds_count{channel="slack"} 1`), "\n")
	selector := regexp.MustCompile(`(gateway_\w+)(?:\{(.*?)\})?`)
	for _, rule := range file.Groups[0].Rules {
		for _, m := range selector.FindAllStringSubmatch(rule.Expr, -1) {
			if !slices.ContainsFunc(lines, func(line string) bool {
				lacks := func(label string) bool { return !strings.Contains(line, strings.TrimSpace(label)) }
				return (strings.HasPrefix(line, m[1]+"{") || strings.HasPrefix(line, m[1]+" ")) &&
					!slices.ContainsFunc(strings.Split(m[2], ","), lacks)
			}) {
				t.Errorf("%s: there is no %s", rule.Alert, m[0])
			}
		}
	}
}
