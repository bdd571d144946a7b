#!/bin/sh
# Runs as root in the new root file system, after the packages are installed.
set -eu

useradd --create-home --uid 1000 --user-group --shell /bin/bash --groups sudo user
cat >/etc/sudoers.d/user <<'END'
user ALL=(ALL:ALL) NOPASSWD: ALL
Defaults env_keep += "SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO REQUESTS_CA_BUNDLE PIP_CERT"
Defaults env_keep += "NODE_EXTRA_CA_CERTS AWS_CA_BUNDLE CARGO_HTTP_CAINFO DENO_CERT SYSTEM_WGETRC"
Defaults env_keep += "DEBIAN_FRONTEND"
END
chmod 440 /etc/sudoers.d/user

# The whole machine is disposable, so there is no system Python to protect.
printf '[global]\nbreak-system-packages = true\n' >/etc/pip.conf
echo 'prefix=/home/user/.local' >/home/user/.npmrc
chown user:user /home/user/.npmrc
git config --system init.defaultBranch main

# The editor's language servers and formatters. They are off the PATH, so that they never stand in
# for a project's own versions. Nothing of the host's registry settings may stay behind.
pip install --quiet --no-cache-dir --no-compile --no-deps --only-binary :all: \
  --root-user-action ignore --target /opt/languages ty==1.5.0 ruff==0.17.8 </dev/null &
npm install --loglevel error --no-audit --no-fund --no-update-notifier --no-save --ignore-scripts \
  --cache /tmp/npm --prefix /opt/languages typescript@7.1.2 prettier@3.10.3 </dev/null
wait $!
rm -rf /tmp/npm /tmp/node-compile-cache /opt/languages/node_modules/.package-lock.json
# npm leaves out a platform's binary without a word if it cannot fetch it.
/opt/languages/node_modules/.bin/tsc --version

# Debian's Jedi brings stubs for 240 packages that are not installed, and does not use them. They
# would hide a missing import from the editor, and make pip report conflicts at every install.
rm -rf /usr/lib/python3/dist-packages/*-stubs /usr/lib/python3/dist-packages/types_*-info

# The build host's own copies were here for the build.
printf '127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n' >/etc/hosts
rm -f /etc/resolv.conf /etc/hostname
echo 'nameserver 127.0.0.1' >/etc/resolv.conf

# There is no dialog program for a package's questions, and often nobody to answer them.
echo 'debconf debconf/frontend select Noninteractive' | debconf-set-selections

# Package lists in a template would be stale within days, so an install fetches them as needed.
cat >/usr/local/bin/apt <<'END'
#!/bin/sh
case " $* " in *" install "*)
  if [ "$(id -u)" = 0 ] && [ -z "$(find /var/lib/apt/lists -name '*Release' -cmin -720)" ]; then
    /usr/bin/apt-get update -qq >&2 </dev/null
  fi
esac
exec "/usr/bin/${0##*/}" "$@"
END
chmod 755 /usr/local/bin/apt
ln -s apt /usr/local/bin/apt-get
