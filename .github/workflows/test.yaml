name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        node: ["20.19", "22", "24"]
    runs-on: ubuntu-latest
    # As root on Debian, the tests install RabbitMQ, Chromium, PostgreSQL and Alertmanager themselves.
    container:
      image: node:${{ matrix.node }}-bookworm
      options: --init --shm-size 1g
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: npm test
