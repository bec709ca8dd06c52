"""A container host: PID, mount and network namespaces in which only a test's own pods are seen.

Run as a program inside it, this is what the pods do.
"""

import os
import socket
import subprocess
import sys
from pathlib import Path

SETUP = """
for folder in /run /var/log /var/lib; do mount -t tmpfs none $folder; done
mkdir /run/netns
echo ready
exec cat
"""

# Pod N is 10.9.N.2, and the host's end of its veth is vethN at 10.9.N.1. Nothing else is ever sent.
FUNCTIONS = f"""
set -e
python="{sys.executable} -S"
act() {{ $python {__file__} "$@"; }}
act_in() {{ where=$1; shift; ip netns exec $where $python {__file__} "$@"; }}
wire() {{
    ip -batch - <<END
link add veth$2 address 02:00:00:00:00:01 type veth peer eth0 address 02:00:00:00:00:02 netns $1
link set veth$2 addrgenmode none
address add 10.9.$2.1/24 dev veth$2
link set veth$2 up
neighbour add 10.9.$2.2 lladdr 02:00:00:00:00:02 dev veth$2
END
}}
pod() {{
    ip netns add $1
    wire $1 $2
    ip -n $1 -batch - <<END
link set eth0 addrgenmode none
address add 10.9.$2.2/24 dev eth0
link set eth0 up
neighbour add 10.9.$2.1 lladdr 02:00:00:00:00:01 dev eth0
link show eth0
END
    ip link show veth$2
}} >/dev/null
refuse_all() {{ tc -n $1 qdisc add dev eth0 root pfifo limit 0; }}
await() {{ until eval "$1" >/dev/null 2>&1; do sleep 0.01; done; }}
# The program, which is process $2 or else runs this command, has that namespace open.
await_watched() {{
    await "stat -Lc %i /proc/${{2:-$PPID}}/fd/* | grep -x $(stat -Lc %i /run/netns/$1)"
}}
await_gone() {{ await "! ip link show $1"; }}
"""


class ContainerHost:
    def __init__(self):
        unshare = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
        self.init = subprocess.Popen(
            [*unshare, "sh", "-ec", SETUP], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.init.stdout.readline() == b"ready\n"
        folder = f"/proc/{self.init.pid}/ns"
        self.wrapper = [
            "nsenter",
            f"--pid={folder}/pid_for_children",
            f"--mount={folder}/mnt",
            f"--wd={os.getcwd()}",
        ]

    @staticmethod
    def command(script):
        return ["--", "sh", "-c", FUNCTIONS + script]

    def sh(self, script):
        subprocess.run([*self.wrapper, *self.command(script)], check=True, timeout=20)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.init.communicate()


def send(address, count):
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        for _ in range(int(count)):
            udp.sendto(bytes(1000), (address, 5000))


def stall(name, room=1):
    """Leaves a process of that name with a socket that it never reads."""
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, int(room))
    udp.bind(("0.0.0.0", 5000))
    Path("/proc/self/comm").write_text(name)
    if pid := os.fork():
        Path(f"{name}.pid").write_text(str(pid))
        return
    for descriptor in range(3):
        os.close(descriptor)
    os.read(os.pipe()[0], 1)


if __name__ == "__main__":
    {"send": send, "stall": stall}[sys.argv[1]](*sys.argv[2:])
