# Shared by scripts/start, scripts/test and scripts/bench. Source it from the top of the checkout.
# shellcheck shell=bash

say() { printf '==> %s\n' "$*"; }

fail() {
  printf 'forkyard: %s\n' "$*" >&2
  exit 1
}

# uv, pip and Node each carry their own list of authorities. A company's own is only in the system's.
if [ -r /etc/ssl/certs/ca-certificates.crt ]; then
  export SSL_CERT_FILE=${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}
  export PIP_CERT=${PIP_CERT:-$SSL_CERT_FILE}
  export NODE_EXTRA_CA_CERTS=${NODE_EXTRA_CA_CERTS:-$SSL_CERT_FILE}
fi

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  else
    local kept
    kept=$(compgen -e | grep -iE '^(FORKYARD_|SSL_CERT|NODE_EXTRA_CA|PIP_|UV_|CI$|TERM$)|_proxy$' |
      paste -sd, || true)
    sudo --preserve-env="${kept:-TERM}" "$@"
  fi
}

# Asks for the password now, and keeps sudo from asking again until release_sudo.
hold_sudo() {
  [ "$(uname -s)" = Linux ] || fail "Forkyard runs on Linux. On another system, use a Linux VM."
  [ "$(id -u)" != 0 ] || return 0
  command -v sudo >/dev/null || fail "Sandboxes need root, and sudo is not installed. Run this as root."
  sudo --prompt='Forkyard needs root to isolate sandboxes. Password for %p: ' true
  # `read` on a pipe that stays empty is a sleep that leaves no process behind.
  (
    exec 3<> <(:)
    while ! read -r -t 45 -u 3; do sudo -n true || exit; done
  ) >/dev/null 2>&1 &
  sudo_keeper=$!
  trap release_sudo EXIT
}

release_sudo() {
  [ -n "${sudo_keeper:-}" ] || return 0
  kill "$sudo_keeper" 2>/dev/null || true
  wait "$sudo_keeper" 2>/dev/null || true
  sudo_keeper=
}

apt_install() {
  command -v apt-get >/dev/null ||
    fail "Install your distribution's equivalents of these Debian packages, then run this again: $*"
  say "Installing system packages: $*"
  local apt=(env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
    apt-get -q -y -o DPkg::Lock::Timeout=300)
  # One broken third-party source fails the update, and need not fail the install.
  as_root "${apt[@]}" update </dev/null || true
  as_root "${apt[@]}" install --no-install-recommends "$@" </dev/null
}

# Prints the first Python 3.11 or later on which the statement $1 runs.
find_python() {
  local python
  for python in /usr/bin/python3 python3 python3.13 python3.12 python3.11; do
    if "$python" -c "import sys; assert sys.version_info >= (3, 11); $1; print(sys.executable)" \
      2>/dev/null; then
      return
    fi
  done
  return 1
}

install_uv() {
  local python
  if ! python=$(find_python 'import ensurepip') || [ ! -d /etc/ssl/certs ]; then
    apt_install python3 python3-venv ca-certificates
    python=$(find_python 'import ensurepip') ||
      fail "Forkyard needs Python 3.11 or later with venv, as in Debian 12 and Ubuntu 24.04."
  fi
  say "Installing uv into .tools"
  "$python" -m venv --clear .tools
  .tools/bin/python -m pip install --quiet --disable-pip-version-check 'uv>=0.13,<1'
}

# Makes .venv hold the project and the dependency group $1. Uses no network if it already does.
sync_venv() {
  local stamp=.venv/.synced-$1 wanted
  wanted="$PWD $(cat pyproject.toml uv.lock | sha256sum)"
  if [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && [ -x .venv/bin/python ]; then return; fi
  .tools/bin/uv --version >/dev/null 2>&1 || install_uv
  say "Installing Python packages into .venv"
  .tools/bin/uv sync --frozen --inexact --no-default-groups --group "$1" \
    --python "$(readlink -f .tools/bin/python)"
  printf '%s\n' "$wanted" >"$stamp"
}

# All in one run of apt, since each run reads the package lists and fires the triggers again.
install_test_programs() {
  local wanted packages=() optional=chromium-headless-shell
  for wanted in ip:iproute2 chromium:chromium chromium:fonts-dejavu-core openssl:openssl \
    ssh:openssh-client git:git; do
    PATH=$PATH:/usr/sbin command -v "${wanted%:*}" >/dev/null || packages+=("${wanted#*:}")
  done
  # It only makes the browser tests quicker, and not every release has it.
  if ! command -v $optional >/dev/null && (apt_install "${packages[@]}" $optional); then return; fi
  [ ${#packages[@]} = 0 ] || apt_install "${packages[@]}"
}

# Puts SeaweedFS in .tools/s3 if it can. Without it, bench/systems/s3.py runs moto's server.
install_s3_server() {
  if [ -x .tools/s3/bin/weed ] || ! command -v micromamba >/dev/null; then return; fi
  say "Installing SeaweedFS into .tools/s3"
  rm -rf .tools/s3
  if ! micromamba create --quiet --yes --prefix "$PWD/.tools/s3" --override-channels \
    --channel conda-forge seaweedfs </dev/null; then
    rm -rf .tools/s3
    say "SeaweedFS could not be installed, so moto's server stands in for it"
  fi
}

# Puts Compose and Caddy in .tools/deploy if it can. Without them, tests/deploy skips the stack.
install_deployment_tools() {
  local server
  # For pg_isready, beside a server that was unpacked.
  for server in .tools/debs/usr/lib/postgresql/*/bin/initdb; do
    if [ -x "$server" ] && [ ! -x "${server%/*}/pg_isready" ]; then
      unpack_packages "postgresql-client-$(basename "${server%/bin/*}")"
    fi
  done
  if [ -x .tools/deploy/bin/caddy ] || ! command -v micromamba >/dev/null; then return; fi
  say "Installing Docker Compose and Caddy into .tools/deploy"
  rm -rf .tools/deploy
  micromamba create --quiet --yes --prefix "$PWD/.tools/deploy" --override-channels \
    --channel conda-forge docker-compose caddy </dev/null
}

# Into .tools/debs, for packages whose installation would start a service.
unpack_packages() {
  local debs=.tools/debs package
  say "Unpacking into $debs: $*"
  mkdir -p "$debs"
  local download=(env -C "$debs" apt-get -q download "$@")
  "${download[@]}" || { as_root apt-get -q update </dev/null || true; "${download[@]}"; }
  for package in "$debs"/*.deb; do
    dpkg-deb --extract "$package" "$debs"
    rm "$package"
  done
}

install_image_test_tools() {
  [ -x .tools/debs/usr/bin/docker-registry ] || unpack_packages busybox-static docker-registry
}

# The tests use the system's PostgreSQL programs if there are any, and never its service.
install_postgresql() {
  local root server libraries
  for root in "" .tools/debs; do
    if compgen -G "$root/usr/lib/postgresql/*/bin/initdb" >/dev/null; then return; fi
  done
  as_root apt-get -q update </dev/null || true
  server=$(apt-cache depends postgresql | grep -om1 'postgresql-[0-9][0-9]*')
  # LLVM is only for compiling queries, which the tests turn off.
  mapfile -t libraries < <(apt-cache depends "$server" | awk '$1 == "Depends:" && $2 ~ /^lib/ &&
    $2 !~ /llvm/ { print $2 }')
  apt_install --no-upgrade tzdata "${libraries[@]}"
  unpack_packages "$server"
}

# Installs the npm packages that the tests in folder $1 need, unless those versions are there already.
install_test_packages() {
  local js=$PWD/$1
  if cmp -s "$js/package-lock.json" "$js/node_modules/.installed"; then return; fi
  say "Installing $2 into $1"
  .venv/bin/python scripts/frontend.py ci --ignore-scripts --prefix "$js"
  cp "$js/package-lock.json" "$js/node_modules/.installed"
}
