package store

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"
)

func TestFileOfFormat1Opens(t *testing.T) {
	f := &fixture{TB: t}
	packed, err := os.Open("testdata/format1.db.gz")
	f.ok(err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	f.ok(err)
	data, err := io.ReadAll(unpacked)
	f.ok(err)
	path := filepath.Join(t.TempDir(), "old.db")
	f.ok(os.WriteFile(path, data, 0o600))
	newFixture(t, "file://"+path, Options{}).checkSample()
}

func TestFileHandsLeasesToTheNextProcess(t *testing.T) {
	f := newFixture(t, "", Options{})
	f.fillSample()
	f.commit(f.sayAndClaim(id(3), "a"), 2, &Release{Wake: time.Now().Add(5 * time.Hour)})
	f.reopen() // closing writes nothing, so it leaves the file as a crash does
	f.equal(f.schedule(10).Next.Round(time.Hour), 5*time.Hour)
	f.ok(f.Delete(t.Context(), id(3), 2))
	f.checkSample()
}

func TestFileIsRefused(t *testing.T) {
	f := newFixture(t, "", Options{})
	f.equal(f.problems(), map[string]bool{})
	_, err := Open(f.url, Options{})
	f.fails(err, "in use by another process")
	_, err = Open(f.url, Options{WaitReplicas: 1})
	f.fails(err, "needs Redis")
	_, err = Open("file:", Options{})
	f.fails(err, "needs a path")

	db := f.backend.(*boltBackend).db
	path := db.Path()
	f.ok(db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), []byte("2")) }))
	f.ok(f.Close())
	f.fails(f.Ping(t.Context()), "not open")
	f.equal(f.problems(), map[string]bool{"Store file": true})
	_, err = Open(f.url, Options{})
	f.is(err, ErrNewerFormat)

	db, err = bbolt.Open(path, 0o600, nil)
	f.ok(err)
	f.ok(db.Update(func(tx *bbolt.Tx) error { return tx.DeleteBucket([]byte(metaBucket)) }))
	f.ok(db.Close())
	_, err = Open(f.url, Options{})
	f.fails(err, "another program")
}

func TestFileRemovesExpiredValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "", Options{})
		f.set("kept", "a", time.Second)
		f.set("kept", "a", 0)
		f.set("brief", "a", time.Second)
		f.add("brief", 1, time.Second)
		time.Sleep(90 * time.Second)
		f.equal(f.stored(), 1)
	})
}

func TestFileCommitsWaitingWritesTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "", Options{})
		b := f.backend.(*boltBackend)
		transactions := func() (n int) {
			f.ok(b.db.View(func(tx *bbolt.Tx) error { n = tx.ID(); return nil }))
			return n
		}
		start, before := time.Now(), transactions()
		var writers sync.WaitGroup
		busy := make(chan struct{})
		writers.Go(func() { _ = b.update(t.Context(), func(*boltTx) error { <-busy; return nil }) })
		synctest.Wait()
		const pins = sweepSize + 20
		for i := range pins {
			writers.Go(func() {
				if _, err := f.Pin(t.Context(), strconv.Itoa(i), nil, one); err != nil {
					t.Error(err)
				}
			})
		}
		synctest.Wait()
		close(busy)
		writers.Wait()
		f.equal(transactions()-before, 2)
		removed, err := f.SweepPins(t.Context(), 0)
		f.ok(err)
		f.equal(removed, pins)
		f.equal(time.Since(start), time.Duration(0))
	})
}
