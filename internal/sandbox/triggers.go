package sandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/url"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/local"
)

const byHand = "-by-hand"

// ArmTriggers gives each trigger a twin with a webhook, so that Fire needn't wait for a schedule or know a signature.
// Call it once, before the gateway starts.
func (s *Sandbox) ArmTriggers() {
	for name, trigger := range maps.Clone(s.Config.Triggers) {
		trigger.Cron = ""
		trigger.Webhook = &config.Webhook{Token: config.Secret(rand.Text()), HMACHeader: "X-Hub-Signature-256"}
		trigger.Timezone = "UTC"
		s.Config.Triggers[name+byHand] = trigger
	}
}

// Fire starts the run of an armed trigger now, as if its webhook had been sent a body.
func (s *Sandbox) Fire(ctx context.Context, name, body string) error {
	twin, ok := s.Config.Triggers[name+byHand]
	if !ok {
		return fmt.Errorf("there is no trigger named %q", name)
	}
	header := http.Header{"Authorization": {"Bearer " + string(twin.Webhook.Token)}}
	reply, err := local.Call(ctx, unpooled, http.MethodPost, s.Gateway.URL()+"/hooks/"+url.PathEscape(name+byHand), header, body)
	if err == nil && reply.StatusCode != http.StatusAccepted {
		return fmt.Errorf("the gateway answered %s: %s", reply.Status, bytes.TrimSpace(reply.Content))
	}
	return err
}
