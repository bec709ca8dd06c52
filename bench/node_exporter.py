"""Prometheus's node_exporter as a peer, on the loopback of the benchmark's own namespace."""

import http.client
import shutil

from rig import Rig

HOST, PORT = "127.0.0.1", 9100
COLLECTORS = "netdev", "ethtool", "netstat", "softnet"
# Its ethtool collector finds links in /sys, which shows the namespace of whoever mounted it.
WITH_OWN_SYSFS = ["unshare", "--mount", "sh", "-c", 'mount -t sysfs sysfs /sys && exec "$@"', "-"]


def find_node_exporter() -> str:
    path = shutil.which("prometheus-node-exporter") or shutil.which("node_exporter")
    if not path:
        raise SystemExit("There is no node_exporter: run make deps-bench.")
    return path


class NodeExporter:
    def __init__(self, rig: Rig) -> None:
        self.screen = rig.start([
            *WITH_OWN_SYSFS, find_node_exporter(), f"--web.listen-address={HOST}:{PORT}",
            "--web.disable-exporter-metrics", "--collector.disable-defaults",
            *(f"--collector.{name}" for name in COLLECTORS),
        ])
        rig.until(lambda: b"Listening on" in self.screen.output, "node_exporter to listen")

    def scrape(self) -> str:
        """Without compression, which would add to its cost."""
        connection = http.client.HTTPConnection(HOST, PORT, timeout=60)
        connection.request("GET", "/metrics")
        metrics = connection.getresponse().read().decode()
        connection.close()
        for name in COLLECTORS:
            if f'node_scrape_collector_success{{collector="{name}"}} 1' not in metrics:
                raise SystemExit(f"node_exporter's {name} collector failed")
        return metrics
