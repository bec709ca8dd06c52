"""A Linux guest in QEMU, and the shell in it that `init` serves."""

import contextlib
import json
import shlex
import socket
import subprocess
import time

import pytest

from program import ROOT, Report, parse_json

# Emulation on a busy host is slow; only a failure ever waits this long.
PATIENCE = 120
KERNEL_OPTIONS = "console=ttyS0 quiet panic=-1 oops=panic mitigations=off fb_tunnels=none"
# IPv6 would send packets of its own and spoil exact counts.
MANAGERS = {"shell": "ipv6.disable=1", "systemd": "manager=systemd ipv6.disable_ipv6=1"}
CPUS = 2


class Guest:
    def __init__(self, series, nics, manager="shell", machine="pc", devices=(), cpus=CPUS):
        self.series = series
        self.nics = {nic.name: nic for nic in nics}
        self.directory = ROOT / "build/vm" / series
        self.console = self.directory / f"console-{manager}-{machine}.log"
        self.line, far_line = socket.socketpair()
        self.terminal, far_terminal = socket.socketpair()
        self.line.settimeout(PATIENCE)
        self.terminal.settimeout(PATIENCE)
        self.answers = self.line.makefile("rb")
        # QEMU 7.2 has crashed a guest with corrupt flags where the kernel uses cmpxchg16b.
        command = f"""
            setpriv --pdeathsig KILL qemu-system-x86_64 -accel tcg,thread=single
            -M {machine} -cpu qemu64,-cx16 -smp {cpus} -m 512 -nodefaults -display none -no-reboot
            -kernel vmlinuz -initrd initramfs -serial stdio
            -chardev socket,id=shell,fd={far_line.fileno()} -serial chardev:shell
            -chardev socket,id=terminal,fd={far_terminal.fileno()} -serial chardev:terminal
        """.split()
        command += ["-append", f"{KERNEL_OPTIONS} {MANAGERS[manager]}"]
        command += [option for nic in nics for option in nic.qemu_options()]
        command += devices
        shared = [far_line, far_terminal, *(tap for nic in nics for tap in nic.taps)]
        with far_line, far_terminal, self.console.open("wb") as log:
            self.qemu = subprocess.Popen(
                command,
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[file.fileno() for file in shared],
            )

    def close(self):
        self.qemu.kill()
        self.qemu.wait()
        self.answers.close()
        self.line.close()
        self.terminal.close()

    def ask(self, request):
        """Returns status, output and errors. After one lost answer, every later test fails too."""
        if self.qemu.returncode is not None:
            pytest.fail(f"the guest was lost earlier: see {self.console}", pytrace=False)
        try:
            self.line.sendall(request)
            status, *sizes = map(int, self.answers.readline().split())
            parts = [self.answers.read(size) for size in sizes]
            if list(map(len, parts)) == sizes:
                return status, *(part.decode() for part in parts)
            reason = "it was cut short"
        except (OSError, ValueError) as error:
            reason = repr(error)
        self.close()
        console = self.console.read_text(errors="replace")
        pytest.fail(f"the guest gave no answer to {request}: {reason}\n{console}", pytrace=False)

    def wait_for_boot(self):
        self.ask(b"")
        assert self.run("uname -r").startswith(f"{self.series}.")

    def run(self, *commands):
        """Stops at the first command that fails, and fails the test."""
        line = "; ".join(commands)
        status, output, errors = self.ask(line.encode() + b"\n")
        assert status == 0, f"{line}\n{output}{errors}"
        return output

    def json(self, command):
        return json.loads(self.run(command))

    def wait_until(self, command, expected):
        deadline = time.monotonic() + PATIENCE
        while (output := self.run(command).strip()) != str(expected):
            assert time.monotonic() < deadline, f"{command} gives {output}, not {expected}"

    def wait_for_link(self, device):
        self.wait_until(f"cat /sys/class/net/{device}/operstate", "up")

    def is_at_least(self, *version):
        return tuple(map(int, self.series.split("."))) >= version

    def report(self, arguments):
        return Report(parse_json(self.run(f"nicstat-tui -o json {arguments}")))

    @contextlib.contextmanager
    def watch(self, arguments, wrapper=""):
        """Yields a report that is filled in at the end, with what happened within the block."""
        # The program runs its command once the baseline is marked, and reports when that ends.
        command = shlex.quote("echo marked >state; read -r _ <stop")
        program = f"{wrapper} nicstat-tui -o json {arguments} -- sh -c {command} >report 2>&1"
        self.run(
            "rm -f state stop",
            "mkfifo state stop",
            f"(set +e; {program}; echo status $? >state) >/dev/null 2>&1 &",
        )
        assert self.run("cat state") == "marked\n", self.run("cat report")
        report = Report()
        try:
            yield report
        finally:
            ending = self.run("echo >stop", "cat state")
        output = self.run("cat report")
        assert ending == "status 0\n", output
        report.update(parse_json(output))

    @contextlib.contextmanager
    def stream(self, arguments):
        """Yields a function that returns a report whose readings are all later than the call."""
        program = f"nicstat-tui -o json -i 250ms {arguments} >stream 2>&1"
        self.run(": >stream", f"{program} & echo $! >pid")

        def fresh_report():
            # The next line may be on its way already.
            wanted = int(self.run("wc -l <stream")) + 2
            self.wait_until(f"kill -0 $(cat pid); head -n {wanted} stream | wc -l", wanted)
            return Report(parse_json(self.run(f"sed -n {wanted}p stream")))

        try:
            fresh_report()
            yield fresh_report
        finally:
            self.run("kill $(cat pid)")
