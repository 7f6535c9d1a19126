package telemetry

import (
	"context"
	"errors"
	"net/http"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/diagnosis"
)

// Diagnose sends the collector an export with no spans. The gateway runs without one, so a problem is a warning.
func Diagnose(ctx context.Context, cfg config.Telemetry) []diagnosis.Finding {
	f := diagnosis.Finding{Check: "Trace collector"}
	if err := exportNothing(ctx, cfg); err != nil {
		f.Problem = err.Error()
		f.Warning = true
		f.Fix = "Set telemetry.otlp_endpoint to the collector's OTLP/HTTP address, usually on port 4318, and put its credentials in telemetry.headers."
	}
	return []diagnosis.Finding{f}
}

func exportNothing(ctx context.Context, cfg config.Telemetry) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, tracesURL(cfg), nil)
	if err != nil {
		return err
	}
	for name, value := range cfg.Headers {
		request.Header.Set(name, string(value))
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	// A transport follows no redirect, which could carry the headers elsewhere.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New("it answered " + response.Status)
	}
	return nil
}
