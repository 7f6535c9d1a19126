package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/gateway/gateway/config"
)

const byHand = "-by-hand"

// ArmTriggers gives each trigger a twin with a webhook, so that Fire needn't wait for a schedule or know a signature.
// Call it once, before the gateway starts.
func (s *Sandbox) ArmTriggers() {
	for name, trigger := range maps.Clone(s.Config.Triggers) {
		trigger.Cron, trigger.Webhook = "", &config.Webhook{Token: config.Secret(rand.Text()), HMACHeader: "X-Hub-Signature-256"}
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
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Gateway.URL()+"/hooks/"+url.PathEscape(name+byHand), strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Close = true // the gateway may restart before the next
	request.Header.Set("Authorization", "Bearer "+string(twin.Webhook.Token))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted {
		reason, _ := io.ReadAll(response.Body)
		return fmt.Errorf("the gateway answered %s: %s", response.Status, strings.TrimSpace(string(reason)))
	}
	return nil
}
