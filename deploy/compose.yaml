name: errorbar
services:
  errorbar:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      ERRORBAR_URL: ${ERRORBAR_URL:-http://127.0.0.1:8000}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]
    restart: unless-stopped
    stop_grace_period: 40s
volumes:
  data:
