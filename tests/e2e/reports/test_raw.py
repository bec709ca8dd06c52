"""-o raw."""

import struct
import subprocess
import sys

from blocks import Writer
from network import send
from program import CHECKED, PATIENCE


def blocks(*arguments):
    command = [CHECKED, "-o", "raw", *arguments]
    data = subprocess.run(command, capture_output=True, timeout=PATIENCE, check=True).stdout
    while data:
        big_endian, value_size, name_size, count, unused = struct.unpack_from("=BBHHH", data)
        assert (big_endian, value_size, unused) == (sys.byteorder == "big", 8, 0)
        layout = struct.Struct("=8x" + f"{name_size}s" * count + "Q" * count)
        fields = layout.unpack_from(data)
        assert all(name.endswith(b"\0") for name in fields[:count])
        yield [(name.rstrip(b"\0").decode(), v) for name, v in zip(fields[:count], fields[count:])]
        data = data[layout.size:]


def test_each_report_is_a_plain_block_of_raw_values(veth):
    send("vb", 12)
    first, second = map(dict, blocks("va", "-n", "2", "-i", "10ms"))
    assert (first["rx_packets"], second["rx_bytes"]) == (12, 720)
    assert first["ethtool/rx_queue_0_drops"] == first["snmp/UdpInErrors"] == 0
    [both] = blocks("va", "vb", "--list", "-f", "source:link *x_packets")
    assert dict(both) == {
        "va/rx_packets": 12, "va/tx_packets": 0, "vb/rx_packets": 0, "vb/tx_packets": 12
    }


def test_an_absent_stat_has_an_invalid_slot(tmp_path):
    (tmp_path / "dump").write_text(f"signal: 0\nrx_bytes: {2**64 - 2}\n")
    [block] = blocks("-r", "dump", "--driver", "ath9k")
    assert block == [("", 0), ("rx_bytes", 2**64 - 2)]


def test_more_stats_than_a_block_holds_are_refused(tmp_path):
    (tmp_path / "dump").write_text("".join(f"count{n}: 1\n" for n in range(65536)))
    result = subprocess.run([CHECKED, "-r", "dump", "-o", "raw"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert "a raw block holds 65535 stats" in result.stderr


def test_a_librarys_block_has_totals_and_bounds_but_no_shards():
    with Writer("block", "register p x", "add p rx.packets 5", "thread-add p rx.packets 2",
                "add p level -3", "observe p rx.size 65"):
        [block] = blocks("shm:block", "--list")
    values = dict(block)
    assert not [name for name in values if "shard" in name]
    assert (values["rx.packets"], values["level"]) == (7, 2**64 - 3)
    assert [pair for pair in block if pair[0].startswith("rx.size")] == [
        ("rx.size[0-64]", 0), ("rx.size[65-127]", 1), ("rx.size[128+]", 0)]


def test_a_name_that_says_its_bounds_stays_as_it_is(tmp_path):
    (tmp_path / "dump").write_text("rx_size_65_to_127: 1\nrx_1024_to_max_packets: 2\n")
    assert list(blocks("-r", "dump")) == [[("rx_size_65_to_127", 1), ("rx_1024_to_max_packets", 2)]]
