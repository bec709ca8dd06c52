"""What comes and goes is let go, and its losses are not."""

import signal
from pathlib import Path

from churn import Churn, losses_of
from metrics import Metrics
from program import RELEASE, Stream, report, run, wait_for

RETIRED = 128


def add_qdiscs(stream, churn, count):
    for number in range(count):
        churn.replace_qdisc()
        if number % 4 == 3:
            stream.until(lambda r: losses_of(r) == churn.lost)


def test_departed_qdiscs_stay_in_every_baselines_total(veth):
    arguments = ("--sources", "link,qdisc", "va", "-w", "run.nicstat")
    with Churn() as churn, Stream(*arguments, interval="20ms") as stream:
        add_qdiscs(stream, churn, 40)
        before = churn.lost.total()
        stream.signal(signal.SIGUSR1)
        stream.until(lambda r: not r["losses"])
        churn.lost.clear()
        add_qdiscs(stream, churn, 60)
        last = stream.seen[-1]
    remainder = last.stat("drops", instance="all departed root")
    assert 0 < remainder["delta"] < last["verdict"]["harmful"] == 180
    assert not remainder.get("lower_bound") and last["verdict"]["gaps"] == []
    assert len(last.find("drops")) < 40
    assert "It is pfifo" in str(last["losses"])
    replayed = report("-r", "run.nicstat", "--summary", "--log", "run.prom")
    assert replayed["verdict"]["harmful"] == 180
    # Metrics count from the start, whatever has been marked since.
    assert f'verdict_packets{{figure="harmful"}} {before + 180}\n' in Path("run.prom").read_text()


def test_ever_new_qdiscs_come_to_share_their_series(veth):
    drops = {}

    def is_exported():
        for (name, labels), value in Metrics.of_file("run.prom").items():
            if name == "qdisc_drops_total":
                assert value >= drops.get(dict(labels)["qdisc"], 0)
                drops[dict(labels)["qdisc"]] = value
        return sum(drops.values()) == churn.lost.total()

    arguments = "--sources", "qdisc", "va", "-f", "drops", "-w", "run.prom"
    with Churn() as churn, Stream(*arguments, interval="10ms", binary=RELEASE):
        for _ in range(44):
            churn.replace_qdisc()
            wait_for(is_exported)
        # These may come and go between two reports.
        for _ in range(6):
            churn.replace_qdisc()
        wait_for(is_exported)
    assert drops == {**{f"pfifo {n:x}: root": 3 for n in range(2, 38)}, "pfifo * root": 3 * 14}


def test_a_socket_with_no_stat_is_named(veth):
    arguments = ("--sources", "sockets,snmp", "lo", "-w", "run.nicstat")
    with Churn() as churn, Stream(*arguments, interval="20ms") as stream:
        for _ in range(10):
            for _ in range(10):
                churn.overflow_socket()
            stream.until(lambda r: losses_of(r) == churn.lost)
            stream.next()
        port, drops = churn.overflow_socket(500)
        stream.until(lambda r: losses_of(r) == churn.lost)
        assert len(stream.next().find("udp_rcvbuf")) <= 65
    text = " ".join(run("-r", "run.nicstat", "--summary").stdout.split())
    assert f"socket 127.0.0.1:{port} " in text and f"] {drops}," in text


def test_dumps_with_ever_new_names_keep_their_losses():
    with Path("dumps.txt").open("w") as dumps:
        for queue in range(3 * RETIRED):
            for drops in 0, 2:
                dumps.write("$ ethtool -S eth0\nNIC statistics:\n     rx_packets: 0\n")
                dumps.write(f"     rx_queue_{queue}_drops: {drops}\n")
    last = report("-r", "dumps.txt", "--summary", "--driver", "virtio_net")
    assert len(last["stats"]) < RETIRED + 10
    assert losses_of(last).total() == 2 * 3 * RETIRED
