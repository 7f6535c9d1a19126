// Package load tries the gateway from outside, as its providers and its people see it. It holds only tests.
//
//	go test ./test/load                                 # short fault runs, and trouble in one conversation
//	go test ./test/load -v -timeout 1h -run Faults/single -messages 10000 -faults 100
//	go test ./test/load -v -timeout 1h -run FailoverLosses -failovers 10
//	go test ./test/load -timeout 1h -run '^$' -bench .  # figures for sizing a deployment
//
// Everything runs on loopback, against the sandbox. docs/guarantees.md gives the results.
package load
