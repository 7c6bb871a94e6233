name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: ['20.19', '24']
    services:
      postgres:
        image: postgres:15
        env:
          POSTGRES_HOST_AUTH_METHOD: trust
        ports: ['5432:5432']
        options: --health-cmd "pg_isready --host 127.0.0.1" --health-interval 2s --health-retries 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # The upgrade test builds the last release from the history.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - run: npm test
      - run: npm test -- event-store/ database/ e2e/
        env:
          TEST_DATABASE_URL: postgres://postgres@127.0.0.1:5432/postgres
      - run: npm run test:upgrade
        env:
          TEST_DATABASE_URL: postgres://postgres@127.0.0.1:5432/postgres
      - run: npm run test:long
      - run: npm run test:package

  eventstoredb:
    name: Contract suite on EventStoreDB
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    services:
      eventstore:
        image: eventstore/eventstore:23.10.8-bookworm-slim
        env:
          EVENTSTORE_INSECURE: 'true'
          EVENTSTORE_RUN_PROJECTIONS: None
        ports: ['2113:2113']
        options: >-
          --health-cmd "curl --fail --silent http://127.0.0.1:2113/health/live"
          --health-interval 2s --health-retries 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: '24'
          cache: npm
      - run: npm ci
      - run: npm test -- eventstoredb
        env:
          TEST_EVENTSTORE_URL: esdb://127.0.0.1:2113?tls=false

  image:
    name: The image and the compose file
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Make secrets for this run
        run: |
          echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
          echo "ENCRYPTION_KEY=$(openssl rand -base64 32)" >> .env
      - run: docker compose up --build --wait
      - run: docker compose exec -T ledger mcp-ledger doctor
      - run: docker compose exec -T ledger mcp-ledger backup - > ledger.backup.gz
      - if: failure()
        run: docker compose logs
