# CREW_NODE_TOKEN=... REPOSITORIES=/srv/repos docker compose -f doc/deploy/compose.yaml up --build
# The repositories must belong to the user 10001.
services:
  cruft-serve:
    build:
      context: ../..
      dockerfile: doc/deploy/Dockerfile
    environment:
      CREW_NODE_TOKEN: ${CREW_NODE_TOKEN:?}
      CREW_ALLOWED_COMMANDS: git,node,npm
    ports:
      - 127.0.0.1:4321:4321
    volumes:
      - ${REPOSITORIES:?}:/workspace
      - audit:/audit
    cap_drop: [ALL]
    mem_limit: 4g
    pids_limit: 2048
    stop_grace_period: 60s
volumes:
  audit:
