package email

import (
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/gateway/gateway/thread"
)

// threadIndex is Outlook's Thread-Index header, by which it groups mail: six bytes of time and a 16-byte id for the
// conversation, then five bytes for each reply.
type threadIndex []byte

const (
	indexTime = 6
	indexRoot = 22
	indexMax  = indexRoot + 5*100
)

// parseThreadIndex returns nil for a header that is missing or malformed.
func parseThreadIndex(header string) threadIndex {
	index, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(header), ""))
	if err != nil || len(index) < indexRoot {
		return nil
	}
	return index[:min(len(index), indexMax)]
}

// newThreadIndex makes the index of a conversation that we start. Its id holds the thread's.
func newThreadIndex(id thread.ID) threadIndex {
	index := make(threadIndex, indexRoot)
	copy(index, "\x01\xdc") // a time in 2025; the index must be the same on every mail
	name, _ := hex.DecodeString(string(id))
	copy(index[indexTime:], name)
	return index
}

func (index threadIndex) isReply() bool { return len(index) > indexRoot }
func (index threadIndex) root() string {
	return "index " + hex.EncodeToString(index[indexTime:indexRoot])
}
func (index threadIndex) String() string { return base64.StdEncoding.EncodeToString(index) }

func (index threadIndex) thread() thread.ID {
	return thread.ID(hex.EncodeToString(index[indexTime : indexTime+12]))
}
