# A farm on one machine. `up` copies this into the farm's folder, beside its settings, secrets and
# workers.yaml. Put your own changes into compose.override.yaml there.

include:
  - workers.yaml

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-checked: &checked
  interval: 5s
  timeout: 10s
  retries: 3
  start_period: 5m

services:
  redis:
    <<: *confined
    image: ${OPGRID_REDIS_IMAGE:-${OPGRID_FARM_IMAGE:?}}
    user: "999:999"
    entrypoint: [redis-server]
    command: [/run/secrets/password.conf, --dir, /data, --appendonly, "yes"]
    volumes:
      - redis:/data
      - ./secrets/redis:/run/secrets:ro
    networks: [store]
    stop_grace_period: 1m
    healthcheck:
      <<: *checked
      # While Redis loads its files, it listens but refuses a PING.
      test:
        - CMD
        - bash
        - -ec
        - |
          read -r _ password </run/secrets/password.conf
          exec 3<>/dev/tcp/127.0.0.1/6379
          printf 'AUTH %s\r\nPING\r\nQUIT\r\n' "$$password" >&3
          grep -q PONG <&3

  coordinator:
    <<: *confined
    image: ${OPGRID_FARM_IMAGE:?}
    user: "65534:65534"
    init: true
    command:
      - coordinator
      - --listen=0.0.0.0:7450
      - --redis=redis://redis:6379
      - --redis-password-file=/run/secrets/redis-password
      - --tokens=/run/secrets/tokens
      - --tls-cert=/run/secrets/farm.crt
      - --tls-key=/run/secrets/farm.key
      - --metrics=0.0.0.0:9450
      - --insecure-metrics
      - --web=0.0.0.0:7480
      - --web-url=${OPGRID_USED_WEB_URL:-https://localhost:7480}
    env_file:
      - {path: ./secrets/webhook.env, required: false}
    volumes:
      - blobs:/var/lib/opgrid
      - ./secrets/coordinator:/run/secrets:ro
    tmpfs: [/tmp]
    networks: [default, store, workers]
    ports:
      - "${OPGRID_LISTEN:-127.0.0.1:7450}:7450"
      - "${OPGRID_USED_WEB_LISTEN:-127.0.0.1:7480}:7480"
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      <<: *checked
      # A real call, which needs TLS, the tokens and Redis.
      test: [CMD, opgrid, runs, --limit=1, "--server=127.0.0.1:7450",
             --token-file=/run/secrets/read.token, --tls-ca=/run/secrets/ca.crt]

  prometheus:
    <<: *confined
    image: ${OPGRID_PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    user: "65534:65534"
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
    volumes:
      - prometheus:/prometheus
      - ./prometheus:/etc/prometheus:ro
    ports: ["${OPGRID_PROMETHEUS_LISTEN:-127.0.0.1:9090}:9090"]
    healthcheck:
      <<: *checked
      test: [CMD, promtool, query, instant, "http://127.0.0.1:9090", "1"]

  grafana:
    <<: *confined
    image: ${OPGRID_GRAFANA_IMAGE:-grafana/grafana:11.6.0}
    user: "472:0"
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/admin-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/opgrid/coverage.json
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards/opgrid:ro
      - ./secrets/grafana:/run/secrets:ro
    tmpfs: [/tmp]
    ports: ["${OPGRID_GRAFANA_LISTEN:-127.0.0.1:3000}:3000"]
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

networks:
  # Workers run vendors' tools on users' models, so they get no route to Redis or off the machine.
  workers: {internal: true}
  store: {internal: true}

volumes:
  redis:
  blobs:
  prometheus:
  grafana:
