# Your bidder, in examples/python/bidder.py, against a built-in learner.
name: hannan-auction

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
  you:
    extends: {file: ../services.yaml, service: python-agent}
    depends_on: {deal: {condition: service_completed_successfully}}
    volumes: [seat-0:/seat:ro, ../../examples/python/bidder.py:/agent/agent.py:ro]
  rival:
    extends: {file: ../services.yaml, service: agent}
    depends_on: {deal: {condition: service_completed_successfully}}
    volumes: [seat-1:/seat:ro]

volumes:
  tokens:
  seat-0:
  seat-1:
