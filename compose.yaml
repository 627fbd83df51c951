# Zhangfang on PostgreSQL; see docs/install.md.

# Docker keeps a container's output for good unless told otherwise, and each request is a line of it.
x-logging: &rotated
  driver: json-file
  options: { max-size: 50m, max-file: "10" }

services:
  zhangfang:
    build: .
    environment:
      ZHANGFANG_DB: postgres://zhangfang@postgres/zhangfang
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      ZHANGFANG_SECRET_KEY: ${ZHANGFANG_SECRET_KEY:?make one with openssl rand -hex 32}
      ZHANGFANG_SANDBOX: ${ZHANGFANG_SANDBOX:-false}
      # ZHANGFANG_CONFIG: /etc/zhangfang/zhangfang.toml
    # volumes: ["./config:/etc/zhangfang:ro"]
    ports: ["127.0.0.1:8420:8420"]
    depends_on:
      postgres: { condition: service_healthy }
    restart: unless-stopped
    stop_grace_period: 90s # calls under way are finished
    logging: *rotated

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: zhangfang
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["books:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that sets up a new volume does not answer on.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "zhangfang"]
      interval: 2s
      retries: 30
    restart: unless-stopped
    stop_grace_period: 90s # for its last checkpoint
    shm_size: 1g # parallel queries and vacuums outgrow Docker's 64 MB
    logging: *rotated

volumes:
  books:
