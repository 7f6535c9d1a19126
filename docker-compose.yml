# The gateway with a durable Redis. Either copy .env.example to .env and fill it in, or run `gateway init` here; then:
#
#   docker compose up --build -d
#
# For a configuration in another directory, set GATEWAY_DIR to it.
services:
  gateway:
    build: .
    # It reads gateway.yaml here if there is one, and otherwise the environment alone.
    working_dir: /etc/gateway
    volumes:
      - ${GATEWAY_DIR:-.}:/etc/gateway:ro
    env_file:
      - path: ${GATEWAY_DIR:-.}/.env
        required: false
    environment:
      GATEWAY_STORE_URL: redis://redis:6379/0
      REDIS_URL: redis://redis:6379/0
      GATEWAY_LISTEN: ":8080"
      GATEWAY_ADMIN_LISTEN: ":8081"
      GATEWAY_DOTENV: "" # Compose has read .env, which the container's user may not
    ports:
      - "8080:8080" # webhooks; put TLS in front
      - "127.0.0.1:8081:8081" # the console
    depends_on:
      redis:
        condition: service_healthy
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s
    restart: unless-stopped

  redis:
    image: redis:7-alpine
    # Each write is on disk before it is acknowledged, and nothing is evicted. No port is published.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      # While it loads its data, Redis answers with an error, and redis-cli still exits with 0.
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      timeout: 2s
      retries: 60
    restart: unless-stopped

volumes:
  redis:
