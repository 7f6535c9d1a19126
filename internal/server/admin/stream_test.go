package admin_test

import (
	"bufio"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/server/admin"
	"github.com/gateway/gateway/internal/testkit/redistest"
	"github.com/gateway/gateway/thread"
)

func TestStreamResumesAfterTheLastEventID(t *testing.T) {
	o := start(t, sandbox.Options{Model: standin.Echo})
	id := o.untilStatus(o.launch("one\n\nevent: thread\r\ndata: {}"), thread.StatusIdle).ID
	response, err := http.DefaultClient.Do(o.request("GET "+path(id)+"/events?after=1", "", "Last-Event-ID", "3"))
	check(t, err)
	defer response.Body.Close()
	equal(t, response.Header.Get("Content-Type"), "text/event-stream")
	lines := bufio.NewScanner(response.Body)
	expect := func(starts ...string) {
		t.Helper()
		for _, want := range starts {
			if !lines.Scan() || !strings.HasPrefix(lines.Text(), want) || want == "" && lines.Text() != "" {
				t.Fatalf("got the line %q, want %q", lines.Text(), want)
			}
		}
	}
	described := `data: {"id":"` + string(id) + `","status":`
	expect("retry: ", "", "id: 4", `data: {"seq":4,`, "", "id: 5", `data: {"seq":5,`, "", "event: thread", described+`"idle"`, "")
	o.do(id, "pause", "")
	expect("id: 6", `data: {"seq":6,`, "", "event: thread", described+`"paused"`, "")
}

func TestFollowSeesAnotherReplicasWorkAndOutlastsARestart(t *testing.T) {
	o := start(t, sandbox.Options{Model: standin.Echo, StoreURL: redistest.URL(t)})
	other, err := o.AddGateway()
	check(t, err)
	other.Options = o.Gateway.Options
	check(t, other.Start(t.Context()))
	elsewhere := admin.Client{URL: other.AdminURL(), Token: other.Token()}

	id, restarted := o.launch("one"), false
	followed := o.until(id, func(d admin.Detail) bool {
		if d.Status == thread.StatusIdle && !restarted {
			restarted = true
			check(t, o.Gateway.Stop())
			_, err := elsewhere.Do(t.Context(), id, admin.Message{Text: "two"})
			check(t, err)
			o.Restart()
		}
		return d.Status == thread.StatusIdle && slices.Contains(replies(d), "echo: two")
	})
	stored, err := elsewhere.Get(t.Context(), id)
	check(t, err)
	equal(t, followed, stored)
}
