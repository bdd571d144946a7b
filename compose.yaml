# Run deploy/configure first. See docs/deployment.md.
name: forkyard

x-role: &role
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment: &settings
    FORKYARD_URL: ${FORKYARD_URL:?Run deploy/configure first}
    # The path names this server's mounts and cgroups, so no other on the machine may have it.
    FORKYARD_DATA_DIR: /data/${COMPOSE_PROJECT_NAME}
    FORKYARD_SECRET_KEY_FILE: /run/secrets/secret_key
    FORKYARD_DATABASE_URL_FILE: /run/secrets/database_url
    FORKYARD_REDIS_URL_FILE: /run/secrets/redis_url
    FORKYARD_ARCHIVE_URL: ${FORKYARD_ARCHIVE_URL:-s3://forkyard/archive}
    FORKYARD_GATEWAY_URL: tls://gateway:7443
    FORKYARD_GATEWAY_BIND: 0.0.0.0
    FORKYARD_BIND: 0.0.0.0
    FORKYARD_PORT: 8000
    FORKYARD_SSH_PORT: 22222
    FORKYARD_TRUSTED_PROXIES: 1
  secrets: [secret_key, database_url, redis_url]
  networks: [back]
  depends_on: &stores
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-unprivileged: &unprivileged
  user: "20800:20800"
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  read_only: true
  init: true
  tmpfs: [/tmp, "/run/forkyard:uid=20800,gid=20800,mode=0700"]

x-checks: &checks
  interval: 30s
  timeout: 15s
  retries: 3
  start_period: 2m

services:
  proxy:
    image: caddy:2.11-alpine
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    restart: unless-stopped
    environment:
      FORKYARD_URL: ${FORKYARD_URL:?Run deploy/configure first}
      FORKYARD_PREVIEW_DOMAIN: ${FORKYARD_PREVIEW_DOMAIN:?Run deploy/configure first}
      PROXY_TLS: ${PROXY_TLS:?Run deploy/configure first}
      XDG_CONFIG_HOME: /tmp
      XDG_DATA_HOME: /data
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - ./deploy/private/tls:/tls:ro
      - proxy:/data
    networks: [front]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8081/"]

  web:
    <<: [*role, *unprivileged]
    command: [forkyard, serve, web]
    ports: ["22222:22222"]
    networks: [front, back]
    healthcheck:
      <<: *checks
      test: [CMD, forkyard, health, web]

  worker:
    <<: *role
    command: [forkyard, serve, worker]
    # It is root on the host. Sandboxes have the host's process ids and cgroups of their own, and
    # their mounts are the host's too, so they outlast this container.
    user: "0:0"
    privileged: true
    pid: host
    cgroup: host
    volumes:
      - /run/forkyard:/run/forkyard:rshared
      # A container's own /dev would lack the loop devices that are made after it starts.
      - /dev:/dev
      # On cgroup v1 it would see only its own cgroup, and sandboxes would be put inside that.
      - /sys/fs/cgroup:/sys/fs/cgroup
      - data:/data/${COMPOSE_PROJECT_NAME}
      - cache:/var/cache/forkyard
      - ${BACKUP_DIR:-/var/backups/forkyard}:/backups
    environment:
      <<: *settings
      AWS_ENDPOINT_URL: ${AWS_ENDPOINT_URL:-http://s3:8333}
      AWS_DEFAULT_REGION: ${AWS_DEFAULT_REGION:-us-east-1}
      AWS_SHARED_CREDENTIALS_FILE: /run/secrets/aws_credentials
      AWS_EC2_METADATA_DISABLED: "true"
    secrets: [secret_key, database_url, redis_url, aws_credentials]
    networks: [back, store]
    depends_on:
      <<: *stores
      s3: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, forkyard, health, worker]
      # Its first start builds the base template.
      start_period: 20m

  gateway:
    <<: [*role, *unprivileged]
    command: [forkyard, serve, gateway]
    tmpfs: [/tmp]
    volumes:
      # For the guests' sockets. As a slave, it lets go of each disk that the worker unmounts.
      - /run/forkyard:/run/forkyard:rslave
      # For uploaded images. This user can open only `app/` there.
      - data:/data/${COMPOSE_PROJECT_NAME}
    depends_on:
      <<: *stores
      worker: { condition: service_started }
    healthcheck:
      <<: *checks
      test: [CMD, forkyard, health, gateway]

  beat:
    <<: [*role, *unprivileged]
    command: [forkyard, serve, beat]
    healthcheck:
      <<: *checks
      test: [CMD, forkyard, health, beat]

  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    restart: unless-stopped
    stop_grace_period: 1m
    shm_size: 256mb
    environment:
      POSTGRES_USER: forkyard
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres_password
    secrets: [postgres_password]
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [back]
    healthcheck:
      <<: *checks
      # Over TCP, because the image's first start runs a server that has only a unix socket.
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -U, forkyard]

  redis:
    image: redis:7.2-alpine
    # It holds nothing that must last.
    command: [redis-server, /run/secrets/redis_conf, --save, ""]
    <<: *unprivileged
    tmpfs: [/data]
    restart: unless-stopped
    secrets: [redis_conf]
    networks: [back]
    healthcheck:
      <<: *checks
      test:
        - CMD-SHELL
        - REDISCLI_AUTH=$$(cut -d ' ' -f 2 /run/secrets/redis_conf) redis-cli ping | grep -q PONG

  s3:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [weed]
    # Only its S3 side asks for a key, so the rest stays on the container's loopback.
    command:
      - -logtostderr
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=0
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.config=/run/secrets/s3_users
      - -s3.port.iceberg=0
    restart: unless-stopped
    stop_grace_period: 1m
    secrets: [s3_users]
    volumes: ["s3:/data"]
    networks: [store]
    healthcheck:
      <<: *checks
      # It also makes the bucket.
      test:
        - CMD-SHELL
        - >-
          wget -q -O /dev/null http://127.0.0.1:8333/healthz &&
          { wget -q -O /dev/null http://127.0.0.1:8888/buckets/forkyard/ ||
          { echo s3.bucket.create -name forkyard | weed shell -master=127.0.0.1:9333; false; }; }

networks:
  front:
  back:
  store:
    internal: true

volumes:
  data:
  cache:
  postgres:
  s3:
  proxy:

secrets:
  secret_key: { file: deploy/private/secret_key }
  database_url: { file: deploy/private/database_url }
  postgres_password: { file: deploy/private/postgres_password }
  redis_url: { file: deploy/private/redis_url }
  redis_conf: { file: deploy/private/redis.conf }
  aws_credentials: { file: deploy/private/aws_credentials }
  s3_users: { file: deploy/private/s3_users.json }
