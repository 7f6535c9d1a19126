package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"time"

	"go.etcd.io/bbolt"

	"github.com/gateway/gateway/thread"
)

// boltTx is a transaction that remembers its first failed write, and is then rolled back as a whole.
type boltTx struct {
	raw   *bbolt.Tx
	now   int64 // Unix microseconds
	dirty bool
	err   error
}

func newBoltTx(raw *bbolt.Tx) *boltTx { return &boltTx{raw: raw, now: time.Now().UnixMicro()} }

func (tx *boltTx) after(d time.Duration) int64 { return tx.now + roundUp(d, time.Microsecond) }

func (tx *boltTx) bucket(name bucket) *bbolt.Bucket { return tx.raw.Bucket([]byte(name)) }

// get returns bytes that are only valid during the transaction, as does each.
func (tx *boltTx) get(in bucket, key []byte) []byte { return tx.bucket(in).Get(key) }

func (tx *boltTx) put(in bucket, key, data []byte) { tx.wrote(tx.bucket(in).Put(key, data)) }

func (tx *boltTx) delete(in bucket, key []byte) { tx.wrote(tx.bucket(in).Delete(key)) }

func (tx *boltTx) wrote(err error) {
	tx.dirty = true
	tx.err = cmp.Or(tx.err, err)
}

// each yields the entries whose key has a prefix, starting at from. The bucket must not change meanwhile.
func (tx *boltTx) each(in bucket, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, data []byte) bool) {
		cursor := tx.bucket(in).Cursor()
		key, data := cursor.Seek(from)
		for key != nil && bytes.HasPrefix(key, prefix) && yield(key, data) {
			key, data = cursor.Next()
		}
	}
}

func (tx *boltTx) keys(in bucket, prefix []byte) (keys [][]byte) {
	for key := range tx.each(in, prefix, prefix) {
		keys = append(keys, bytes.Clone(key))
	}
	return keys
}

// head is all that the file holds about a thread besides its events and dedupe keys. The indexes follow from it.
type head struct {
	Format  int       `json:"format"`
	Seq     int64     `json:"seq"`
	Updated int64     `json:"updated"`
	Summary loadPoint `json:"summary,omitzero"`
	// Wake is when the thread is due, or when its lease expires.
	Wake     int64  `json:"wake,omitempty"`
	Lease    string `json:"lease,omitempty"`
	Released string `json:"released,omitempty"` // the last lease, if it was given up
	Takeover bool   `json:"takeover,omitempty"`
	Flagged  bool   `json:"flagged,omitempty"`
	// Newer marks a thread that is left to a newer version.
	Newer bool `json:"newer,omitempty"`

	id      thread.ID
	indexed [3]indexSlot // as last saved
}

// indexSlot is a thread's entry in an index, or zero.
type indexSlot struct {
	in     bucket
	micros int64
}

func (h *head) slots() (slots [3]indexSlot) {
	slots[0] = indexSlot{activityBucket, h.Updated}
	if h.Flagged {
		slots[1] = indexSlot{flaggedBucket, h.Updated}
	}
	switch {
	case h.Newer:
		slots[2] = indexSlot{newerBucket, h.Wake}
	case h.Lease != "":
		slots[2] = indexSlot{leaseBucket, h.Wake}
	case h.Wake != 0:
		slots[2] = indexSlot{wakeBucket, h.Wake}
	}
	return slots
}

func (tx *boltTx) head(id thread.ID) (*head, error) {
	data := tx.get(threadBucket, []byte(id))
	if data == nil {
		return nil, ErrNotFound
	}
	h := &head{id: id}
	if err := json.Unmarshal(data, h); err != nil {
		return nil, fmt.Errorf("thread %s is damaged: %w", id, err)
	}
	h.indexed = h.slots()
	return h, nil
}

func (tx *boltTx) save(h *head) {
	data, err := json.Marshal(h)
	tx.wrote(err)
	tx.put(threadBucket, []byte(h.id), data)
	tx.index(h, h.slots())
}

func (tx *boltTx) index(h *head, slots [3]indexSlot) {
	for i, slot := range slots {
		old := h.indexed[i]
		if old != slot && old.in != "" {
			tx.delete(old.in, numbered(old.micros, h.id))
		}
		if old != slot && slot.in != "" {
			tx.put(slot.in, numbered(slot.micros, h.id), nil)
		}
	}
	h.indexed = slots
}

// events returns the events that follow after: all of them, if limit is 0.
func (tx *boltTx) events(id thread.ID, after int64, limit int) (events []rawEvent) {
	for key, data := range tx.each(eventBucket, []byte(id), eventKey(id, min(after, math.MaxInt64-1)+1)) {
		seq, _ := splitNumber(key[len(id):])
		events = append(events, rawEvent{seq, bytes.Clone(data)})
		if len(events) == limit {
			break
		}
	}
	return events
}

func (tx *boltTx) load(h *head) (events []rawEvent) {
	for _, seq := range h.Summary.Open {
		if data := tx.get(eventBucket, eventKey(h.id, seq)); data != nil {
			events = append(events, rawEvent{seq, bytes.Clone(data)})
		}
	}
	return append(events, tx.events(h.id, h.Summary.Through, 0)...)
}

func (tx *boltTx) putEvents(h *head, events ...rawEvent) {
	for _, event := range events {
		tx.put(eventBucket, eventKey(h.id, event.seq), event.json)
		h.Seq = event.seq
		h.Updated = tx.now
	}
}

func (tx *boltTx) record(h *head) *record {
	r := &record{
		ID: h.id, Format: h.Format, Updated: time.UnixMicro(h.Updated).UTC(), Summary: h.Summary,
		Flagged: h.Flagged, Takeover: h.Takeover || h.Lease != "",
		Events: tx.events(h.id, 0, 0), Keys: map[string]int64{},
	}
	for key, seq := range tx.each(dedupeBucket, []byte(h.id), []byte(h.id)) {
		r.Keys[string(key[len(h.id):])], _ = splitNumber(seq)
	}
	return r
}
