//go:build unix

package load

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/testkit/redistest"
	"github.com/gateway/gateway/thread"
)

var (
	durationFlag = flag.Duration("duration", 20*time.Second, "how long each benchmark measures")
	wordsFlag    = flag.Int("words", 20, "the length of each message and each answer in a benchmark")
)

const (
	// turnsEach is the length of a conversation.
	turnsEach = 5
	// webhooks is how many deliveries the provider makes at once.
	webhooks = 64
	// longestTurn leaves an overloaded machine time to give a bad figure rather than none.
	longestTurn = 10 * time.Minute
)

// load is one replica with the default settings, and people who talk to it in Slack DMs. A turn is a message and its answer.
type load struct {
	b       *testing.B
	box     *sandbox.Sandbox
	redis   *redistest.Server // nil with the file store
	replica *replica

	delivering chan struct{}
	people     atomic.Int64

	mu        sync.Mutex
	waiting   map[string]chan struct{} // by address
	latencies []time.Duration
}

func newLoad(b *testing.B, redis *redistest.Server) *load {
	options := sandbox.Options{YAML: echoYAML, Model: answerAtOnce}
	if redis != nil {
		options.StoreURL = redis.URL()
	}
	l := &load{
		b: b, box: startSandbox(b, options), redis: redis,
		delivering: make(chan struct{}, webhooks), waiting: map[string]chan struct{}{},
	}
	watch(l.box, func(d delivery) {
		l.mu.Lock()
		defer l.mu.Unlock()
		answered := l.waiting[d.to]
		if answered == nil || d.text != sentence() {
			b.Errorf("%s was sent %q, which answers nothing", d.to, d.text)
			return
		}
		delete(l.waiting, d.to)
		close(answered)
	})
	b.ReportMetric(0, "ns/op") // -duration sets the length, not b.N
	return l
}

func (l *load) start() { l.replica = startReplicas(l.b, l.box, 1)[0] }

func sentence() string { return strings.TrimSpace(strings.Repeat("word ", *wordsFlag)) }

func answerAtOnce(standin.Request) standin.Response { return standin.Say(sentence()) }

func (l *load) newcomer() *person {
	return newPerson(l.box, thread.ChannelSlack, int(l.people.Add(1)-1))
}

// turn reports whether the person was answered. Its latency counts from when they wrote, whatever held up the delivery.
func (l *load) turn(p *person, wrote time.Time) bool {
	answered := make(chan struct{})
	l.mu.Lock()
	l.waiting[p.address] = answered
	l.mu.Unlock()
	l.delivering <- struct{}{}
	_, err := p.say(l.b.Context(), sentence())
	<-l.delivering
	if err != nil {
		l.b.Errorf("a message was not acknowledged: %v", err)
		return false
	}
	select {
	case <-answered:
	case <-time.After(longestTurn):
		l.b.Errorf("%s got no answer", p.address)
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latencies = append(l.latencies, time.Since(wrote))
	return true
}

// talk keeps so many turns in flight: each person writes again as soon as they are answered.
func (l *load) talk(all *sync.WaitGroup, people int, until time.Time) {
	for range people {
		all.Go(func() {
			var p *person
			for n := 0; time.Now().Before(until); n++ {
				if n%turnsEach == 0 {
					p = l.newcomer()
				}
				if !l.turn(p, time.Now()) {
					return
				}
			}
		})
	}
}

// pace has the next person write at a steady rate, however far behind the answers are.
func (l *load) pace(all *sync.WaitGroup, perSecond int, until time.Time) {
	for at := time.Now(); at.Before(until); at = at.Add(time.Second / time.Duration(perSecond)) {
		time.Sleep(time.Until(at))
		p, wrote := l.newcomer(), at
		all.Go(func() { l.turn(p, wrote) })
	}
}

// measure reports the speed and the cost of the turns that drive starts.
func (l *load) measure(drive func(all *sync.WaitGroup, until time.Time)) {
	l.latencies = nil
	before, began := l.usage(), time.Now()
	var all sync.WaitGroup
	until := began.Add(*durationFlag)
	drive(&all, until)
	time.Sleep(time.Until(until))
	busy := l.usage()
	all.Wait()
	elapsed, after, turns := time.Since(began), l.usage(), float64(len(l.latencies))
	if l.b.Failed() {
		l.b.Fatalf("the gateway's last words:\n%s", l.replica.lastWords())
	}
	slices.Sort(l.latencies)
	for _, percent := range []int{50, 99} {
		l.b.ReportMetric(l.latencies[len(l.latencies)*percent/100].Seconds()*1e3, fmt.Sprintf("p%d-ms", percent))
	}
	l.b.ReportMetric(turns/elapsed.Seconds(), "turns/s")
	l.b.ReportMetric((after.gatewayCPU-before.gatewayCPU)*1e6/turns, "gateway-µs/turn")
	l.b.ReportMetric(busy.resident/1e6, "gateway-MB")
	if l.redis != nil {
		l.b.ReportMetric((after.redisCPU-before.redisCPU)*1e6/turns, "redis-µs/turn")
		l.b.ReportMetric((after.redisBytes-before.redisBytes)/turns, "redis-B/turn")
		// Redis runs commands on one core.
		l.b.ReportMetric(turns/(after.redisCPU-before.redisCPU), "turns/s/shard")
	}
}

// usage is in seconds and bytes.
type usage struct{ gatewayCPU, resident, redisCPU, redisBytes float64 }

func (l *load) usage() (u usage) {
	request, err := http.NewRequestWithContext(l.b.Context(), http.MethodGet, l.replica.AdminURL()+"/metrics", nil)
	must(l.b, err)
	request.Header.Set("Authorization", "Bearer "+l.replica.Token())
	response, err := http.DefaultClient.Do(request)
	must(l.b, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(l.b, err)
	metric := func(name string) float64 {
		line := regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindSubmatch(page)
		if line == nil {
			l.b.Fatalf("/metrics answered %s, without %s", response.Status, name)
		}
		value, err := strconv.ParseFloat(string(line[1]), 64)
		must(l.b, err)
		return value
	}
	u.gatewayCPU, u.resident = metric("process_cpu_seconds_total"), metric("process_resident_memory_bytes")
	if l.redis != nil {
		u.redisCPU, u.redisBytes = l.redis.Usage()
	}
	return u
}
