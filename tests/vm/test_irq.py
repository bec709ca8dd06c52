"""The irq source against /proc/interrupts."""

import pytest

from guest import CPUS

VIRTIO = {f"input.{q}": ("rx", q) for q in range(4)} | {f"output.{q}": ("tx", q) for q in range(4)}
# For each handler, without the device's prefix: its direction and queue.
VECTORS = {
    "e1000": {"": (None, None)},
    "e1000e": {"rx-0": ("rx", 0), "tx-0": ("tx", 0), "": (None, None)},
    "vmxnet3": {"rxtx-0": (None, 0), "rxtx-1": (None, 1), "event-2": (None, None)},
    "virtio": {"config": (None, None), **VIRTIO},
}


def interrupts_of(guest, name):
    """For each IRQ number: the handler without the device's prefix, and each CPU's count."""
    if name == "virtio":
        name = guest.run("basename $(readlink /sys/class/net/virtio/device)").strip()
    found = {}
    for number, *words in map(str.split, guest.run("cat /proc/interrupts").splitlines()[1:]):
        prefix, _, handler = words[-1].partition("-")
        if prefix == name:
            found[number.rstrip(":")] = (handler, list(map(int, words[:CPUS])))
    return found


def rows_of(report, device):
    return [stat for stat in report["stats"] if stat["device"] == device]


@pytest.mark.parametrize("name", VECTORS)
def test_each_vector_has_its_direction_and_queue(guest, name):
    report = guest.report(f"{name} --list --sources irq")
    handlers = {number: handler for number, (handler, _) in interrupts_of(guest, name).items()}
    assert sorted(handlers.values()) == sorted(VECTORS[name])
    assert {(str(s["instance"]), s.get("dir"), s.get("queue")) for s in rows_of(report, name)} == {
        (number, *VECTORS[name][handler]) for number, handler in handlers.items()
    }


@pytest.mark.parametrize("name", VECTORS)
def test_counts_by_cpu_agree_with_the_kernels_table(guest, name):
    # Intel's watchdogs raise an interrupt every two seconds, so each reading is bracketed.
    early = interrupts_of(guest, name)
    with guest.watch(f"{name} --sources irq") as report:
        before = interrupts_of(guest, name)
        for cpu in range(CPUS):
            guest.run(*(f"echo {cpu} >/proc/irq/{irq}/smp_affinity_list" for irq in before))
            guest.nics[name].load_queues()
        after = interrupts_of(guest, name)
    late = interrupts_of(guest, name)
    stats = {(str(stat["instance"]), stat.get("cpu")): stat for stat in rows_of(report, name)}
    assert {cpu for (_, cpu), stat in stats.items() if stat["delta"]} == {None, *range(CPUS)}
    for irq in after:
        for cpu in (None, *range(CPUS)):
            first, start, end, last = (
                sum(table[irq][1]) if cpu is None else table[irq][1][cpu]
                for table in (early, before, after, late)
            )
            # A CPU that never served an interrupt has no row.
            stat = stats.get((irq, cpu), {"value": 0, "delta": 0})
            assert end <= stat["value"] <= last, (irq, cpu)
            assert end - start <= stat["delta"] <= last - first, (irq, cpu)


def test_software_devices_claim_none_of_their_members_interrupts(guest):
    report = guest.report("bond vlan left --list --sources irq")
    assert rows_of(report, "bond") == rows_of(report, "vlan") == []
    assert len({stat["instance"] for stat in rows_of(report, "left")}) == 3
