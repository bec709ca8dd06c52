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
