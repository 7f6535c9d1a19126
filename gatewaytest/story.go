package gatewaytest

import "github.com/gateway/gateway/internal/sandbox/story"

// Story is for this module's own tests.
type Story = story.Story

// Start is for this module's own tests.
var Start = story.Start
