// Package diagnosis is the vocabulary in which each part answers `gateway doctor`.
package diagnosis

// Finding is the result of one check. None of its text holds a secret.
type Finding struct {
	// Check names what was tried, such as "Slack scopes".
	Check string
	// Problem is empty if all is well.
	Problem string
	// Fix says what to do about the problem.
	Fix string
	// Warning marks a problem that the gateway can run with.
	Warning bool
}
