FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X github.com/gateway/gateway/cli.release=$VERSION" -o /out/gateway ./cmd/gateway

# Alpine, not scratch: it has CA certificates, wget for the health check, and apk for adding MCP servers.
FROM alpine:3
RUN adduser -D -u 10001 -h /data gateway
COPY --from=build /out/gateway /usr/local/bin/gateway
USER 10001:10001
# With no store URL, threads are kept in /data/gateway.db: mount a volume there.
WORKDIR /data
# The container's own loopback is out of reach. The port opens only with an admin token; publish it with care.
ENV GATEWAY_ADMIN_LISTEN=:8081
EXPOSE 8080 8081
HEALTHCHECK --interval=10s --timeout=3s --start-period=10s \
    CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["gateway"]
CMD ["serve"]
