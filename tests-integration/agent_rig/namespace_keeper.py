"""Runs inside a new network namespace: brings loopback up, then hands out its sockets."""

import fcntl
import socket
import struct
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1

if __name__ == "__main__":
    channel = socket.socket(fileno=int(sys.argv[1]))
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    while channel.recv(1):
        with socket.socket() as fresh:
            socket.send_fds(channel, [b"."], [fresh.fileno()])
