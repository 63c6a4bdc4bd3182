# What each service in workers.yaml extends with its image and toolchain.
services:
  worker:
    restart: unless-stopped
    user: "65534:65534"
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      OPGRID_TOKEN_FILE: /run/secrets/worker.token
      OPGRID_TLS_CA: /run/secrets/ca.crt
    volumes:
      - ./secrets/worker:/run/secrets:ro
    networks: [workers]
    # Draining takes 20 s, and a coordinator that hangs can add 13.
    stop_grace_period: 40s
    healthcheck:
      # A worker serves nothing. It is well while it has a connection (01) to port 7450 (1D1A).
      test: [CMD, grep, -qs, ":1D1A 01", /proc/net/tcp, /proc/net/tcp6]
      interval: 5s
      start_period: 5m
