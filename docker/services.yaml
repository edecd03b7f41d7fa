# What the demos have in common. docs/docker.md lists the variables.
# Each demo gives the starting order itself (prepare, server, deal, the agents), because some
# releases of Compose refuse or drop a `depends_on` that comes through `extends`.

x-user: &user ${HANNAN_USER:-1000:1000}
x-match: &match /results/${COMPOSE_PROJECT_NAME}
x-results: &results ${HANNAN_RESULTS:-./results}:/results
x-build: &build
  context: ..
  dockerfile: docker/Dockerfile
  args:
    BASE_IMAGE: ${HANNAN_BASE_IMAGE:-debian:12-slim}
    MICROMAMBA_IMAGE: ${HANNAN_MICROMAMBA_IMAGE:-mambaorg/micromamba:2}
x-local: &local
  image: hannan
  pull_policy: never # It is built here: a registry's image of that name would be someone else's.
  init: true
x-chore: &chore
  <<: *local
  user: root # To hand files over to HANNAN_USER.
  network_mode: none
  healthcheck: {disable: true}
x-unprivileged: &unprivileged
  <<: *local
  user: *user
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
x-agent: &agent
  <<: *unprivileged
  environment: {HANNAN_SERVER: "server:50051", HANNAN_TOKEN_FILE: /seat/token, no_grpc_proxy: server}
  healthcheck: {disable: true}

services:
  prepare:
    <<: *chore
    build: {<<: *build, target: runtime}
    entrypoint: [hannan-prepare, *match, /tokens, *user]
    volumes: [*results, tokens:/tokens]

  server:
    <<: *unprivileged
    entrypoint: [flock, --no-fork, /tokens, hannan]
    command: >-
      serve /match.yaml --out /results/${COMPOSE_PROJECT_NAME} --stay --tokens /tokens
      --plaintext --listen 0.0.0.0:50051 --http 0.0.0.0:${HANNAN_PORT:-8080}
      ${HANNAN_ROUNDS:+--set rounds=${HANNAN_ROUNDS:-}}
    environment: {HANNAN_PORT: "${HANNAN_PORT:-8080}"}
    # The same port on both sides, so that the link that the server prints works on the host.
    ports: ["127.0.0.1:${HANNAN_PORT:-8080}:${HANNAN_PORT:-8080}"]
    volumes: [*results, tokens:/tokens]
    restart: on-failure:3

  deal:
    <<: *chore
    entrypoint: [hannan-deal, /tokens, /seats, *user]
    volumes: [tokens:/tokens:ro]

  # Plays the learner that the spec names for its token's seat.
  agent:
    <<: *agent
    command: [agent]

  python-agent:
    <<: *agent
    image: hannan-python
    build: {<<: *build, target: python}
