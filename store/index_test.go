package store

import (
	"slices"
	"time"

	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/thread"
)

var indexContract = contract{
	"a released thread sleeps until its wake or an append": func(f *fixture) {
		f.commit(f.sayAndClaim(one, "a"), 2, &Release{Wake: time.Now().Add(5 * time.Hour)})
		f.commit(f.sayAndClaim(id(3), "a"), 2, &Release{Wake: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)})
		f.equal(f.schedule(10).Next.Round(time.Hour), 5*time.Hour)
		f.equal(f.claim(one) == nil, true)

		wake := time.Now().Add(30 * time.Millisecond)
		f.commit(f.sayAndClaim(two, "a"), 2, &Release{Wake: wake})
		testkit.Eventually(f, "the wake", func() bool { return len(f.schedule(10).Threads) == 1 })
		f.equal(time.Now().Before(wake), false)
		f.equal(f.schedule(10).Next.Round(time.Hour), 5*time.Hour)

		f.say(one, "b")
		f.say(two, "b")
		schedule := f.schedule(10)
		f.equal(schedule.Threads, []thread.ID{two, one})
		f.equal(schedule.Oldest > 0 && schedule.Oldest < time.Hour, true)
		f.equal(schedule.Next.Round(time.Hour), longestSleep)
	},
	"a crowded partition neither starves others nor shortens the answer": func(f *fixture) {
		want := append([]thread.ID{one}, crowd(40)...)
		for n := 3; n < 40; n++ {
			want = append(want, id(n))
		}
		for _, id := range want {
			f.say(id, "a")
		}
		f.equal(f.schedule(1).Threads, want[:1])
		f.equal(len(f.schedule(70).Threads), 70)
		f.equal(f.schedule(100).Threads, want)
		f.equal(f.listed(Query{Oldest: true, Limit: 30}), want)
	},
	"pages cover threads of the same age once": func(f *fixture) {
		want := append(crowd(15), id(1), id(2), id(3), id(4))
		events := following(0, &thread.Opened{})
		for _, id := range want {
			f.ok(f.Create(f.Context(), id, events))
		}
		slices.Sort(want)
		f.equal(f.listed(Query{Oldest: true, Limit: 4}), want)
		slices.Reverse(want)
		f.equal(f.listed(Query{Limit: 12}), want)
		page, err := f.List(f.Context(), Query{Limit: len(want)})
		f.ok(err)
		f.equal(page.Next, "")
		f.equal(page.Threads[0], Listed{want[0], 1, events[0].At.Truncate(time.Microsecond)})
		_, err = f.List(f.Context(), Query{Cursor: "nonsense"})
		f.fails(err, "not a cursor")
	},
	"listings follow activity and flags": func(f *fixture) {
		first := f.sayAndClaim(one, "a")
		f.commit(f.sayAndClaim(two, "a"), 2, &Release{Flag: true}, note)
		f.say(id(3), "a")
		f.commit(first, 2, &Release{Flag: true})
		f.equal(f.listed(Query{}), []thread.ID{id(3), two, one})
		f.equal(f.listed(Query{Flagged: true}), []thread.ID{two, one})

		first, second := f.sayAndClaim(one, "b"), f.sayAndClaim(two, "b")
		f.equal(f.listed(Query{Flagged: true, Limit: 1}), []thread.ID{two, one})
		f.commit(first, 3, nil, note)
		f.equal(f.listed(Query{Flagged: true}), []thread.ID{one, two})
		f.commit(second, 4, &Release{})
		f.say(two, "c")
		f.equal(f.listed(Query{Flagged: true}), []thread.ID{one})
		f.equal(f.listed(Query{}), []thread.ID{two, one, id(3)})
	},
}

// crowd returns n ids of one partition.
func crowd(n int) (ids []thread.ID) {
	keys := newRedisKeys("")
	for i := 1000; len(ids) < n; i++ {
		if keys.of(string(id(i))) == &keys.partitions[0] {
			ids = append(ids, id(i))
		}
	}
	return ids
}
