package remote

import (
	"net"
	"net/http"
	"time"
)

// NewTransport returns a pool of connections for one service. It honours the environment's proxy.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		// Enough for every call in flight; net/http's default keeps two.
		MaxIdleConnsPerHost: 1024,
		// Shorter than providers' own limits, so that we don't write to a connection as they close it.
		IdleConnTimeout: 30 * time.Second,
		// A short conversation with its tools goes in one write.
		WriteBufferSize: 8 << 10,
	}
}
