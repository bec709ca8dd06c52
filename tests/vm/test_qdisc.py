"""The qdisc source on devices with real transmit queues."""

import pytest

from nics import octets, packets, send_command

TC_NAMES = ("packets", "bytes", "drops", "overlimits", "requeues", "qlen", "backlog")


def assert_agrees_with_tc(guest, report, device):
    def queue_of(qdisc):
        return int(qdisc["parent"].split(":")[1], 16) - 1 if "parent" in qdisc else None

    qdiscs = guest.json(f"tc -s -j qdisc show dev {device}")
    counts = [stat for stat in report["stats"] if not stat["name"].endswith(("_limit", "_ms"))]
    assert len(counts) == len(qdiscs) * len(TC_NAMES) > 0
    for qdisc in qdiscs:
        for name in TC_NAMES:
            stat = report.stat(name, queue=queue_of(qdisc))
            assert stat["value"] == qdisc[name] and qdisc["kind"] in stat["instance"]


@pytest.mark.parametrize("name", ["virtio", "vmxnet3"])
def test_the_children_of_mq_count_their_queues(guest, name):
    with guest.watch(f"{name} --sources qdisc") as report:
        traffic = guest.nics[name].load_queues()
    sent = {queue: frames for (way, queue), frames in traffic.items() if way == "tx"}
    for unit, measure in (("packets", packets), ("bytes", octets)):
        expected = {queue: measure(frames) for queue, frames in sent.items()}
        found = {stat.get("queue"): stat["delta"] for stat in report.find(unit)}
        assert found == {None: sum(expected.values()), **expected}
    assert_agrees_with_tc(guest, report, name)


def test_a_single_queue_has_only_a_root(guest):
    with guest.watch("e1000 --sources qdisc") as report:
        guest.nics["e1000"].transmit({500: 21})
    assert (report.stat("packets")["delta"], report.stat("bytes")["delta"]) == (21, 10500)
    assert_agrees_with_tc(guest, report, "e1000")


@pytest.fixture
def queue_2_refuses(guest):
    guest.run(
        "tc qdisc replace dev virtio root handle 1: mq",
        "tc qdisc replace dev virtio parent 1:3 pfifo limit 0",
    )
    yield
    guest.run("tc qdisc del dev virtio root")


def test_drops_are_laid_at_the_right_queue(guest, queue_2_refuses):
    guest.nics["virtio"].steer_to(2)
    with guest.watch("virtio --sources qdisc") as report:
        guest.run(*[f"{send_command('virtio', {60: 1})} || true"] * 3)
    drops = {stat.get("queue"): stat["delta"] for stat in report.find("drops", trouble="drop")}
    assert drops == {None: 3, 0: 0, 1: 0, 2: 3, 3: 0}
    assert_agrees_with_tc(guest, report, "virtio")
