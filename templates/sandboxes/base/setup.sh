#!/bin/sh
# Runs as root in the new root file system, after the packages are installed.
set -eu

useradd --create-home --uid 1000 --user-group --shell /bin/bash --groups sudo user
echo 'user ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
chmod 440 /etc/sudoers.d/user

# The whole machine is disposable, so there is no system Python to protect.
printf '[global]\nbreak-system-packages = true\n' >/etc/pip.conf
echo 'prefix=/home/user/.local' >/home/user/.npmrc
chown user:user /home/user/.npmrc
git config --system init.defaultBranch main

# The build host's own copies were here for the build.
printf '127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n' >/etc/hosts
rm -f /etc/resolv.conf /etc/hostname
touch /etc/resolv.conf
