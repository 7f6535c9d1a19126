//go:build unix

package load

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/redistest"
)

const durable = "appendfsync always"

// topology is a running Redis, and the faults that can befall it.
type topology struct {
	url          string
	waitReplicas int
	faults       []fault
}

func single(tb testing.TB) topology {
	server := redistest.Start(tb, durable)
	proxy := server.Proxy()
	return topology{url: proxy.URL(), faults: []fault{
		{"Redis restart", server.Restart},
		{"cut connections", func() { proxy.Cut(200 * time.Millisecond) }},
	}}
}

func cluster(tb testing.TB) topology {
	c := redistest.StartCluster(tb, durable)
	return topology{url: c.URL(), faults: []fault{
		{"slot migration", func() {
			// A few of the 64 partitions at least, and on until one held something.
			for slots, keys := 0, 0; slots < 3 || keys == 0; slots++ {
				keys += c.Migrate(fmt.Sprintf("{%d}", rand.N(64)))
			}
		}},
		{"Redis restart", func() { c.Masters[rand.N(len(c.Masters))].Restart() }},
		{"cut connections", func() {
			for _, master := range c.Masters {
				master.DropClients()
			}
		}},
	}}
}

// replicationGap is how long the replica has been missing writes when its master dies.
const replicationGap = time.Second

// sentinel has the failover as its first fault.
func sentinel(tb testing.TB) topology {
	s := redistest.StartSentinel(tb, durable)
	return topology{url: s.URL(), waitReplicas: 1, faults: []fault{
		{"failover", func() {
			s.CutReplication()
			time.Sleep(replicationGap)
			s.Failover()
			s.Rejoin()
		}},
		{"Redis restart", func() { s.Master.Restart() }},
		{"cut connections", func() { s.Master.DropClients() }},
	}}
}
