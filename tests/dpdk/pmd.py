"""The real dpdk-testpmd, driven through its prompt. It touches no PCI device."""

import os
import subprocess
import tempfile

from program import PATIENCE, wait_for

AF_PACKET = "net_af_packet0,iface=va,qpairs=2"


class Pmd:
    def __init__(self, directory, prefix="app", ports=(AF_PACKET,), mode="rxonly", options=()):
        cpus = sorted(os.sched_getaffinity(0))
        self.log = tempfile.NamedTemporaryFile("a+", dir=directory)
        self.commands = 0
        self.socket = f"{directory}/dpdk/{prefix}/dpdk_telemetry.v2"
        # It keeps a CPU busy, so it must not outlive a test run that is killed.
        command = ["setpriv", "--pdeathsig", "KILL", "stdbuf", "-oL", "dpdk-testpmd"]
        command += ["--no-pci", "--no-huge", "-m", "128", "--file-prefix", prefix, *options]
        command += [f"--lcores=0@{cpus[0]},1@{cpus[-1]}", *(f"--vdev={port}" for port in ports)]
        command += ["--", "-i", "--total-num-mbufs=4096", "--rxq=2", "--txq=2", "--no-flush-rx"]
        command += ["--no-mlockall", "--port-topology=loop", f"--forward-mode={mode}"]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=self.log, stderr=subprocess.STDOUT, bufsize=0
        )

    def output(self):
        with open(self.log.name, errors="replace") as log:
            return log.read()

    def command(self, line):
        """Returns once it is done, which the answer to a further command shows."""
        self.commands += 1
        self.process.stdin.write(f"{line}\nset verbose 0\n".encode())
        wait_for(lambda: self.output().count("Change verbose level") == self.commands, self.output)

    def quit(self):
        self.process.stdin.write(b"quit\n")
        assert self.process.wait(PATIENCE) == 0, self.output()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        self.log.close()
