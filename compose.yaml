# Thump beside a RabbitMQ of its own, both on this machine's loopback. See docs/deploy.md.
services:
  rabbitmq:
    image: rabbitmq:4.3-management
    hostname: rabbitmq # its data is kept under this name
    environment:
      RABBITMQ_DEFAULT_USER: admin
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?set it to letters and digits, as from openssl rand -hex 16}
    ports: ["127.0.0.1:5672:5672", "127.0.0.1:15672:15672"]
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      # As root, the tool could make the Erlang cookie first, and the server could then not read it.
      test: ["CMD", "gosu", "rabbitmq", "rabbitmq-diagnostics", "-q", "check_port_connectivity"]
      interval: 30s
      start_period: 2m
    restart: unless-stopped

  thump:
    build: .
    image: thump
    depends_on:
      rabbitmq: { condition: service_healthy }
    environment:
      RABBITMQ_URL: http://admin:${RABBITMQ_PASSWORD}@rabbitmq:15672
      THUMP_PASSWORD: ${THUMP_PASSWORD:?set it to the password for the dashboard}
      THUMP_PUBLIC_URL: ${THUMP_PUBLIC_URL:-http://localhost:3000}
      SLACK_WEBHOOK_URL: ${SLACK_WEBHOOK_URL:-}
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["thump:/var/lib/thump"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 30s
    restart: unless-stopped

volumes:
  rabbitmq:
  thump:
