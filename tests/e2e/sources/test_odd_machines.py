"""Drivers, names and sizes of machine that monitors tend to get wrong."""

import csv
import os
from pathlib import Path

import storms
from network import send
from program import RELEASE, Stream, report, run, wait_for


def test_a_driver_that_counts_no_bytes_gets_none_and_the_link_has_them(veth, kernel):
    kernel.counters("va", {"rx_packets": 0, "tx_packets": 0})
    with Stream("va", "--tree", env=kernel.env) as stream:
        send("vb", 3, size=100)
        kernel.counters("va", {"rx_packets": 3, "tx_packets": 0})
        stream.until_delta("rx_packets", 3, source="ethtool")
        seen = stream.next()
    assert seen.source("ethtool", "va")["state"] == "ok"
    assert [(stat["source"], stat["delta"]) for stat in seen.find("rx_bytes")] == [("link", 300)]
    assert (seen["tree"][0]["name"], seen["tree"][0]["rx_bytes"]) == ("va", 300)


def test_an_unknown_drivers_counters_are_all_shown_found_and_logged():
    names = ["tx_queue_0_packets", "frobs", "port.rx_dropped", "port_rx_dropped", "[hw] rx frames"]
    Path("dump.txt").write_text("".join(f"     {name}: 7\n" for name in names))
    dump = "--replay", "dump.txt", "--driver", "foo", "--list"
    seen = report(*dump, "--log", "a.csv", "--log", "a.jsonl", "--log", "a.nicstat")
    assert seen.stat("tx_queue_0_packets", dir="tx", queue=0)
    logged = (seen["stats"], storms.logged()[-1]["stats"], csv.DictReader(open("a.csv")),
              report("--replay", "a.nicstat", "--list")["stats"])
    assert [[stat["name"] for stat in stats] for stats in logged] == [names] * len(logged)
    for word, name in ("port.rx", names[2]), ("[hw]", names[4]):
        assert [stat["name"] for stat in report(*dump, "-f", word)["stats"]] == [name]


def test_counters_that_stand_still_cost_a_recording_almost_nothing():
    def size_of_an_hour(counters):
        still = "".join(f"still_{n}_frames: {n * 7919}\n" for n in range(10, counters))
        with open("dumps.txt", "w") as dumps:
            for step in range(361):
                moving = "".join(f"moving_{n}: {step**2 * 977 + n}\n" for n in range(10))
                dumps.write(f"NIC statistics:\n{moving}{still}")
        log = f"{counters}.nicstat"
        run("--replay", "dumps.txt", "-i", "10s", "-q", "--log", log, binary=RELEASE)
        summary = report("--replay", log, "--summary", binary=RELEASE)
        assert (len(summary["stats"]), summary["elapsed"]) == (counters, 3600)
        return os.path.getsize(log)

    bytes_a_reading = (size_of_an_hour(700) - size_of_an_hour(10)) / (690 * 361)
    assert bytes_a_reading < 1


def test_the_screens_units_do_not_reach_csv_which_names_its_own(veth, launch):
    def rows():
        return [(row["delta"], row["unit"]) for row in csv.DictReader(open("a.csv"))]

    screen = launch("va", "-f", "name:rx_bytes source:link", "--log", "a.csv")
    send("vb", 3, size=100)
    for unit in "b/s", "B/s":
        screen.shows(f"0 {unit}")
        count = len(rows())
        wait_for(lambda: rows()[count:][-1:] == [("300", "bytes")])
        screen.press("u")
    screen.quit()
    assert "unknown option" in run("--bits", "-o", "csv", status=2).stderr


def test_256_cpus_have_a_heat_map_and_a_sortable_row_each_at_80_by_24(veth, launch, kernel):
    def rows(busy):
        zeros = " 00000000" * 11
        return "".join(f"{busy.get(cpu, 0):08x}{zeros} {cpu:08x}\n" for cpu in range(256))

    kernel.set("softnet_stat", rows({}))
    variables = {**kernel.variables, "LD_PRELOAD": storms.with_fake_host(kernel)["LD_PRELOAD"]}
    screen = launch("va", "--sources", "link,softnet", variables=variables)
    screen.press("6")
    with open(kernel.directory / "softnet_stat", "r+") as file:
        file.write(rows(dict.fromkeys(range(256), 10) | {200: 9000}))
    assert "cpu 192 " + "▁" * 8 + "▇" + "▁" * 7 in screen.shows("256 of 256", "11,550")
    screen.press("End")
    screen.matches(r"│ 255 .* 10 ")
    screen.press(">", ">", "Home")
    screen.matches(r"PACKETS▼.*\n│ 200 .* 9,000 ")
    screen.quit()
