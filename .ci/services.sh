# What .ci/run installs and starts. Whatever is started here is stopped when the shell exits.

scratch=$(mktemp -d)
chmod 755 "$scratch"
started=()
stop_services() {
  [ "${#started[@]}" -eq 0 ] || kill "${started[@]}" 2>/dev/null || true
  [ ! -f "$scratch/postgres/postmaster.pid" ] || kill -INT "$(head -n 1 "$scratch/postgres/postmaster.pid")" || true
  wait
  rm -rf "$scratch"
}
trap stop_services EXIT

# Starts the command after a name in the background. `rejoin NAME` waits for it, prints its output
# and fails if it failed.
declare -A background
alongside() {
  "${@:2}" >"$scratch/$1.log" 2>&1 &
  background[$1]=$!
  started+=($!)
}
rejoin() {
  local status=0
  wait "${background[$1]}" || status=$?
  cat "$scratch/$1.log"
  return "$status"
}

install_debian() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  local sudo=()
  [ "$(id -u)" -eq 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Installs the packages after the first argument from conda-forge, into "$scratch/$1".
install_conda() {
  micromamba create --quiet --yes --prefix "$scratch/$1" --override-channels -c conda-forge "${@:2}"
}

install_node_lts() { install_conda node-lts 'nodejs=24'; }

# Runs a command with the current long-term release of Node first on PATH.
with_node_lts() {
  PATH="$scratch/node-lts/bin:$PATH" NODE_COMPILE_CACHE="$scratch/compiled" \
    bash -c 'node --version && exec "$@"' bash "$@"
}

free_port() {
  node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => {
    process.stdout.write(`${s.address().port}`); s.close(); })'
}

wait_for() {
  for _ in $(seq 300); do "$@" >/dev/null 2>&1 && return; sleep 0.1; done
  echo "Gave up waiting for: $*" >&2
  return 1
}

# Sets POSTGRES_URL, which names no database. Its arguments go to the server.
start_postgres() {
  local bin port as=() data="$scratch/postgres"
  bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  port=$(free_port)
  mkdir "$data"
  if [ "$(id -u)" -eq 0 ]; then
    chown nobody "$data"
    as=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
  fi
  env -C / "${as[@]}" "$bin/initdb" -D "$data" -U postgres -A trust -E UTF8 --no-sync >/dev/null
  env -C / "${as[@]}" "$bin/postgres" -D "$data" -h 127.0.0.1 -p "$port" -k '' \
    -c max_connections=300 "$@" >"$scratch/postgres.log" 2>&1 &
  POSTGRES_URL="postgres://postgres@127.0.0.1:$port"
  wait_for "$bin/pg_isready" -h 127.0.0.1 -p "$port"
}

# Prints the URL of an empty database.
new_database() {
  local name
  name="ci_$(date +%s%N)"
  psql -q "$POSTGRES_URL/postgres" -c "create database $name"
  echo "$POSTGRES_URL/$name"
}

# Sets STAND_IN_URL to an empty stand-in for EventStoreDB.
start_stand_in() {
  local printed
  printed=$(mktemp -p "$scratch")
  node dist/tests/support/eventstore-stand-in-main.js >"$printed" &
  started+=($!)
  wait_for test -s "$printed"
  STAND_IN_URL=$(cat "$printed")
}
