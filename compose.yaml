# The API, PostgreSQL, a Ray head with the runner, and as many workers of WORKER_CPUS as you like:
#   docker compose up --detach --scale worker=4
# Set SKERRY_API_KEYS, POSTGRES_PASSWORD and RAY_AUTH_TOKEN first; see docs/operating.md.
name: skerry

x-image: &image
  build: .
  init: true
  restart: unless-stopped

x-settings: &settings
  SKERRY_DATABASE_URL: postgresql://skerry@postgres/skerry
  PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
  SKERRY_API_KEYS: ${SKERRY_API_KEYS:?as name:secret}
  SKERRY_ADMIN_KEYS: ${SKERRY_ADMIN_KEYS:-}

x-ray: &ray
  RAY_AUTH_MODE: token
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?choose a long random token}

services:
  api:
    <<: *image
    environment:
      <<: *settings
      SKERRY_ROLE: api
    ports: ["127.0.0.1:8000:8000"]
    networks: [front, back]
    depends_on:
      postgres: {condition: service_healthy}

  # A runner joins Ray through a node on its own host, so it shares the head's container.
  ray-head:
    <<: *image
    command:
      - sh
      - -c
      - >-
        ray start --head --port=6379 --num-cpus=0 --node-ip-address="$$(hostname -i)"
        --include-dashboard=false --disable-usage-stats --object-store-memory=2000000000
        && exec skerry serve --role runner --ray-address "$$(hostname -i):6379"
    environment:
      <<: [*settings, *ray]
    shm_size: 2gb
    stop_grace_period: 40s
    networks: [back]
    depends_on:
      postgres: {condition: service_healthy}

  worker:
    <<: *image
    command:
      - sh
      - -c
      - >-
        exec ray start --block --address=ray-head:6379 --node-ip-address="$$(hostname -i)"
        --num-cpus=${WORKER_CPUS:-2} --disable-usage-stats --object-store-memory=2000000000
    environment: *ray
    cpus: ${WORKER_CPUS:-2}
    shm_size: 2gb
    healthcheck: {disable: true}  # `ray start --block` exits when its node dies
    networks: [back]
    depends_on:
      ray-head: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: skerry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [back]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=skerry]
      interval: 5s

networks:
  front:
  back:
    internal: true  # no route out, whatever Ray tries

volumes:
  postgres:
