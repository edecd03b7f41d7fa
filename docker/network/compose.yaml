# Three agents each play 100 players of one network game.
name: hannan-network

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
    volumes: [seat-0:/seats/seat-0, seat-1:/seats/seat-1, seat-2:/seats/seat-2]
  group-0:
    extends: {file: ../services.yaml, service: agent}
    depends_on: {deal: {condition: service_completed_successfully}}
    volumes: [seat-0:/seat:ro]
  group-1:
    extends: {file: ../services.yaml, service: agent}
    depends_on: {deal: {condition: service_completed_successfully}}
    volumes: [seat-1:/seat:ro]
  group-2:
    extends: {file: ../services.yaml, service: agent}
    depends_on: {deal: {condition: service_completed_successfully}}
    volumes: [seat-2:/seat:ro]

volumes:
  tokens:
  seat-0:
  seat-1:
  seat-2:
