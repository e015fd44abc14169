# Snug beside `kwokctl create cluster`: `docker compose up`. See docs/running.md.
name: snug

x-confined: &confined
  network_mode: host
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-process: &process
  <<: *confined
  image: snug-vpa:0.1.0
  pull_policy: never
  restart: on-failure
  stop_grace_period: 30s
  depends_on:
    prepare: { condition: service_completed_successfully }
    redis: { condition: service_healthy }
  environment:
    KUBECONFIG: /run/snug/kubeconfig
    REDIS_URL: redis://127.0.0.1:${SNUG_REDIS_PORT:-16479}
  volumes: [prepared:/run/snug:ro]

x-role: &role
  <<: *process
  # The time scale depends on the cluster: 1440 on kwok, 1 with real nodes.
  entrypoint: [sh, -c, 'exec snug "$$0" --time-scale="$$(cat /run/snug/time-scale)" "$$@"']

services:
  # Runs once. It is root only while it reads your kubeconfig and the files named there, which are yours alone.
  # Then it checks the cluster, installs the CRDs, and leaves the others a copy of that one context.
  prepare:
    <<: *confined
    image: snug-vpa:0.1.0
    pull_policy: build
    build:
      context: .
      args:
        NODE_IMAGE: ${SNUG_NODE_IMAGE:-node:24-alpine}
    user: "0:0"
    cap_add: [DAC_OVERRIDE, SETUID, SETGID]
    command: up --prepare=/run/snug --host-root=/host --context=${SNUG_CONTEXT:-} ${SNUG_TIME_SCALE:+--time-scale=${SNUG_TIME_SCALE}}
    environment:
      HOME: ${HOME}
      KUBECONFIG: ${KUBECONFIG:-}
      HOST_PWD: ${PWD:-/}
    volumes: [/:/host:ro, prepared:/run/snug]

  redis:
    <<: *confined
    image: ${SNUG_REDIS_IMAGE:-redis:8-alpine}
    user: "65534:65534"
    restart: on-failure
    environment:
      PORT: ${SNUG_REDIS_PORT:-16479}
      LISTEN: --bind 127.0.0.1
    entrypoint:
      - sh
      - -c
      - |
        redis-server $$LISTEN --port "$$PORT" --save '' --loglevel warning &
        trap 'kill $$!; exit 0' TERM INT
        wait $$!
        echo "Redis ended. If port $$PORT is in use, choose another with SNUG_REDIS_PORT" >&2
        exit 1
    healthcheck:
      test: redis-cli -p "$$PORT" ping | grep PONG
      interval: 1s
      retries: 30

  recommender:
    <<: *role
    command: recommender --leader-elect --address=127.0.0.1:${SNUG_RECOMMENDER_PORT:-8942}

  updater:
    <<: *role
    command: updater --leader-elect --address=127.0.0.1:${SNUG_UPDATER_PORT:-8943}

  admission:
    <<: *role
    command: admission --port=${SNUG_WEBHOOK_PORT:-0} --address=127.0.0.1:${SNUG_ADMISSION_PORT:-8944}

  nodes:
    <<: *role
    profiles: [nodes]
    command: >-
      nodes --leader-elect --cloud-provider=kwok --address=127.0.0.1:${SNUG_NODES_PORT:-8945}
      --scan-interval=2s --scale-down-unneeded-time=20s --scale-down-delay-after-add=20s

  kubelet:
    <<: *process
    command: kubelet --address=127.0.0.1:${SNUG_KUBELET_PORT:-8946}

  dashboard:
    <<: *process
    command: dashboard --port=${SNUG_DASHBOARD_PORT:-8940}

volumes:
  prepared:
