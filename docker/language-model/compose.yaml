# A language model sets prices against a built-in learner. Start it with an endpoint:
#   OPENAI_BASE_URL=http://host.docker.internal:8000/v1 docker compose up
name: hannan-language-model

services:
  prepare:
    extends: {file: ../services.yaml, service: prepare}
  server:
    extends: {file: ../services.yaml, service: server}
    depends_on: {prepare: {condition: service_completed_successfully}}
    volumes: [./match.yaml:/match.yaml:ro]
  deal:
    extends: {file: ../services.yaml, service: deal}
    depends_on: {server: {condition: service_healthy}}
    volumes: [seat-0:/seats/seat-0, seat-1:/seats/seat-1]
  model:
    extends: {file: ../services.yaml, service: python-agent}
    depends_on: {deal: {condition: service_completed_successfully}}
    volumes: [seat-0:/seat:ro, ../../examples/python/language_model_pricer.py:/agent/agent.py:ro]
    environment:
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      HANNAN_MODEL: ${HANNAN_MODEL:-}
      HANNAN_TOKEN_BUDGET: ${HANNAN_TOKEN_BUDGET:-}
    extra_hosts: ["host.docker.internal:host-gateway"]
  rival:
    extends: {file: ../services.yaml, service: agent}
    depends_on: {deal: {condition: service_completed_successfully}}
    volumes: [seat-1:/seat:ro]

volumes:
  tokens:
  seat-0:
  seat-1:
