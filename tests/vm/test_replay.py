"""Saved `ethtool -S` text against the live run that saw the same traffic."""

import pytest

FIELDS = ("name", "value", "delta", "kind", "unit", "dir", "queue", "trouble")


def figures(report):
    return [{field: stat.get(field) for field in FIELDS} for stat in report["stats"]]


@pytest.mark.parametrize("name", ["e1000", "e1000e", "vmxnet3", "virtio"])
def test_two_dumps_give_the_figures_of_the_live_run(guest, name):
    with guest.watch(f"{name} --sources ethtool") as live:
        guest.run(f"ethtool -i {name} >before", f"ethtool -S {name} >>before")
        guest.nics[name].load_queues()
        guest.run(f"ethtool -S {name} >after")
    assert any(stat.get("delta") for stat in live["stats"])
    assert figures(guest.report("--replay before after")) == figures(live)
