"""A stand-in for a DPDK application: its telemetry socket, and ports whose counts a test sets."""

import contextlib
import json
import os
import socket
import threading
import time

SOCKET_NAME = "dpdk_telemetry.v2"
COUNTED_QUEUES = 16
MAX_ENTRIES = 256
XSTAT_OF = {
    "ipackets": "rx_good_packets",
    "opackets": "tx_good_packets",
    "ibytes": "rx_good_bytes",
    "obytes": "tx_good_bytes",
    "imissed": "rx_missed_errors",
    "ierrors": "rx_errors",
    "oerrors": "tx_errors",
    "rx_nombuf": "rx_mbuf_allocation_errors",
}
XSTAT_OF_ARRAY = {
    "q_ipackets": "rx_q{}_packets",
    "q_ibytes": "rx_q{}_bytes",
    "q_errors": "rx_q{}_errors",
    "q_opackets": "tx_q{}_packets",
    "q_obytes": "tx_q{}_bytes",
}


class Port:
    def __init__(self, name="net_af_packet0", queues=2, has_arrays=True):
        self.info = {"name": name, "nb_rx_queues": queues, "nb_tx_queues": queues, "dev_started": 1}
        self.link = {"status": "UP", "speed": 10000, "duplex": "full-duplex"}
        self.has_arrays = has_arrays
        self.own = {}
        self.clear()

    def clear(self):
        self.basic = dict.fromkeys(XSTAT_OF, 0)
        self.arrays = {name: [0] * COUNTED_QUEUES for name in XSTAT_OF_ARRAY}

    def count(self, packets, queue=0, size=100, way="i"):
        """A queue of None is one that has no counters."""
        for name, amount in ((f"{way}packets", packets), (f"{way}bytes", packets * size)):
            self.basic[name] += amount
            if queue is not None:
                self.arrays[f"q_{name}"][queue] += amount
        return self

    def stats(self):
        return {**self.basic, **(self.arrays if self.has_arrays else {})}

    def xstats(self, hide_zero=False):
        pairs = [(XSTAT_OF[name], value) for name, value in self.basic.items()]
        for queue in range(min(self.info["nb_rx_queues"], COUNTED_QUEUES)):
            pairs += [(x.format(queue), self.arrays[a][queue]) for a, x in XSTAT_OF_ARRAY.items()]
        listed = [pair for pair in [*pairs, *self.own.items()] if pair[1] or not hide_zero]
        return dict(listed[:MAX_ENTRIES])


def encode(value):
    return json.dumps(value, separators=(",", ":")).encode()


class Application:
    """Hold `lock` to make several changes at once, or to hang it."""

    def __init__(self, directory, ports, pid=100, suffix="", slots=10, version="22.11.0"):
        self.ports, self.slots = ports, slots
        self.greeting = encode({"version": f"DPDK {version}", "pid": pid, "max_output_len": 16384})
        self.replies = {}  # by command: bytes to send as they are, or a function that gives them
        self.clients = []
        self.requests = []
        self.lock = threading.RLock()
        self.path = directory / (SOCKET_NAME + suffix)
        directory.mkdir(parents=True, exist_ok=True)
        self.listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        draft = directory / "draft"
        self.listener.bind(os.fspath(draft))
        self.listener.listen()
        # It must look new when it is first found, however long this thread is held up.
        os.utime(draft, (time.time() + 1,) * 2)
        draft.rename(self.path)
        self.threads = []
        self.spawn(self.accept)

    def spawn(self, work, *arguments):
        self.threads.append(threading.Thread(target=work, args=arguments, daemon=True))
        self.threads[-1].start()

    def accept(self):
        with contextlib.suppress(OSError), self.listener:
            while client := self.listener.accept()[0]:
                if len(self.clients) >= self.slots:
                    client.close()
                    continue
                self.clients.append(client)
                self.spawn(self.serve, client)

    def serve(self, client):
        with contextlib.suppress(OSError), client:
            with self.lock:
                client.send(self.greeting)
            while request := client.recv(1024).decode():
                with self.lock:
                    self.requests.append(request)
                    client.send(self.answer(*request.split(",")))

    def answer(self, command, number=None, option=None):
        if reply := self.replies.get(command):
            return reply() if callable(reply) else reply
        if command == "/ethdev/list":
            return encode({command: sorted(self.ports)})
        port = self.ports.get(int(number))
        values = port and {
            "/ethdev/stats": port.stats(),
            "/ethdev/xstats": port.xstats(hide_zero=option == "hide_zero=true"),
            "/ethdev/link_status": port.link,
            "/ethdev/info": port.info,
        }
        return encode({command: values and values[command]})

    def kill(self):
        """Leaves the socket's file behind, as SIGKILL does."""
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.threads[0].join()
        for client in self.clients:
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
        for thread in self.threads:
            thread.join()
