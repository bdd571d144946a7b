"""The graphical desktop: TigerVNC's X server, XFCE and Chromium, all from the sandbox's own disk.

It is configured from here and not by the template, so that each release reaches old sandboxes.
"""

import os

# :0 is left to programs that bring an X server of their own.
DISPLAY = ":1"
X_SOCKET = "/tmp/.X11-unix/X1"
# In memory, so that a restart or a fork finds nothing stale.
RUNTIME = "/dev/shm/forkyard-desktop"
VNC_SOCKET = f"{RUNTIME}/vnc"
FILES = os.path.dirname(__file__)
VARIABLES = {
    "DISPLAY": DISPLAY,
    "XDG_CONFIG_DIRS": f"{FILES}/xdg:/etc/xdg",
    "XDG_CURRENT_DESKTOP": "XFCE",
    # There is no accessibility bus, which every GTK program would warn of.
    "NO_AT_BRIDGE": "1",
}

USUAL_SIZE = (1280, 800)
MIN_SIDE, MAX_SIDE = 200, 4096
MAX_DEVTOOLS_MESSAGE = 64 * 1024 * 1024
