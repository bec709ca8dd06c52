"""The pci source on NICs that are taken from their kernel drivers and given to own-nic."""

import contextlib

import pytest

import network
from nics import FCS, arrived_at, octets, packets
from program import wait_for

STATUS, RX_HEAD, GOOD_SENT = 0x8, 0x2810, 0x4080
BUCKETS = [(64, 64), (65, 127), (128, 255), (256, 511), (512, 1023), (1024, None)]
RECEIVED = {60: 11, 100: 12, 200: 13, 400: 14, 800: 15, 1514: 16}
SENT = {60: 26, 100: 25, 200: 24, 400: 23, 800: 22, 1514: 21}


def address_of(guest, name):
    return guest.run(f"basename $(readlink /sys/class/net/{name}/device)").strip()


def refusal(guest, arguments):
    status, output, errors = guest.ask(f"nicstat-tui -n 1 -i 10ms {arguments}\n".encode())
    assert (status, output) == (1, ""), errors
    return errors


class Owned:
    def __init__(self, guest, name):
        self.guest, self.name, self.model = guest, name, guest.nics[name].model
        self.tap = guest.nics[name].tap_names[0]
        self.address = address_of(guest, name)
        self.path = f"/sys/bus/pci/devices/{self.address}"
        self.device = f"pci:{self.address}"
        self.arguments = f"{self.device} --take-counts"
        self.owner = f"own-nic {self.address}"

    def bind(self, driver):
        self.guest.run(
            f"echo {driver} >{self.path}/driver_override",
            f"echo {self.address} >/sys/bus/pci/drivers/{driver}/bind",
            f"echo >{self.path}/driver_override",
        )

    def unbind(self):
        driver = f"{self.path}/driver"
        self.guest.run(f"[ ! -e {driver} ] || echo {self.address} >{driver}/unbind")

    def start(self, how="start"):
        self.guest.run(f"{self.owner} {how}")
        self.guest.wait_until(f"echo $(($({self.owner} read {STATUS}) & 2))", 2)

    def read(self, offset):
        return int(self.guest.run(f"{self.owner} read {offset}"))

    def offer(self, frames):
        with network.packet_socket(self.tap) as sender:
            for size, count in frames.items():
                for _ in range(count):
                    sender.send(network.frame(size))

    def receive(self, frames):
        # QEMU's e1000e gives the FCS a descriptor of its own.
        head = self.read(RX_HEAD) + packets(frames) * (2 if self.model == "e1000e" else 1)
        self.offer(frames)
        self.guest.wait_until(f"{self.owner} read {RX_HEAD}", head)

    def transmit(self, frames):
        expected = arrived_at(self.tap) + packets(frames)
        self.guest.run(*(f"{self.owner} send {size} {count}" for size, count in frames.items()))
        wait_for(lambda: arrived_at(self.tap) == expected)

    @contextlib.contextmanager
    def configured(self, offset, byte):
        """Changes a byte of config space for a while."""
        config = f"{self.path}/config"
        write = f"dd of={config} bs=1 seek={offset} conv=notrunc"
        self.guest.run(f"dd if={config} of=byte bs=1 skip={offset} count=1")
        self.guest.run(f"printf '\\{byte:03o}' | {write}")
        try:
            yield
        finally:
            self.guest.run(f"{write} <byte")


@pytest.fixture(scope="module", params=["spare", "e1000e"])
def taken(guest, request):
    nic = Owned(guest, request.param)
    guest.run(
        "echo 1 >/proc/sys/vm/nr_hugepages",
        "[ -d /huge ] || { mkdir /huge; mount -t hugetlbfs none /huge; }",
    )
    yield nic
    nic.unbind()
    nic.bind(nic.model)
    guest.nics[nic.name].set_up(guest)
    guest.wait_for_link(nic.name)


@pytest.fixture
def owned(guest, taken):
    # The previous test's viewer may still be on its way out.
    guest.wait_until("cat /proc/locks", "")
    taken.unbind()
    taken.start()
    return taken


def on(name):
    return pytest.mark.parametrize("taken", [name], indirect=True, scope="module")


def sizes(report, direction):
    rows = [stat for stat in report["stats"] if stat.get("bucket") and stat["dir"] == direction]
    return {tuple(stat["bucket"]): stat["delta"] for stat in rows}


def is_lower_bound(report, name):
    return bool(report.stat(name).get("lower_bound"))


def test_an_unknown_id_is_refused(guest):
    errors = refusal(guest, f"pci:{address_of(guest, 'vmxnet3')} --take-counts")
    assert "its id 15ad:07b0 is not" in errors


def test_packets_octets_and_sizes_are_exact(guest, owned):
    owned.transmit({100: 9})
    with guest.watch(f"pci:{owned.address[5:]} --take-counts -i 50ms") as report:
        owned.receive(RECEIVED)
        owned.transmit(SENT)
    assert {stat["device"] for stat in report["stats"]} == {owned.device}
    assert not any(stat.get("lower_bound") for stat in report["stats"])
    assert not any(stat["delta"] for stat in report["stats"] if stat.get("trouble"))
    assert report.delta("rx_good_packets") == packets(RECEIVED)
    assert report.delta("rx_good_bytes") == octets(RECEIVED, FCS)
    assert sizes(report, "rx") == dict(zip(BUCKETS, RECEIVED.values()))
    assert report.delta("tx_good_packets") == packets(SENT)
    # QEMU's e1000e leaves the FCS out of what it sends, and so finds no bucket for the shortest.
    is_faithful = owned.model == "e1000"
    assert report.delta("tx_good_bytes") == octets(SENT, FCS * is_faithful)
    shortest = {(64, 64): SENT[60] * is_faithful}
    assert sizes(report, "tx") == dict(zip(BUCKETS, SENT.values())) | shortest


def test_a_kernel_driver_is_refused(guest, owned):
    owned.bind(owned.model)
    assert f"the kernel driver {owned.model} is bound" in refusal(guest, owned.arguments)


def test_without_the_flag_the_counts_stay_with_the_owner(guest, owned):
    owned.read(GOOD_SENT)
    owned.transmit({100: 17})
    assert "--take-counts" in refusal(guest, owned.device)
    assert owned.read(GOOD_SENT) == 17
    owned.transmit({100: 17})
    guest.report(f"{owned.arguments} --list")
    assert owned.read(GOOD_SENT) == 0


@on("spare")
def test_a_mark_under_uio_with_a_second_viewer_refused(guest, owned):
    owned.bind("uio_pci_generic")
    owned.start()
    with guest.stream(owned.arguments) as fresh_report:
        owned.transmit({100: 30})
        assert "watched already" in refusal(guest, owned.arguments)
        assert fresh_report().delta("tx_good_packets") == 30
        guest.run("kill -USR1 $(cat pid)")
        wait_for(lambda: fresh_report()["baseline"] == "reset")
        owned.transmit({200: 12})
        report = fresh_report()
    assert (report.delta("tx_good_packets"), report.delta("tx_good_bytes")) == (12, 12 * 204)


@on("spare")
def test_missed_frames_count_once_though_qemu_never_clears_them(guest, owned):
    owned.start("starve")
    with guest.stream(owned.arguments) as fresh_report:
        owned.offer({1514: 7})
        owned.receive({60: 1})
        fresh_report()
        report = fresh_report()
    assert (report.delta("rx_missed", trouble="drop"), report.delta("rx_no_buffer")) == (7, 7)
    assert report.delta("rx_good_packets") == 1


@on("spare")
def test_a_driver_that_binds_stops_the_reading_and_loses_nothing(guest, owned):
    nic = guest.nics["spare"]
    with guest.stream(owned.arguments) as fresh_report:
        owned.transmit({100: 5})
        assert fresh_report().delta("tx_good_packets") == 5
        owned.bind("e1000")
        nic.set_up(guest)
        guest.wait_for_link("spare")
        with guest.watch("spare --sources ethtool") as of_driver:
            nic.transmit({100: 40})
            report = fresh_report()
        assert of_driver.delta("tx_packets") == 40
        source = report.source("pci", owned.device)
        assert source["state"] == "failed" and "kernel driver e1000" in source["message"]
        assert report.delta("tx_good_packets") == 5
        assert report.stat("tx_good_packets").get("value") is None
        assert is_lower_bound(report, "tx_good_packets")

        owned.unbind()
        owned.start()
        fresh_report()
        owned.transmit({100: 3})
        report = fresh_report()
    assert report.delta("tx_good_packets") == 8 and is_lower_bound(report, "tx_good_packets")


@on("spare")
def test_a_map_revoked_between_two_readings_is_survived(guest, owned):
    with guest.stream(owned.arguments) as fresh_report:
        guest.run("kill -STOP $(cat pid)")
        owned.bind("e1000")
        owned.unbind()
        guest.run("kill -CONT $(cat pid)")
        wait_for(lambda: fresh_report().source("pci", owned.device)["state"] == "ok")
        assert "took back the map" in guest.run("cat stream")
        assert is_lower_bound(fresh_report(), "tx_good_packets")


@on("spare")
def test_a_removed_device_is_an_event_and_no_count(guest, owned):
    try:
        with guest.watch(f"{owned.arguments} -i 50ms") as report:
            guest.run(f"echo 1 >{owned.path}/remove")
    finally:
        guest.run("echo 1 >/sys/bus/pci/rescan")
    assert "removed" in report.event_types()
    assert {stat["delta"] for stat in report["stats"]} == {0}
    assert is_lower_bound(report, "rx_good_packets")


@on("e1000e")
def test_a_device_that_would_not_answer_is_refused(guest, owned):
    command, power_control = 0x04, 0xCC
    with owned.configured(command, 0):
        assert "memory decoding is off" in refusal(guest, owned.arguments)
    with owned.configured(power_control, 3):
        assert "asleep (D3)" in refusal(guest, owned.arguments)
