# You against Hedge, in a browser. Open the link that the server prints after "To play seat 0".
name: hannan-play

services:
  prepare:
    extends: {file: ../services.yaml, service: prepare}
  server:
    extends: {file: ../services.yaml, service: server}
    depends_on: {prepare: {condition: service_completed_successfully}}
    volumes: [./match.yaml:/match.yaml:ro]

volumes:
  tokens:
