package store

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/gateway/gateway/thread"
)

// export reads each entry in a transaction of its own. One long transaction would keep the file from growing,
// and so stop all writes, for as long as emit is slow.
func (b *boltBackend) export(ctx context.Context, emit func(backupLine) error) error {
	for _, in := range []bucket{threadBucket, pinBucket, valueBucket} {
		for from := []byte{}; from != nil; {
			var line backupLine
			err := b.view(ctx, func(tx *boltTx) (err error) {
				key, _ := tx.bucket(in).Cursor().Seek(from)
				from = nil
				if key != nil {
					from = append(bytes.Clone(key), 0)
					line, err = tx.export(in, key)
				}
				return err
			})
			if err == nil && line != (backupLine{}) {
				err = emit(line)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// export returns an empty line for a value that has expired.
func (tx *boltTx) export(in bucket, key []byte) (backupLine, error) {
	if in == threadBucket {
		h, err := tx.head(thread.ID(key))
		if err != nil {
			return backupLine{}, err
		}
		return backupLine{Thread: tx.record(h)}, nil
	}
	kind, name, _ := strings.Cut(string(key), ":")
	saved := &savedValue{Space: space(kind), Key: escapedKey(name)}
	if in == pinBucket {
		_, owner := splitNumber(tx.get(in, key))
		saved.Data = tx.pinned(key)
		saved.Owner = thread.ID(owner)
		return backupLine{Value: saved}, nil
	}
	data, expires := tx.value(key)
	if data == nil {
		return backupLine{}, nil
	}
	saved.Data = data
	if expires != 0 {
		saved.Expires = time.UnixMicro(expires).UTC()
	}
	return backupLine{Value: saved}, nil
}
