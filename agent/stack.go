package agent

// growStack gives a new goroutine, in one step and while there is nothing to copy, the stack that encoding JSON and
// calling a provider need. Left to grow by itself it is copied several times, which was 6% of a turn's CPU.
//
//go:noinline
func growStack() {
	var room [10 << 10]byte
	keep(room[:])
}

//go:noinline
func keep([]byte) {}
