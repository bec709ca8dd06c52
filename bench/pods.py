"""Makes a host of idle pods that sees no other namespace, and prints what watching it costs.

It is run by bench/cost.py, as the first process of PID, mount and network namespaces of its own.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import List

from rig import Rig

FILES = ("dev", "snmp", "snmp6", "netstat")
SECONDS = 15


def make_pods(count: int) -> List[int]:
    pods = [subprocess.Popen(["unshare", "--net", "sleep", "infinity"]).pid for _ in range(count)]
    home = os.readlink("/proc/self/ns/net")
    while any(os.readlink(f"/proc/{pid}/ns/net") == home for pid in pods):
        time.sleep(0.01)
    links = "".join(f"link add v{pid} up type veth peer eth0 netns {pid}\n" for pid in pods)
    subprocess.run(["ip", "-batch", "-"], input=links, text=True, check=True)
    return pods


def bare_reading(pods: List[int]) -> float:
    """The share of a core, in percent, that cat takes to read their files once a second."""
    paths = [f"/proc/{pid}/net/{name}" for pid in pods for name in FILES]
    before = os.times()
    for _ in range(SECONDS):
        subprocess.run(["cat", *paths], stdout=subprocess.DEVNULL, check=True)
        time.sleep(1)
    after = os.times()
    spent = after.children_user + after.children_system
    return 100 * (spent - before.children_user - before.children_system) / SECONDS


def main() -> None:
    pods = make_pods(int(sys.argv[2]))
    with Rig() as rig:
        ours = rig.start([sys.argv[1], "--all-netns"])
        rig.wait(5)
        [share] = rig.shares([ours], SECONDS)
        threads = len(list(Path(f"/proc/{ours.process.pid}/task").iterdir()))
        memory = ours.mebibytes()
    print(json.dumps([share, bare_reading(pods), memory, threads]))


if __name__ == "__main__":
    main()
