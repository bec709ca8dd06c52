"""What the real ethtool says in the guest, as the second opinion."""

import re


def parse_counters(text):
    """Takes a heading and `name: value` lines. Returns pairs, as names may repeat."""
    rows = [line.strip().rsplit(": ", 1) for line in text.strip().splitlines()[1:]]
    assert rows, text
    return [(name, int(value)) for name, value in rows]


def driver_counters(guest, device):
    return parse_counters(guest.run(f"ethtool -S {device}"))


def driver_name(stat):
    """Without the number that a report adds to a repeat."""
    return re.sub(r"#\d+$", "", stat["name"])


def standard_counters(guest, device):
    """By name and FEC lane. Pause, FEC and the groups are three requests."""
    groups = parse_counters(guest.run(f"ethtool -S {device} --all-groups"))
    counters = {(name, None): value for name, value in groups}
    [pause] = guest.json(f"ethtool --json -I -a {device}")
    counters.update({(name, None): value for name, value in pause["statistics"].items()})
    [fec] = guest.json(f"ethtool --json -I --show-fec {device}")
    for name, figures in fec["statistics"].items():
        if "total" in figures:
            counters[name, None] = figures["total"]
        for lane, value in enumerate(figures.get("lanes", [])):
            counters[name, f"lane{lane}"] = value
    return counters
