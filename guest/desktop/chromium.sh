# Read by Debian's /usr/bin/chromium, with its arguments, through /etc/chromium.d/forkyard.

# Chromium's own sandbox needs namespaces, which a Forkyard sandbox cannot make.
CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox --disable-gpu --no-first-run --password-store=basic"
CHROMIUM_FLAGS="$CHROMIUM_FLAGS --hide-crash-restore-bubble --disable-background-networking"
# It would fill the terminal with complaints about the system bus, of which there is none.
CHROMIUM_FLAGS="$CHROMIUM_FLAGS --log-level=3"
# Debian moves shared memory to /tmp, where every fork and checkpoint would have to flush it.
CHROMIUM_FLAGS=$(echo "$CHROMIUM_FLAGS" | sed 's/ --disable-dev-shm-usage//')

case " $* " in
  # A script's own browser, or root's, is not the desktop's.
  *" --headless"* | *" --user-data-dir"* | *" --remote-debugging-"*) ;;
  *)
    # A fork has its parent's lock and another host name, so Chromium would not dare to break it.
    profile="${XDG_CONFIG_HOME:-$HOME/.config}/chromium"
    case "$(readlink "$profile/SingletonLock")" in
      "" | "$(uname -n)"-*) ;;
      *) rm -f "$profile"/Singleton* ;;
    esac
    if [ "${DISPLAY%.0}" = :1 ] && [ "$(id -u)" != 0 ]; then
      CHROMIUM_FLAGS="$CHROMIUM_FLAGS --remote-debugging-port=$devtools_port --start-maximized"
    fi
    ;;
esac
