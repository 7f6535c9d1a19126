package gateway

import (
	"net/http"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/console"
	"github.com/gateway/gateway/internal/host"
	"github.com/gateway/gateway/internal/telemetry"
)

func adminHandler(hosts *host.Hosts, metrics *telemetry.Telemetry) http.Handler {
	return console.Handler(admin.Handler(hosts, metrics.Handler()))
}
