package admin_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/sandboxtest"
	"github.com/gateway/gateway/internal/server/admin"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/internal/testkit/redistest"
	"github.com/gateway/gateway/thread"
)

// operator uses the API of a gateway in a sandbox. Each answer that it gets is held to the OpenAPI file.
type operator struct {
	*sandboxtest.Story
	client admin.Client
	tb     testing.TB
}

func start(tb testing.TB, o sandbox.Options, prepare ...func(*sandbox.Sandbox)) operator {
	tb.Helper()
	story := sandboxtest.Start(tb, o, prepare...)
	return operator{story, admin.Client{URL: story.Gateway.AdminURL(), Token: story.Gateway.Token()}, tb}
}

func onBothStores(t *testing.T, test func(t *testing.T, storeURL string)) {
	t.Run("file", func(t *testing.T) { test(t, "file:"+t.TempDir()+"/threads.db") })
	t.Run("redis", func(t *testing.T) { test(t, redistest.URL(t)) })
}

type answer struct {
	status int
	header http.Header
	body   string
}

// request takes a line such as "GET /v1/threads", and headers as pairs. It has the token unless they say otherwise.
func (o operator) request(line, body string, headers ...string) *http.Request {
	o.tb.Helper()
	ctx, cancel := context.WithTimeout(o.tb.Context(), testkit.Patience)
	o.tb.Cleanup(cancel)
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(ctx, method, o.client.URL+path, strings.NewReader(body))
	check(o.tb, err)
	request.Header.Set("Authorization", "Bearer "+o.client.Token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

// want makes a request, and ends the test unless it gets a status.
func (o operator) want(status int, line, body string, headers ...string) answer {
	o.tb.Helper()
	request := o.request(line, body, headers...)
	response, err := http.DefaultClient.Do(request)
	check(o.tb, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(o.tb, err)
	if response.StatusCode != status {
		o.tb.Fatalf("%s %.80s: got %d %s, want %d", line, body, response.StatusCode, text, status)
	}
	got := answer{status, response.Header, string(text)}
	conform(o.tb, request, body, got)
	return got
}

func parse[T any](o operator, got answer) (value T) {
	o.tb.Helper()
	check(o.tb, json.Unmarshal([]byte(got.body), &value))
	return value
}

func get[T any](o operator, path string) T {
	o.tb.Helper()
	return parse[T](o, o.want(http.StatusOK, "GET "+path, ""))
}

func path(id thread.ID) string { return "/v1/threads/" + string(id) }

func (o operator) launch(text string) thread.ID {
	o.tb.Helper()
	body, _ := json.Marshal(admin.Launch{Text: text})
	return parse[admin.Receipt](o, o.want(http.StatusCreated, "POST /v1/threads", string(body))).ID
}

func (o operator) do(id thread.ID, command, body string) {
	o.tb.Helper()
	o.want(http.StatusAccepted, "POST "+path(id)+"/"+command, body)
}

// until follows a thread until it is as wanted, and returns it with its events.
func (o operator) until(id thread.ID, wanted func(admin.Detail) bool) admin.Detail {
	o.tb.Helper()
	ctx, cancel := context.WithTimeout(o.tb.Context(), testkit.Patience)
	defer cancel()
	var d admin.Detail
	err := o.client.Follow(ctx, id, 0, func(events []thread.Event, t admin.Thread) bool {
		d = admin.Detail{Thread: t, Events: append(d.Events, events...)}
		return !wanted(d)
	})
	if err != nil {
		text, _ := json.Marshal(d)
		o.tb.Fatalf("%v; the thread is %s", err, text)
	}
	return d
}

func (o operator) untilStatus(id thread.ID, status thread.Status) admin.Detail {
	o.tb.Helper()
	return o.until(id, func(d admin.Detail) bool { return d.Status == status })
}

func (o operator) untilWhy(id thread.ID, why string) admin.Detail {
	o.tb.Helper()
	return o.until(id, func(d admin.Detail) bool { return strings.Contains(d.Why, why) })
}

// poll repeats a GET until its answer is as wanted.
func poll[T any](o operator, path string, wanted func(T) bool) T {
	o.tb.Helper()
	var got T
	defer func() {
		if o.tb.Failed() {
			o.tb.Logf("%s is %+v", path, got)
		}
	}()
	testkit.Eventually(o.tb, path, func() bool {
		got = get[T](o, path)
		return wanted(got)
	})
	return got
}

// find waits for a query to list a thread, and returns the newest.
func (o operator) find(query string) thread.ID {
	o.tb.Helper()
	return poll(o, "/v1/threads?"+query, func(p admin.Page) bool { return len(p.Threads) > 0 }).Threads[0].ID
}

// all returns the events of one type.
func all[T thread.Data](d admin.Detail) (found []thread.Event) {
	for _, e := range d.Events {
		if _, ok := e.Data.(T); ok {
			found = append(found, e)
		}
	}
	return found
}

func replies(d admin.Detail) (texts []string) {
	for _, e := range all[*thread.MessageQueued](d) {
		texts = append(texts, e.Data.(*thread.MessageQueued).Text)
	}
	return texts
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("got %+v\nwant %+v", got, want)
	}
}

func contains(tb testing.TB, text, want string) {
	tb.Helper()
	if !strings.Contains(text, want) {
		tb.Errorf("got %.2000q\nwant it to hold %q", text, want)
	}
}
