# The example schedules, deployed apart: CRONLEDGER_TOKEN=… docker compose -f docker/compose.yaml up
name: cronledger

x-cronledger: &cronledger
  build: { context: .., dockerfile: docker/Dockerfile }
  init: true
  environment: { REDIS_URL: 'redis://redis:6379' }
  depends_on:
    redis: { condition: service_healthy }

services:
  redis:
    image: redis:7.4-alpine
    command: [redis-server, --appendonly, 'yes', --appendfsync, always]
    volumes: ['ledger:/data']
    restart: unless-stopped
    healthcheck:
      # redis-cli exits with 0 on an error such as LOADING, unless it is given -e.
      test: [CMD, redis-cli, -e, dbsize]
      interval: 2s
      # Failures do not count while a large file is being loaded.
      start_period: 30m

  apply:
    <<: *cronledger
    command: [apply, examples/schedules.yaml, --prune]
    restart: on-failure:5

  producer:
    <<: *cronledger
    command: [producer]
    restart: unless-stopped
    deploy: { replicas: 2 }

  worker:
    <<: *cronledger
    command: [worker, --handlers, examples/handlers.ts, --allow-commands]
    restart: unless-stopped
    deploy: { replicas: 2 }
    # The drain's 25 s, then the 30 s that a stopped command is given.
    stop_grace_period: 60s

  api:
    <<: *cronledger
    command: [serve, --host, 0.0.0.0]
    environment:
      REDIS_URL: 'redis://redis:6379'
      CRONLEDGER_TOKEN: '${CRONLEDGER_TOKEN:?set it to a long random text}'
    ports: ['127.0.0.1:4747:4747']
    restart: unless-stopped
    healthcheck:
      test:
        [
          CMD,
          node,
          -e,
          "fetch('http://127.0.0.1:4747/readyz').then((r) => process.exit(r.ok ? 0 : 1))",
        ]
      interval: 10s

volumes:
  ledger:
