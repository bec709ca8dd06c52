"""screenshot.py PROGRAM PICTURE: the screen, while real bursts overflow a socket on a veth."""

import math
import os
import socket
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from loads import enter_new_namespace
from picture import paint

COLUMNS, LINES, SECONDS = 110, 32, 26
HERE, THERE, PORT = "192.0.2.1", "192.0.2.2", 5201
OUR_ADDRESS, THEIR_ADDRESS = "02:00:00:00:00:01", "02:00:00:00:00:02"
BURST_TIMES, BURST_PACKETS = [7.0, 14.5, 17.0, 22.0], 2500
LINKS = f"""
link add veth0 address {OUR_ADDRESS} type veth peer name peer0
link set veth0 up
link set peer0 up
address add {HERE}/24 dev veth0
neighbour add {THERE} lladdr {THEIR_ADDRESS} dev veth0
"""


def datagram(size: int) -> bytes:
    addresses = socket.inet_aton(THERE) + socket.inet_aton(HERE)
    header = struct.pack("!BBHIBBH", 0x45, 0, size - 14, 0, 64, socket.IPPROTO_UDP, 0) + addresses
    checksum = -sum(struct.unpack("!10H", header)) % 0xFFFF
    ethernet = bytes.fromhex((OUR_ADDRESS + THEIR_ADDRESS).replace(":", "") + "0800")
    udp = struct.pack("!4H", PORT, PORT, size - 34, 0)
    frame = ethernet + header[:10] + struct.pack("!H", checksum) + header[12:] + udp
    return frame.ljust(size, b"\0")


def serve(server: socket.socket) -> None:
    """Answers about one request in three."""
    count = 0
    try:
        while True:
            request, client = server.recvfrom(2048)
            count += 1
            if count % 3 == 0:
                server.sendto(request, client)
    except BlockingIOError:
        pass


def make_traffic() -> None:
    frame = datagram(1200)
    bursts = list(BURST_TIMES)
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as wire, \
            socket.socket(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as server:
        wire.bind(("peer0", 0))
        server.bind((HERE, PORT))
        start = time.monotonic()
        while (now := time.monotonic() - start) < SECONDS:
            count = round(14 + 5 * math.sin(now / 2) + 2 * math.sin(now * 1.7))
            if bursts and now > bursts[0]:
                count += BURST_PACKETS
                del bursts[0]
            for _ in range(count):
                wire.send(frame)
            serve(server)
            time.sleep(0.001)


def main(program: str, picture: str) -> None:
    os.environ.update(PATH=os.environ["PATH"] + ":/usr/sbin:/sbin", LC_ALL="C.UTF-8")
    os.environ.pop("NO_COLOR", None)
    enter_new_namespace()
    subprocess.run(["ip", "-batch", "-"], input=LINKS, text=True, check=True)
    with tempfile.TemporaryDirectory() as home:
        tmux = ["tmux", "-u", "-f", os.devnull, "-S", f"{home}/socket"]
        watch = [program, "veth0", "--no-config", "--interval", "250ms", "--sample", "1ms"]
        subprocess.run([*tmux, "new-session", "-d", "-x", str(COLUMNS), "-y", str(LINES),
                        "env", "TERM=xterm-256color", *watch], check=True)
        try:
            make_traffic()
            capture = subprocess.check_output([*tmux, "capture-pane", "-p", "-e"], text=True)
        finally:
            subprocess.run([*tmux, "kill-server"], check=False)
    paint(capture, COLUMNS, Path(picture))


if __name__ == "__main__":
    main(*sys.argv[1:])
