"""NICs whose counters lag, which a veth poses as through fake_kernel.c."""

import signal
import subprocess
import threading
from pathlib import Path

import pytest

from network import ip, send
from program import CHECKED, PATIENCE, Report, Stream, parse_json, report, run, wait_for

NIC = "va", "--sources", "link,ethtool"
pytestmark = pytest.mark.usefixtures("veth")


@pytest.fixture(autouse=True)
def nic(kernel, tmp_path):
    kernel.env["XDG_STATE_HOME"] = str(tmp_path / "state")
    kernel.counters("va", {"rx_packets": 100})
    kernel.set("va.missed", 0)


@pytest.fixture
def timer(kernel):
    """Starts handing the number in the file `missed` to the driver, once a period."""
    stop = threading.Event()
    threads = []

    def refresh(period):
        while not stop.wait(period):
            kernel.set("va.missed", Path("missed").read_text())

    def start(period, missed):
        Path("missed").write_text(str(missed))
        threads.append(threading.Thread(target=refresh, args=(period,)))
        threads[-1].start()

    yield start
    stop.set()
    for thread in threads:
        thread.join()


def growth(seen, name="rx_missed_errors", source="link"):
    stat = seen.stat(name, source=source)
    return f"{'>=' if stat.get('lower_bound') else ''}{stat['delta']}"


def waits(seen):
    return [event for event in seen.pace if "refresh" in event["message"]]


def miss_up_to(total):
    return "--", "sh", "-c", f"echo {total} > next && mv next missed"


@pytest.mark.parametrize("driver, period", [("tg3", 0.9), ("unheard_of", 1.5)])
def test_a_command_gets_its_own_drops_and_no_others(kernel, timer, driver, period):
    kernel.hardware("va", driver)
    timer(period, 1000)
    seen = report(*NIC, "-a", *miss_up_to(1070), env=kernel.env)
    assert growth(seen) == "70" and waits(seen)


def test_a_saved_baseline_and_a_count_from_it_both_wait(kernel, timer):
    kernel.hardware("va", "tg3")
    timer(0.9, 1000)
    run(*NIC, "--mark", "before", env=kernel.env)
    Path("missed").write_text("1070")
    assert growth(report(*NIC, "--since", "before", "-l", env=kernel.env)) == "70"


@pytest.mark.parametrize("driver", [None, "virtio_net", "ixgbe"])
def test_counters_that_are_fresh_when_read_are_not_waited_for(kernel, driver):
    if driver:
        kernel.hardware("va", driver)
    seen = report(*NIC, "-a", "--", "true", env=kernel.env)
    assert growth(seen) == "0" and not waits(seen)


def test_a_link_that_is_down_is_not_waited_for(kernel):
    kernel.hardware("va", "idpf")
    ip("link set va down")
    seen = report(*NIC, "-a", "--", "true", env=kernel.env)
    assert growth(seen) == "0" and not waits(seen)


def test_a_second_signal_ends_the_wait_and_leaves_lower_bounds(kernel):
    kernel.hardware("va", "ena")
    script = "trap 'touch stopped; exit' TERM; touch begun; while :; do sleep 0.01; done"
    command = [CHECKED, *NIC, "-a", "-o", "json", "--", "sh", "-c", script]
    with subprocess.Popen(command, env=kernel.env, stdout=subprocess.PIPE) as process:
        for name in "begun", "stopped":
            wait_for(Path(name).exists)
            process.send_signal(signal.SIGTERM)
        seen = Report(parse_json(process.communicate(timeout=PATIENCE)[0]))
    assert (growth(seen), growth(seen, "tx_packets")) == (">=0", "0")
    assert any("behind" in event["message"] for event in seen["events"])


def test_a_signal_while_a_baseline_waits_saves_nothing(kernel):
    kernel.hardware("va", "idpf")
    kernel.set("va.missed-next", 1)
    command = [CHECKED, *NIC, "--mark", "before"]
    with subprocess.Popen(command, env=kernel.env, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: not (kernel.directory / "va.missed-next").exists())
        process.send_signal(signal.SIGTERM)
        assert "is not saved" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1


def test_a_lone_step_is_spread_over_the_time_it_may_have_taken(kernel):
    kernel.hardware("va", "unheard_of")
    with Stream(*NIC, "-a", env=kernel.env) as stream:
        kernel.counters("va", {"rx_packets": 2100})
        stream.until_delta("rx_packets", 2000, source="ethtool")
        peak = stream.until(lambda seen: seen.stat("rx_packets", source="ethtool")["peak"])
        assert peak.stat("rx_packets", source="ethtool")["peak"] == 1000


def test_link_counters_are_read_after_the_driver_has_refreshed_them(kernel):
    kernel.hardware("va", "ixgbe")
    kernel.set("va.delay", 30_000)
    kernel.set("va.missed-next", 1000)
    with Stream(*NIC, "-a", env=kernel.env) as stream:
        assert stream.seen[0].stat("rx_missed_errors")["value"] == 1000
        assert growth(stream.next()) == "0"
    kernel.set("va.missed-next", 2000)
    drop = f"echo 2070 > {kernel.directory}/va.missed-next"
    assert growth(report(*NIC, "-a", "--", "sh", "-c", drop, env=kernel.env)) == "70"


def test_link_counters_alone_wait_for_the_watchdog(kernel, timer):
    kernel.hardware("va", "i40e")
    timer(0.9, 1000)
    seen = report("va", "--sources", "link", "-a", *miss_up_to(1070), env=kernel.env)
    assert growth(seen) == "70"


def test_a_slow_source_is_read_at_the_start_and_at_a_mark(kernel):
    def has_answered(seen):
        return seen.source("ethtool", "va")["state"] == "ok"

    kernel.set("va.delay", 300_000)
    with Stream(*NIC, "-a", env=kernel.env) as stream:
        stream.until(lambda seen: seen.pace)
        assert growth(stream.until(has_answered), "rx_packets", "ethtool") == "0"
        stream.signal(signal.SIGUSR1)
        stream.until(lambda seen: seen["baseline"] == "reset")
        assert growth(stream.until(has_answered), "rx_packets", "ethtool") == "0"


def counts_since_mark(kernel):
    seen = report(*NIC, "--since", "before", "-l", env=kernel.env)
    return growth(seen, "tx_packets"), growth(seen, "rx_packets", "ethtool")


def test_one_fallen_counter_of_a_nic_puts_its_other_sources_in_doubt(kernel):
    kernel.hardware("va", "igb")
    kernel.set("va.missed", 5)
    run(*NIC, "--mark", "before", env=kernel.env)
    send("va", 7)
    assert counts_since_mark(kernel) == ("7", "0")
    kernel.counters("va", {"rx_packets": 99})
    assert counts_since_mark(kernel) == (">=7", ">=0")


@pytest.mark.parametrize(
    "driver, counts", [("igb", ("0", "0")), ("i40e", ("0", ">=0")), ("gve", (">=0", ">=0"))]
)
def test_a_flap_puts_in_doubt_what_the_driver_resets(kernel, driver, counts):
    kernel.hardware("va", driver)
    run(*NIC, "--mark", "before", env=kernel.env)
    assert counts_since_mark(kernel) == ("0", "0")
    ip("link set va down", "link set va up")
    assert counts_since_mark(kernel) == counts


def test_fewer_carrier_changes_show_a_link_that_was_remade(kernel):
    make = "link add vc index 77 address 02:00:00:00:00:77 type veth peer name vd"
    ip(make, "link set vd up", *["link set vc up", "link set vc down"] * 2)
    run("vc", "--mark", "before", env=kernel.env)
    ip("link del vc", make)
    assert growth(report("vc", "--since", "before", "-l", env=kernel.env)) == ">=0"


def test_a_qdisc_that_has_sent_less_than_its_link_was_replaced(kernel):
    def tc(words):
        subprocess.run(["tc", "qdisc", *words.split()], check=True)

    def packets():
        return growth(report("va", "--since", "before", "-l", env=kernel.env), "packets", "qdisc")

    tc("add dev va root handle 1: pfifo")
    send("va", 5)
    run("va", "--mark", "before", env=kernel.env)
    send("va", 7)
    assert packets() == "7"
    tc("del dev va root")
    tc("add dev va root handle 1: pfifo")
    send("va", 20)
    assert packets() == ">=15"
