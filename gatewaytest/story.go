package gatewaytest

import "github.com/gateway/gateway/internal/sandbox/sandboxtest"

// Story is for this module's own tests.
type Story = sandboxtest.Story

// Start is for this module's own tests.
var Start = sandboxtest.Start
