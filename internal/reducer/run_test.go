package reducer

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/thread"
)

func TestModelOutageIsRetriedUntilItsLimit(t *testing.T) {
	play(t, func(w *world) {
		w.script = slices.Repeat([]Outcome{ModelFailed{Trouble: Outage, After: 4 * time.Minute}}, 10)
		w.write("UROHIT", "hello")
		w.wait(12*time.Minute - 1)
		w.wantAsked(3)
		w.wantSent("UROHIT")
		w.wait(day)
		w.wantAsked(4)
		w.wantSent("UROHIT", "can't get an answer from my model")
	})
}

func TestAgentThatKeepsWakingItselfIsSlowedDown(t *testing.T) {
	for name, again := range map[string]Outcome{
		"reminders": respondWith(`schedule_reminder {"message": "again", "in": "1s"}`, "done {}"),
		"timeouts":  respondWith(askCall("Still there?", "", "", `, "timeout": "1s"`)),
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world) {
				w.script = slices.Repeat([]Outcome{again}, 100)
				w.write("UROHIT", "go")
				w.wait(day)
				// The first run, those that timers start, and two more tries in the last of them.
				w.wantAsked(1 + maxUnattended + 2)

				w.asked = 0
				w.write("UROHIT", "go on")
				w.wait(5 * time.Second)
				w.wantAsked(6)
			})
		})
	}
}

func TestTimersGoOnForPeopleButNotForStrangers(t *testing.T) {
	hourly := slices.Repeat([]Outcome{respondWith(`schedule_reminder {"message": "again", "in": "1h"}`, "done {}")}, 100)
	repeating := []Outcome{respondWith(`schedule_reminder {"message": "again", "cron": "0 * * * *"}`, "done {}")}
	for name, c := range map[string]struct {
		from   string
		script []Outcome
		asked  int
	}{
		"a person's, each hour":   {"+11", hourly, 1 + 48},
		"a person's, repeating":   {"+11", repeating, 1 + 48},
		"a stranger's, each hour": {"+99", hourly, 1 + maxUnattended + 2},
		"a stranger's, repeating": {"+99", repeating, 1 + maxUnattended},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world) {
				w.script = c.script
				w.write(c.from, "go")
				w.wait(2 * day)
				w.wantAsked(c.asked)
			})
		})
	}
}

func TestDelayedMessageWaitsForItsTime(t *testing.T) {
	play(t, func(w *world) {
		w.store("+11", thread.HumanMessage{Text: "one", NotBefore: noon.Add(time.Minute)})
		w.store("+11", thread.HumanMessage{Text: "two", NotBefore: noon.Add(2 * time.Minute)})
		w.wait(time.Minute - 1)
		w.wantAsked(0)
		w.wait(day)
		w.wantAsked(1)
	})
}

func TestResponseThatAMessageOvertookIsSetAsideTwiceAtMost(t *testing.T) {
	w := newWorld(t, false)
	w.store("+11", thread.HumanMessage{Text: "first"})
	r := w.threads[0]
	plan := w.turn(r)
	for _, text := range []string{"one", "two", "three"} {
		w.store("+11", thread.HumanMessage{Text: "more"})
		plan = w.turn(r, Responded{To: plan.Effects[0].(CallModel), Response: &thread.ModelResponse{Text: text}})
	}
	w.work(r)
	w.wantSent("+11", "three")
	w.wantAsked(1) // for the message that "three" hadn't seen
}

func TestThreadWhoseWorkersKeepDyingIsSlowedAndThenPaused(t *testing.T) {
	w := newWorld(t, false)
	w.store("+11", thread.HumanMessage{Text: "hello"})
	r := w.threads[0]
	for _, pause := range []time.Duration{0, 0, time.Second, 2 * time.Second, 4 * time.Second} {
		w.append(r, &thread.Interrupted{})
		plan := w.turn(r)
		if got := plan.Wake.Sub(w.now); pause == 0 && len(plan.Effects) != 1 || pause > 0 && (len(plan.Effects) > 0 || got < pause || got > 6*pause) {
			t.Fatalf("got %+v, want a pause of %v or a few times that", plan, pause)
		}
	}
	w.append(r, &thread.Interrupted{})
	w.wait(day)
	if status := r.load().Status(w.now); status != thread.StatusPaused || w.asked > 0 {
		t.Fatalf("the thread is %s, and the model was asked %d times", status, w.asked)
	}
	w.append(r, &thread.Resumed{})
	w.wait(0)
	w.wantAsked(1)
}

func TestBystandersOfACrashGetOutOfTheCulpritsWay(t *testing.T) {
	const modelCall, bystanders = 3 * time.Second, 1000
	paused := 0
	for i := range bystanders {
		culprit, bystander := thread.ID(fmt.Sprint("culprit", i)), thread.ID(fmt.Sprint("bystander", i))
		hits := crashesBeforeBackoff
		for ; hits < crashesBeforePause; hits++ {
			if lead := crashBackoff(culprit, hits) - crashBackoff(bystander, hits); lead < 0 || lead > modelCall {
				break
			}
		}
		if hits == crashesBeforePause {
			paused++
		}
	}
	if paused > bystanders/20 {
		t.Errorf("%d of %d bystanders died with the culprit until they were paused", paused, bystanders)
	}
}

func TestPauseHoldsAnApprovedCall(t *testing.T) {
	play(t, func(w *world) {
		w.request(deploy)
		w.append(w.threads[0], &thread.Paused{})
		w.press("UPRIYA", w.card("UPRIYA"), thread.ActionApprove)
		w.wait(day)
		w.wantResults()
		w.append(w.threads[0], &thread.Resumed{})
		w.wait(0)
		w.wantResults("deployed")
	})
}

func TestThreadNeedsAttentionWhileSomethingIsRetried(t *testing.T) {
	for name, fault := range map[string]func(*world){
		"the model": func(w *world) { w.script = []Outcome{ModelFailed{Trouble: Outage}} },
		"a send": func(w *world) {
			w.script, w.failing["+11"] = []Outcome{respondWith(`done {"message": "Hi"}`)}, SendFailure{}
		},
	} {
		w := newWorld(t, false)
		fault(w)
		w.write("+11", "hello")
		during := w.threads[0].load().NeedsAttention(w.now)
		clear(w.failing)
		w.wait(time.Minute)
		if after := w.threads[0].load().NeedsAttention(w.now); !during || after {
			t.Errorf("%s: it needs attention during the outage: %v, and after it: %v", name, during, after)
		}
	}
}

// quote is a format that can't be applied twice.
func quote(m thread.Message) ([]thread.Message, error) {
	m.Text = "<" + m.Text + ">"
	return []thread.Message{m}, nil
}

func TestRetriedPartIsNotFormattedAgain(t *testing.T) {
	w := newWorld(t, false)
	w.policy.Channels[thread.ChannelSMS] = Channel{Split: quote}
	w.write("+11", "hello")
	w.append(w.threads[0], &thread.OperatorMessage{Text: "new"})
	w.append(w.threads[0], &thread.RetryRequested{Content: thread.Message{Text: "<old>"}})
	w.wait(0)
	if len(w.sent) != 2 || w.sent[0].Text != "<new>" || w.sent[1].Text != "<old>" {
		t.Errorf("sent: %+v", w.sent)
	}
}

func TestASummaryKeepsAVoteThatIsYetToBeRefused(t *testing.T) {
	late := &thread.ContactAnswered{Contact: thread.Ref{Thread: "asker", Seq: 9}, Outcome: thread.OutcomeApproved}
	state := Fold("asker", []thread.Event{{Seq: 1, Data: &thread.Opened{}}, {Seq: 40, Data: late}})
	if open := state.openSeqs(); !slices.Equal(open, []int64{1, 40}) {
		t.Errorf("it keeps %v", open)
	}
}
