// Package e2e holds the tests of the whole gateway, with its real adapters, in the sandbox.
// Rules that need the clock to move are tested on the reducer instead.
package e2e
