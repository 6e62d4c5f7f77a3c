# Put POSTGRES_PASSWORD and your forge's variables in .env, then: docker compose up --build
name: bumpgate

x-bumpgate: &bumpgate
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    BUMPGATE_DATABASE_URL: postgres://bumpgate@database/bumpgate
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    BUMPGATE_SERVER_CONFIG: /etc/bumpgate/server.toml
  configs:
    - source: server
      target: /etc/bumpgate/server.toml
  depends_on:
    database:
      condition: service_healthy
  cap_drop: [ALL]
  restart: unless-stopped
  # Longer than `drain`.
  stop_grace_period: 80s

services:
  server:
    <<: *bumpgate
    ports: ["127.0.0.1:8470:8470"]
    volumes: ["server:/var/lib/bumpgate"]

  worker:
    <<: *bumpgate
    command: [worker]
    deploy:
      replicas: 2
    # bubblewrap makes a user namespace and mounts /proc, which Docker's defaults forbid.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: bumpgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bumpgate]
      interval: 5s
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped

configs:
  server:
    file: server.toml

volumes:
  server:
  database:
