"""What --reasons costs a packet, and the monitor beside perf. Run it as root in a new namespace."""

import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator, List, Sequence, Tuple

BUILD = Path(__file__).resolve().parent.parent / "build"
MONITOR = [str(BUILD / "nicstat-tui"), "-o", "json"]
DROPPED, DELIVERED = 9, 7
FLOOD, FLOWS, ROUNDS, MOST_NANOSECONDS = 1_000_000, 50_000, 9, 500
SET_UP = f"""
echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
ip link add va address 02:00:00:00:00:01 up type veth peer name vb; ip link set vb up
ip address add 192.0.2.1/24 dev va
nft 'table ip t {{ chain c {{ type filter hook input priority 0; udp dport {DROPPED} drop; }}; }}'
"""


def flood(port: int, packets: int, flows: int) -> float:
    command = [str(BUILD / "bench/flood"), "vb", str(port), str(packets), str(flows)]
    nanoseconds, arrived = subprocess.check_output(command).split()
    if int(arrived) != (packets if port == DELIVERED else 0):
        sys.exit(f"{int(arrived)} of {packets} packets arrived at port {port}")
    return float(nanoseconds)


def cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


@contextlib.contextmanager
def running(tool: Sequence[str], output: List[str]) -> Iterator[int]:
    """The tool watches a command that lasts as long as the block."""
    command = [*tool, "--", "sh", "-c", "echo; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True) as process:
        first = process.stdout.readline() if process.stdout else ""
        if first != "\n":
            sys.exit(f"{tool[0]} did not start: {first}")
        yield process.pid
        output.append(process.communicate()[0])


def added_costs(cases: Sequence[Tuple[int, int]]) -> List[float]:
    """Runs with and without take turns, so that a change in the machine's load affects both."""
    differences: List[List[float]] = [[] for _ in cases]
    for _ in range(ROUNDS):
        without = [flood(port, 30_000, flows) for port, flows in cases]
        with running([*MONITOR, "--reasons"], []):
            for (port, flows), base, kept in zip(cases, without, differences):
                kept.append(flood(port, 30_000, flows) - base)
    return [statistics.median(kept) for kept in differences]


def under_flood(tool: Sequence[str]) -> Tuple[float, float, str]:
    """The tool's CPU seconds during the flood, a packet's nanoseconds, and the tool's output."""
    output: List[str] = []
    with running(tool, output) as pid:
        before = cpu_seconds(pid)
        nanoseconds = flood(DROPPED, FLOOD, FLOWS)
        spent = cpu_seconds(pid) - before
    return spent, nanoseconds, output[0]


def main() -> None:
    subprocess.run(["sh", "-ec", SET_UP], check=True)
    delivered, one, many = added_costs([(DELIVERED, 1), (DROPPED, 1), (DROPPED, FLOWS)])
    print(f"added to a delivered packet: {delivered:.0f} ns (the program does not run for it)")
    print(f"added to a dropped packet: {one:.0f} ns in one flow, {many:.0f} ns in {FLOWS:,} "
          f"(at most {MOST_NANOSECONDS})")
    own, own_packet, report = under_flood([*MONITOR, "--reasons"])
    counted = sum(loss["packets"] for loss in json.loads(report)["losses"]
                  if loss["reason"] == "firewall")
    print(f"counted {counted:,} of {FLOOD:,} drops from {FLOWS:,} flows")
    with tempfile.TemporaryDirectory() as folder:
        perf, perf_packet, _ = under_flood(
            ["perf", "record", "-q", "-a", "-e", "skb:kfree_skb", "-o", f"{folder}/perf.data"])
    print(f"CPU during that flood: {own * 1e3:.1f} ms, and perf record {perf * 1e3:.1f} ms: "
          f"{own / perf:.2f} of it (aim: 0.10)")
    print(f"a dropped packet's whole cost: {own_packet:.0f} ns, under perf {perf_packet:.0f} ns")
    if counted != FLOOD or max(one, many) > MOST_NANOSECONDS:
        sys.exit("--reasons missed a target")


if __name__ == "__main__":
    main()
