package evidence

import (
	"net/http"
	"sync/atomic"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/standin"
)

// StandInNotice goes with every output that a stand-in had a part in.
const StandInNotice = "STAND-IN: scripted rules answered in place of a model. This says nothing about any model."

// Witness carries a model's requests, and notices whether a stand-in answered any. The zero value works.
type Witness struct {
	standIn atomic.Bool
}

// RoundTrip implements http.RoundTripper.
func (w *Witness) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && response.Header.Get(standin.Header) == "true" {
		w.standIn.Store(true)
	}
	return response, err
}

// StandIn reports whether a stand-in has answered.
func (w *Witness) StandIn() bool { return w.standIn.Load() }

// UsesStandIn reports whether a configuration, such as the demo's, has its threads answered by the stand-in.
func UsesStandIn(cfg *config.Config) bool {
	for _, model := range cfg.Models {
		if model.Name == standin.Name {
			return true
		}
	}
	return false
}
