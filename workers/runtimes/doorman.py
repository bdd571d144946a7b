"""`python doorman.py LISTENER DOOR ID`: pass each connection to the listener through the door.

gVisor can take a connected socket of the host's, but not a listening one. Letting it make one
instead would turn every unix socket on the sandbox's disk into one of the host's.

It reads nothing from either side, and ends when the door's other end closes. It is a program by
itself, so that it loads almost nothing. It prints its process id.
"""

import array
import os
import select
import socket
import sys


def main() -> None:
    listener_fd, door_fd, host_id = map(int, sys.argv[1:])
    if pid := os.fork():
        print(pid)
        return
    for fd in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), fd)
    listener, door = socket.socket(fileno=listener_fd), socket.socket(fileno=door_fd)
    os.setgroups([])
    os.setgid(host_id)
    os.setuid(host_id)
    watched = select.poll()
    for each in (listener, door):
        watched.register(each, select.POLLIN)
    while door_fd not in dict(watched.poll()):
        with listener.accept()[0] as connection:
            fds = array.array("i", [connection.fileno()])
            door.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, fds)])


if __name__ == "__main__":
    main()
