"""A VLAN on a bond of two NICs, and traffic through all of them."""

from nics import octets, packets, send_command

VLAN = 7
TAG = 4
HEADER = 14
FIGURES = ("rx_packets", "rx_bytes", "tx_packets", "tx_bytes")
# An even number each, so that round robin gives both members the same.
TAGGED_OUT, PLAIN_OUT = {100: 40}, {300: 22}
TAGGED_IN, PLAIN_IN = {200: 37}, {500: 13}


def build(guest):
    guest.run(
        "ip link add bond type bond mode balance-rr",
        "for nic in left right; do ip link set $nic down; ip link set $nic master bond; done",
        "ip link set bond up",
        f"ip link add vlan link bond up type vlan id {VLAN}",
    )


def exchange(guest):
    left, right = guest.nics["left"], guest.nics["right"]
    left.receive(TAGGED_IN, vlan=VLAN)
    right.receive(PLAIN_IN)
    share = (packets(TAGGED_OUT) + packets(PLAIN_OUT)) // 2
    with left.transmitting(share), right.transmitting(share):
        guest.run(send_command("vlan", TAGGED_OUT), send_command("bond", PLAIN_OUT))


def expected_traffic():
    """For each device: RX packets and bytes, TX packets and bytes."""
    out = (packets(TAGGED_OUT) + packets(PLAIN_OUT), octets(TAGGED_OUT, TAG) + octets(PLAIN_OUT))
    left = (packets(TAGGED_IN), octets(TAGGED_IN, TAG), out[0] // 2, out[1] // 2)
    right = (packets(PLAIN_IN), octets(PLAIN_IN), out[0] // 2, out[1] // 2)
    return {
        "left": left,
        "right": right,
        "bond": tuple(map(sum, zip(left, right))),
        # A VLAN device counts what it receives after the Ethernet header is gone.
        "vlan": (left[0], octets(TAGGED_IN, -HEADER), packets(TAGGED_OUT), octets(TAGGED_OUT)),
    }
