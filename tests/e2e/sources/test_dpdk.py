"""The dpdk source against a stand-in. tests/dpdk has the real application."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from conftest import give_up
from program import CHECKED, PATIENCE, Report, Stream, parse_json, report, run, wait_for
from telemetry import XSTAT_OF, Application, Port, encode

PORT = "dpdk:app/0"
NIC = "0000:03:00.0"


@pytest.fixture(autouse=True)
def runtime(monkeypatch):
    """Short, as a socket's path must be. The program looks nowhere else."""
    with tempfile.TemporaryDirectory(prefix="dpdk") as directory:
        monkeypatch.setenv("RUNTIME_DIRECTORY", directory)
        yield Path(directory)


@pytest.fixture
def start(runtime):
    started = []

    def start_application(*ports, prefix="app", base=".", **options):
        directory = runtime / base / "dpdk" / prefix
        started.append(Application(directory, dict(enumerate(ports)), **options))
        return started[-1]

    yield start_application
    for application in started:
        application.kill()


def watch(target="dpdk:app"):
    return Stream(target, interval="10ms")


def listing(target="dpdk:app", **options):
    return report("--list", target, **options)


def states(seen):
    return {source["device"]: source["state"] for source in seen["sources"]}


def message(seen, device=PORT):
    return seen.source("dpdk", device)["message"] or ""


def until_message(stream, text, device=PORT):
    return stream.until(lambda seen: text in message(seen, device))


def count(stream, application, packets, total, **options):
    with application.lock:
        application.ports[0].count(packets, **options)
    return stream.until_delta("ipackets", total, device=PORT)


def test_losses_get_the_stages_that_there_are_counters_for(start):
    port = Port().count(5)
    port.own = {"rx_crc_errors": 0}
    application = start(port)
    with watch() as stream:
        with application.lock:
            port.basic.update(imissed=30, ierrors=4)
            port.own = {"rx_crc_errors": 4}
        stream.until_delta("imissed", 30)
        losses = stream.next()["losses"]
    assert [(loss["stage"], loss["packets"]) for loss in losses] == [("ring", 30), ("wire", 4)]
    assert not any("ethtool" in loss["advice"] for loss in losses)


@pytest.mark.parametrize("has_arrays", [True, False])
def test_stats_are_exact_labelled_and_listed_once(start, has_arrays):
    port = Port(has_arrays=has_arrays).count(2**53 + 1, queue=1, size=1025).count(7, way="o")
    port.basic.update(imissed=3, oerrors=2**64 - 1)
    port.own = {"rx_crc_errors": 5, "rx_size_65_to_127_packets": 6, "rx_q9_packets": 0}
    start(port)
    seen = listing()
    names = [stat["name"] for stat in seen["stats"]]
    assert names[:8] == list(XSTAT_OF)
    assert sorted(names[8:]) == sorted(set(port.xstats()) - {"rx_q9_packets"})
    for name, value in {**port.basic, "rx_q1_bytes": (2**53 + 1) * 1025}.items():
        assert seen.stat(name, device=PORT, source="dpdk")["value"] == value
    assert seen.stat("tx_q0_packets", dir="tx", queue=0, unit="packets")["value"] == 7
    assert seen.stat("rx_size_65_to_127_packets")["bucket"] == [65, 127]
    assert seen.stat("rx_crc_errors")["trouble"] == "error"
    drops = [stat["name"] for stat in seen["stats"] if stat.get("trouble") == "drop"]
    assert drops == ["imissed", "rx_nombuf", "rx_q0_errors", "rx_q1_errors"]
    assert not message(seen)


@pytest.mark.parametrize("has_arrays", [True, False])
def test_totals_queues_and_repeats_are_of_one_moment(start, has_arrays):
    port = Port(has_arrays=has_arrays).count(1)
    start(port).replies = {
        "/ethdev/stats": lambda: encode({"/ethdev/stats": port.count(1).stats()}),
        "/ethdev/xstats": lambda: encode({"/ethdev/xstats": port.count(1).xstats()}),
    }
    seen = listing()
    values = {seen.stat(name)["value"] for name in ("ipackets", "rx_good_packets", "rx_q0_packets")}
    assert len(values) == 1


def test_a_drivers_own_xstat_does_not_pass_for_a_basic_stat(start):
    port = Port(has_arrays=False).count(5)
    twice = encode({"/ethdev/xstats": port.xstats()})[:-2] + b',"rx_good_packets":99}}'
    start(port).replies["/ethdev/xstats"] = twice
    assert listing().stat("ipackets")["value"] == 5


def test_what_a_driver_does_not_count_is_absent(start):
    start(Port("net_null0").count(5, size=0), Port(NIC).count(5, queue=None), Port(queues=20))
    seen = listing()
    for name in ("ibytes", "rx_good_bytes", "rx_q0_bytes"):
        assert seen.stat(name, device=PORT).get("value") is None
    assert seen.stat("rx_q1_packets", device=PORT)["value"] == 0
    assert message(seen) == "the driver counts no bytes"
    for name in ("rx_q0_packets", "rx_q0_errors"):
        assert seen.stat(name, device="dpdk:app/1").get("value") is None
    assert message(seen, "dpdk:app/1") == "the driver does not count by queue"
    assert seen.find("rx_q15_packets") and not seen.find("rx_q16_packets")
    assert "only 16 of 20 rx queues" in message(seen, "dpdk:app/2")


def test_queues_that_a_driver_counts_only_in_its_xstats_are_used(start):
    port = Port(NIC).count(5, queue=None)
    port.own = {"rx_q1_packets": 5, "rx_q1_bytes": 500}
    application = start(port)
    with watch() as stream:
        with application.lock:
            port.count(7, queue=None).own.update(rx_q1_packets=12, rx_q1_bytes=1200)
        seen = stream.until_delta("rx_q1_packets", 7)
        assert (seen.delta("ipackets"), seen.delta("rx_q1_bytes"), message(seen)) == (7, 700, "")
        # The arrays' zeros must not stand in for a reply that fails.
        application.replies["/ethdev/xstats"] = encode({"/ethdev/xstats": None})
        until_message(stream, "no answer")
        application.replies.clear()
        seen = stream.until(lambda seen: not message(seen))
    assert (seen.stat("rx_q1_packets")["value"], seen.delta("rx_q1_packets")) == (12, 7)


def port_with_xstats_past_the_cut(value=0):
    port = Port(NIC).count(5)
    port.own = {f"c{number}": value for number in range(300)} | {"old": 9, "rx_crc_errors": 0}
    return port


@pytest.mark.parametrize("version", ["23.03.0", "25.11.0-rc1"])
def test_xstats_past_the_cut_are_counted_from_their_first_step(start, version):
    port = port_with_xstats_past_the_cut()
    start(port, version=version)
    with watch() as stream:
        port.own = port.own | {"old": 11, "rx_crc_errors": 4}
        stream.until_delta("old", 2)
        seen = stream.until_delta("rx_crc_errors", 4)
        assert "cut" not in (message(seen) or "")
        assert not seen.stat("rx_crc_errors").get("lower_bound")
        port.own = port.own | {"rx_crc_errors": 0}
        stream.until(lambda seen: seen.stat("rx_crc_errors")["value"] == 0)


def test_an_xstat_that_both_cuts_hid_brings_no_old_count_along(start):
    port = port_with_xstats_past_the_cut(value=1)
    start(port, version="23.11.0")
    with watch() as stream:
        until_message(stream, "cut")
        port.own = port_with_xstats_past_the_cut().own
        seen = stream.until(lambda seen: seen.find("old"))
    assert (seen.stat("old")["value"], seen.delta("old")) == (9, 0)


def test_an_application_that_cannot_hide_zeros_is_not_asked_to(start):
    application = start(port_with_xstats_past_the_cut())
    assert "cut" in message(listing())
    assert not any("hide_zero" in request for request in application.requests)


def test_an_old_application_without_info_lists_only_its_queues(start):
    start(Port().count(5, queue=1)).replies["/ethdev/info"] = encode({"/ethdev/info": None})
    seen = listing()
    assert seen.stat("rx_q1_packets")["value"] == 5 and not seen.find("rx_q2_packets")


def test_a_reply_at_either_limit_is_probably_cut_short(start):
    many, long, whole = Port(), Port(), Port()
    many.own = {f"c{number}": 1 for number in range(300)}
    whole.own = {f"c{number}": 1 for number in range(230)}
    while len(encode(long.xstats())) < 16300:
        long.own[f"c{len(long.own)}".ljust(63, "x")] = 10**12
    start(many, long, whole)
    seen = listing()
    assert ["cut" in message(seen, f"dpdk:app/{n}") for n in range(3)] == [True, True, False]


@pytest.mark.parametrize(
    "name, pid, kept", [("net_tap0", 101, 50), ("net_tap0", 100, 50), (NIC, 101, 0)]
)
def test_a_restart_keeps_the_device_and_invents_nothing(start, name, pid, kept):
    first = start(Port(name).count(20))
    with watch() as stream:
        count(stream, first, 10, 10)
        with first.lock:
            first.ports.clear()
        until_message(stream, "does not list this port")
        first.kill()
        seen = until_message(stream, "has ended")
        assert seen.stat("ipackets").get("value") is None and seen.delta("ipackets") == 10

        second = start(Port(name).count(50), pid=pid)
        seen = stream.until_event("reset")
        assert seen.delta("ipackets") == 10 + kept and seen.stat("ipackets")["lower_bound"]
        assert seen.stat("ipackets").get("rate") is None
        count(stream, second, 5, 15 + kept)
    [event] = stream.events("reset")
    assert event["device"] == PORT and f"restarted as PID {pid}" in event["message"]
    assert not stream.events("removed") and not stream.events("added")


def test_a_counter_that_returns_after_a_restart_is_a_new_one(start):
    first = start(Port().count(1000, queue=1))
    with watch() as stream:
        first.kill()
        second = start(Port(queues=1), pid=101)
        stream.until_event("reset")
        with second.lock:
            second.ports[0].info["nb_rx_queues"] = 2
        stream.until(lambda seen: [s.get("value") for s in seen.find("rx_q1_packets")] == [0])
        count(stream, second, 2000, 2000, queue=1)
        stat = stream.next().stat("rx_q1_packets")
        assert stat["delta"] == 2000 and stat["lower_bound"]
    assert len(stream.events("reset")) == 1


@pytest.mark.parametrize("packets, total", [(50, 50), (10**6 + 5, 5)])
def test_after_zeros_a_return_to_the_old_level_is_no_growth(start, packets, total):
    application = start(Port(NIC).count(10**6))
    with watch() as stream:
        with application.lock:
            application.ports[0].clear()
        stream.until_event("reset")
        for _ in range(5):
            stream.next()
        assert count(stream, application, packets, total).stat("ipackets")["lower_bound"]
        count(stream, application, 10, total + 10)


def set_running(application, running, packets=0):
    with application.lock:
        port = application.ports[0]
        port.clear()
        port.count(packets).info["dev_started"] = int(running)
        port.link = {"status": "UP" if running else "DOWN"}


def test_a_stopped_ports_zeros_are_absent(start):
    application = start(Port(NIC))
    set_running(application, False)
    with watch() as stream:
        assert until_message(stream, "is stopped").stat("ipackets").get("value") is None
        set_running(application, True, 10**6)
        stream.until(lambda seen: seen.find("ipackets", value=10**6))
        count(stream, application, 15, 15)
        set_running(application, False)
        until_message(stream, "is stopped")
        set_running(application, True, 10**6 + 20)
        stream.until_delta("ipackets", 20)


def test_a_new_virtual_port_counts_from_zero_though_it_starts_late(start):
    start(Port(), prefix="other")
    port = Port()
    port.info["dev_started"] = 0
    with watch("dpdk:") as stream:
        application = start(port)
        stream.until_delta("ipackets", 0, device=PORT)
        set_running(application, True, 42)
        stream.until_delta("ipackets", 42, device=PORT)


def test_ports_have_gaps_and_come_and_go(start):
    application = start(Port())
    application.ports[5] = Port("net_tap5")
    with watch() as stream:
        assert states(stream.next()) == {PORT: "ok", "dpdk:app/5": "ok"}
        with application.lock:
            del application.ports[5]
            application.ports[3] = Port("net_tap3").count(9)
        assert stream.until_event("added").delta("ipackets", device="dpdk:app/3") == 0
        application.ports[3].link = {"status": "DOWN"}
        stream.until(lambda _: "dpdk:app/3" in [e["device"] for e in stream.events("carrier")])
        count(stream, application, 7, 7)
        application.ports[0] = Port("net_tap9").count(2)
        stream.until(lambda seen: len(stream.events("removed")) == 2)
        assert {event["device"] for event in stream.events("removed")} == {PORT, "dpdk:app/5"}
        assert states(stream.next()) == {PORT: "ok", "dpdk:app/3": "ok"}
        assert stream.seen[-1].delta("ipackets", device=PORT) == 0


def test_discovery_finds_later_applications_and_shared_prefixes(start):
    start(Port(), prefix="old").kill()
    first = start(Port())
    start(Port(), suffix=":1")
    with watch("dpdk:") as stream:
        assert states(stream.next()) == {PORT: "ok", "dpdk:app:1/0": "ok"}
        start(Port().count(42), prefix="late")
        stream.until_delta("ipackets", 42, device="dpdk:late/0")
        start(Port(), prefix="busy", slots=0)
        [event] = stream.until_event("source")["events"]
        assert event["device"] == "dpdk:busy" and "all 10" in event["message"]
    assert len(first.clients) == 1
    assert first.requests.count("/ethdev/info,0") < first.requests.count("/ethdev/stats,0") / 2
    assert list(states(listing())) == [PORT, "dpdk:app:1/0"]
    assert list(states(listing("dpdk:app:1"))) == ["dpdk:app:1/0"]


def test_the_usual_directories_depend_on_the_user(start, runtime, monkeypatch):
    for base, prefix in [("run", "roots"), ("tmp", "app"), ("tmp/session", "app")]:
        start(Port(), base=base, prefix=prefix)
    monkeypatch.delenv("RUNTIME_DIRECTORY")
    monkeypatch.setenv("XDG_RUNTIME_DIR", "/tmp/session")
    if subprocess.run(["unshare", "-rm", "unshare", "--map-user=1", "true"]).returncode:
        give_up("user namespaces are not allowed here")

    def found(user):
        # The binary may be under /tmp, which is about to be covered.
        script = f"""exec 3<"$0" && mount --bind {runtime}/run /var/run &&
            mount --bind {runtime}/tmp /tmp && exec unshare --map-user={user} /proc/self/fd/3 "$@"
        """
        return list(states(listing("dpdk:", wrapper=["unshare", "-rm", "sh", "-c", script])))

    assert found(0) == ["dpdk:roots/0"]
    assert found(1000) == [PORT, "dpdk:app#2/0", "dpdk:roots/0"]


def failure(target="dpdk:app", **options):
    return run("--list", target, status=1, **options).stderr


def test_a_missing_application_is_explained(start, runtime):
    assert f"no DPDK application is running in {runtime}/dpdk" in failure("dpdk:")
    start(prefix="other")
    start(prefix="dead").kill()
    assert failure().endswith(f"has the prefix 'app' in {runtime}/dpdk; running: other\n")
    assert f"{runtime}/dpdk/dead/dpdk_telemetry.v2 is a stale socket" in failure("dpdk:dead")


def test_an_application_that_cannot_be_used_is_explained(start):
    application = start(Port(), slots=0)
    assert "all 10 of its telemetry connections are taken" in failure()
    application.slots = 10
    with application.lock:
        assert "does not answer" in failure()
    application.greeting = b"hello"
    assert "not DPDK's telemetry" in failure()

    wrapper = ["setpriv", "--bounding-set=-all"] if os.getuid() == 0 else []
    application.path.chmod(0)
    assert "Permission denied; run as the application's user" in failure(wrapper=wrapper)
    application.path.parent.chmod(0)
    assert f"no permission to read {application.path.parent}" in failure(wrapper=wrapper)


def test_a_command_may_start_the_application(start):
    command = [CHECKED, "-o", "json", "dpdk:app", "--", "sh", "-c", "touch begun; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        wait_for(Path("begun").exists)
        start(Port().count(42))
        output, _ = process.communicate(timeout=PATIENCE)
    assert Report(parse_json(output)).delta("ipackets") == 42


def test_a_hung_application_keeps_its_slot_and_holds_up_no_other(start):
    hung, other = start(Port(), prefix="aaa"), start(Port())
    with watch("dpdk:") as stream:
        with hung.lock:
            until_message(stream, "does not answer", "dpdk:aaa/0")
            hung.ports[0].count(3)
            count(stream, other, 5, 5)
            assert [states(stream.next())[PORT] for _ in range(5)].count("ok") >= 3
        stream.until_delta("ipackets", 3, device="dpdk:aaa/0")
    assert len(hung.clients) == 1 and not stream.events("reset")


def test_bad_replies_give_a_message_and_no_number(start):
    application = start(Port().count(1))
    good = encode({"/ethdev/stats": application.ports[0].stats()})
    cases = [
        ("stats", good[:-9], "malformed"),
        ("stats", good.replace(b":1,", b":-1,", 1), "lacks a number"),
        ("stats", good.replace(b":1,", b":18446744073709551616,", 1), "malformed"),
        ("stats", good.replace(b":1,", b":1e3,", 1), "lacks a number"),
        ("stats", b"[" * 5000, "malformed"),
        ("stats", b" " * 150_000, "150000 bytes"),
        ("stats", b'{"/ethdev/list":[0]}', "malformed"),
        ("stats", b'{"/ethdev/stats":null}', "no answer to /ethdev/stats"),
        ("list", encode({"/ethdev/list": list(range(9000))}), "port numbers"),
        ("list", b'{"/ethdev/list":{"0":0}}', "malformed"),
        ("xstats", b'{"/ethdev/xstats":[]}', "/ethdev/xstats is malformed"),
        ("xstats", b'{"/ethdev/xstats":{"a":"b","":[]}}', "2 xstats have no number"),
    ]
    with watch() as stream:
        for total, (command, reply, complaint) in enumerate(cases, 1):
            application.replies = {f"/ethdev/{command}": reply}
            seen = until_message(stream, complaint)
            assert states(seen)[PORT] == ("ok" if command == "xstats" else "failed")
            application.replies = {}
            count(stream, application, 1, total)
    assert not stream.events("reset")


def test_names_stay_text(start):
    port = Port("net_\x1b[2J" + "x" * 500)
    port.own = {"%s%n\x1b[31m": 1, "y" * 3000: 2}
    start(port, prefix="a\x1b[1m")
    output = run("--list", "-o", "text", "dpdk:").stdout
    assert "\x1b" not in output and r"%s%n\x1b[31m" in output and r"dpdk:a\x1b[1m/0" in output


def test_the_overview_and_queues_count_everything_once(start, launch, runtime):
    port = Port().count(1)
    application = start(port)
    terminal = launch("dpdk:app", variables={"RUNTIME_DIRECTORY": runtime}, size=(120, 36))
    terminal.shows(PORT, "net_af_packet0", "2 rx, 2 tx", "nominal")
    with application.lock:
        port.count(300).count(100, queue=1)
        port.basic.update(imissed=17, rx_nombuf=999)
    terminal.matches(r"pps +400\b")
    screen = terminal.shows("imissed", "rx_nombuf")
    assert "rx_missed_errors" not in screen and "≥" not in screen
    terminal.press("3")
    terminal.matches(r"rx +0 .* 300 ")
    assert "≥" not in terminal.matches(r"rx +1 .* 100 ").string
    terminal.press("7")
    assert "≥" not in terminal.matches(r"dpdk:app/0 .* 17 ").string
    terminal.quit()


@pytest.mark.parametrize("targets", ["dpdk: dpdk:app", "dpdk:app dpdk:", "dpdk:app:1 dpdk:app"])
def test_targets_that_overlap_find_each_port_once(start, targets):
    start(Port())
    start(Port(), suffix=":1")
    seen = report("--list", *targets.split())
    assert [source["device"] for source in seen["sources"]] == [PORT, "dpdk:app:1/0"]


@pytest.mark.parametrize("target, ports", [("dpdk:app", [PORT]), ("dpdk:", [PORT, "dpdk:app2/0"])])
def test_a_target_in_a_filter_takes_in_its_ports(start, target, ports):
    start(Port())
    start(Port(), prefix="app2")
    seen = report("--list", "dpdk:", "-f", f"dev:{target}")
    assert [stat["device"] for stat in seen.find("ipackets")] == ports


def test_the_total_leaves_out_a_bond_beside_its_members(start):
    member, bond, lone = Port(NIC), Port("net_bonding0"), Port("net_bonding0")
    first, second = start(member, bond), start(lone, prefix="lone")
    with Stream("dpdk:", "--tree") as stream:
        with first.lock, second.lock:
            for port in (member, bond, lone):
                port.count(50).basic["imissed"] = 2
        seen = stream.until(lambda seen: len(seen.find("imissed", delta=2)) == 3
                            and len(seen.find("ipackets", delta=50)) == 3)
    assert (seen["tree"][-1]["rx_packets"], seen["tree"][-1]["rx_drops"]) == (100, 4)
    assert "total leaves out dpdk:app/1 (" in run("dpdk:", "--tree", "--", "true").stdout
