"""Our metrics, rules and unit, judged by the programs that are to take them."""

import json
import re
import shlex
import shutil
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import network
from blocks import Writer
from metrics import Metrics
from program import PATIENCE, RELEASE, ROOT, report, run, wait_for

RULES = ROOT / "packaging/prometheus/alerts.yml"
UNIT = ROOT / "packaging/systemd/nicstat-tui.service"
INSTALLED = "/usr/bin/nicstat-tui"
NODE_EXPORTER, PROMETHEUS = "127.0.0.1:9100", "127.0.0.1:9090"
# Whatever proxy the environment names, these requests stay in the namespace.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

AWKWARD_NAMES = """rx_queue_0_packets|tx-3.tx_bytes|[1]: rx_ucast_bytes|rx_prio3_pause|rx_64_bytes
rx_65_to_127_bytes|rx_128_to_max_bytes|frame_size_bytes|rx_multicast|multicast|multicast|rx
fec_corrected_bits|tx_event_counter|queue_gauge|rx_histogram_3|summary|pause_us|pause_1_us|sec
d_tx_retries|rx_kb_dropped|rx_megabytes|uptime_minutes|delay_milliseconds_max|free_desc_count
ring_size_total|depth_sum|CamelCaseName|a:b|7up|größe|"quoted\\"|le|quantile"""


def judge(*command, text=None):
    """Passes only if it has nothing to complain of."""
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout


def check_metrics(*arguments, **options):
    text = run("-o", "prometheus", *arguments, **options).stdout
    judge("promtool", "check", "metrics", text=text)
    return Metrics(text)


def test_promtool_passes_the_kernel_sources():
    network.count_by_queue()
    subprocess.run("tc qdisc add dev va root handle 1: mq".split(), check=True)
    seen = check_metrics("-i", "50ms", "--", *network.send_command("va", 10))
    assert len(seen.find("qdisc_queue_packets_total", device="va")) == 4


def test_promtool_passes_a_library():
    with Writer("block", "register port", "observe port rx.size 70", "span port poll 5"):
        seen = check_metrics("shm:block", "--list")
    assert seen.one("shm_size_distribution_bucket", le=127) == 1
    assert seen.types["shm_span_seconds_total"] == "counter"


def test_promtool_passes_awkward_names_and_none_is_lost():
    names = re.split("[|\n]", AWKWARD_NAMES)
    dump = "NIC statistics:\n" + "".join(f"  {name}: 1\n" for name in names)
    seen = check_metrics("--replay", "-", input=dump)
    # Three buckets make one histogram of five lines.
    assert len([name for name, _ in seen if name.startswith("ethtool_")]) == len(names) + 2


def test_the_rules_fire_as_they_should():
    judge("promtool", "check", "rules", RULES)
    judge("promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml"))


def test_a_link_full_of_the_smallest_frames_fires_the_saturation_alert():
    packets = 1_488_095  # a second, at 1 Gbit/s
    dumps = "".join(
        f"NIC statistics:\n  rx_packets: {count}\n  rx_bytes: {60 * count}\n"
        for count in (0, packets)
    )
    text = run("-r", "-", "-i", "1", "--speed", "1G", "-o", "prometheus", input=dumps).stdout
    samples = [line.rsplit(" ", 1) for line in text.splitlines() if line.startswith("nicstat_")]
    firing = 'count(ALERTS{alertname="NicstatPeakNearLinkSpeed",alertstate="firing"})'
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": f"{value}+0x20"} for name, value in samples],
        "promql_expr_test": [{"expr": firing, "eval_time": "15m", "exp_samples": [{"value": 1}]}],
    }
    Path("full.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case]}))
    judge("promtool", "test", "rules", "full.yml")


def test_the_rules_name_only_metrics_that_we_export():
    seen = check_metrics("-n", "1", "-i", "50ms", "--speed", "10G")
    assert set(re.findall(r"nicstat_(\w+)", RULES.read_text())) <= set(seen.types)


def test_systemd_finds_the_unit_valid_and_confined():
    unit = Path(UNIT.name).resolve()
    unit.write_text(UNIT.read_text().replace(INSTALLED, str(RELEASE)))
    judge("systemd-analyze", "verify", "--man=no", unit)
    judge("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)


def command_of_unit():
    """Its ExecStart, writing here, without the capabilities that the service lacks too."""
    line = re.search("^ExecStart=(.*)", UNIT.read_text().replace("\\\n", ""), re.M)[1]
    line = re.sub("%(.)", lambda found: {"t": "run", "S": "state", "%": "%"}[found[1]], line)
    line = line.replace(INSTALLED, shlex.quote(str(RELEASE)))
    for directory in "run", "state":
        Path(directory, "nicstat-tui").mkdir(parents=True)
    return ["unshare", "--user", *shlex.split(line.replace("$NICSTAT_OPTIONS", "-i 200ms"))]


def query(expression):
    url = f"http://{PROMETHEUS}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
    try:
        with DIRECT.open(url, timeout=PATIENCE) as reply:
            return [float(series["value"][1]) for series in json.load(reply)["data"]["result"]]
    except OSError:
        return None


def answers(expression, *values):
    wait_for(lambda: query(expression) == list(values), lambda: query(expression))


def test_prometheus_counts_the_packets_sent(serve):
    network.count_by_queue("vb", "va")
    service = serve(*command_of_unit())
    metrics = Path("run/nicstat-tui/nicstat.prom").resolve()
    Path("textfiles").mkdir()
    Path("textfiles/nicstat.prom").symlink_to(metrics)
    serve(
        shutil.which("prometheus-node-exporter") or "node_exporter",
        f"--web.listen-address={NODE_EXPORTER}",
        "--collector.disable-defaults",
        "--collector.textfile",
        "--collector.textfile.directory=textfiles",
    )
    job = {"job_name": "node", "static_configs": [{"targets": [NODE_EXPORTER]}]}
    settings = {"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]}
    Path("prometheus.yml").write_text(json.dumps({**settings, "rule_files": [str(RULES)]}))
    serve(
        "prometheus",
        f"--web.listen-address={PROMETHEUS}",
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=tsdb",
    )
    sent = 'nicstat_link_packets_total{device="va",direction="tx"}'
    answers(sent, 0)
    network.send("va", 12345, flows=64)
    answers(sent, 12345)
    answers('sum(nicstat_ethtool_queue_xdp_packets_total{device="vb",direction="rx"})', 12345)
    answers("node_textfile_scrape_error", 0)
    rates = 'nicstat_sampled_packets_per_second_bucket{device="va",direction="tx"}'
    assert query(f"histogram_quantile(1, {rates})")[0] > 1000
    assert query('nicstat_recent_peak_packets_per_second{device="va",direction="tx"}')[0] > 1000
    service.terminate()
    assert service.wait(PATIENCE) == 0
    recorded = report("--replay", *sorted(Path("state/nicstat-tui").iterdir()), "--summary")
    assert recorded.delta("tx_packets", device="va", source="link") == 12345
