#include "sources/snmp_facts.h"

#include <fnmatch.h>
#include <string.h>

#include "util/alloc.h"

static const struct {
    const char *name, *meaning;
} gauges[] = {
    {"IpForwarding", "A setting: 1 if IPv4 forwarding is on, 2 if it is off."},
    {"IpDefaultTTL", "A setting: the TTL given to outgoing packets."},
    {"TcpRtoAlgorithm", "A constant naming the retransmission timer's algorithm."},
    {"TcpRtoMin", "The least retransmission timeout, in milliseconds."},
    {"TcpRtoMax", "The greatest retransmission timeout, in milliseconds."},
    {"TcpMaxConn", "The limit on TCP connections; -1 means none."},
    {"TcpCurrEstab", "TCP connections now established or in CLOSE-WAIT."},
    {"MPTcpExtMPCurrEstab", "MPTCP connections now established."},
};

/* Counters of packets; the first match wins. */
static const struct {
    const char *pattern;
    enum stat_dir dir;
    enum stat_trouble trouble;
    const char *meaning;
} packet_counters[] = {
    {"Ip*InReceives", STAT_RX, STAT_NO_TROUBLE, "Packets that reached IP, good or bad."},
    {"Ip*InDelivers", STAT_RX, STAT_NO_TROUBLE, "Packets that IP passed to a local protocol."},
    {"Ip*OutRequests", STAT_TX, STAT_NO_TROUBLE, "Packets that local protocols gave IP to send."},
    {"Ip*OutTransmits", STAT_TX, STAT_NO_TROUBLE, "Packets that IP passed down to be sent."},
    {"Ip*InHdrErrors", STAT_RX, STAT_ERROR, "Packets with a bad IP header or an expired TTL."},
    {"Ip*InAddrErrors", STAT_RX, STAT_DROP, "Packets for an address not ours, and not forwarded."},
    {"Ip*InUnknownProtos", STAT_RX, STAT_DROP, "Packets of a protocol that nothing here handles."},
    {"Ip*InTruncatedPkts", STAT_RX, STAT_ERROR, "Packets shorter than their IP header says."},
    {"Ip*InTooBigErrors", STAT_RX, STAT_DROP, "Packets too big for the next link."},
    {"Ip*InDiscards", STAT_RX, STAT_DROP, "Good packets that IP dropped, as for lack of memory."},
    {"Ip*OutDiscards", STAT_TX, STAT_DROP,
     "Packets that IP could not send. Also moves when a qdisc or device drops a UDP datagram."},
    {"Ip*InNoRoutes", STAT_RX, STAT_DROP, "Received packets with no route."},
    {"Ip*OutNoRoutes", STAT_TX, STAT_DROP, "Sends refused for lack of a route."},
    {"Ip*ReasmFails", STAT_RX, STAT_ERROR, "Failures to put fragments together again."},
    {"Ip*FragFails", STAT_TX, STAT_DROP, "Packets that needed fragmenting, which failed."},
    {"*InCsumErrors", STAT_RX, STAT_ERROR, "Packets received with a wrong checksum."},
    {"Icmp*InErrors", STAT_RX, STAT_ERROR, "Malformed ICMP messages received."},
    {"Icmp*OutErrors", STAT_TX, STAT_ERROR, "ICMP messages that could not be sent."},
    {"Icmp*InType*", STAT_RX, STAT_NO_TROUBLE, "ICMP messages of this type received."},
    {"Icmp*OutType*", STAT_TX, STAT_NO_TROUBLE, "ICMP messages of this type sent."},
    {"Udp*InDatagrams", STAT_RX, STAT_NO_TROUBLE, "Datagrams that applications have read."},
    {"Udp*OutDatagrams", STAT_TX, STAT_NO_TROUBLE, "Datagrams sent."},
    {"Udp*NoPorts", STAT_RX, STAT_DROP, "Datagrams for a port that nothing listens on."},
    {"Udp*InErrors", STAT_RX, STAT_ERROR,
     "Datagrams not delivered. Contains RcvbufErrors and InCsumErrors."},
    {"Udp*RcvbufErrors", STAT_RX, STAT_DROP, "Datagrams dropped at a full socket receive buffer."},
    {"Udp*SndbufErrors", STAT_TX, STAT_DROP,
     "Datagrams not sent: a full send buffer, or a drop in the qdisc or the device."},
    {"Udp*MemErrors", STAT_RX, STAT_DROP, "Datagrams dropped at the limit of net.ipv4.udp_mem."},
    {"TcpInSegs", STAT_RX, STAT_NO_TROUBLE, "Segments received."},
    {"TcpOutSegs", STAT_TX, STAT_NO_TROUBLE, "Segments sent, not counting retransmissions."},
    {"TcpRetransSegs", STAT_TX, STAT_NO_TROUBLE,
     "Segments sent again. Reordering causes this too, so it does not prove a loss."},
    {"TcpInErrs", STAT_RX, STAT_ERROR, "Bad segments received, including wrong checksums."},
    {"TcpExtListenOverflows", STAT_RX, STAT_DROP,
     "Handshake packets, retries included, dropped at a full accept queue. Also in ListenDrops."},
    {"TcpExtListenDrops", STAT_RX, STAT_DROP, "Packets dropped at a listening socket."},
    {"TcpExtTCPBacklogDrop", STAT_RX, STAT_DROP, "Segments dropped at a busy socket's backlog."},
    {"TcpExtTCPRcvQDrop", STAT_RX, STAT_DROP, "Segments dropped for lack of receive memory."},
    {"TcpExtTCPOFODrop", STAT_RX, STAT_DROP, "Out-of-order segments dropped for lack of memory."},
    {"TcpExtTCPZeroWindowDrop", STAT_RX, STAT_DROP, "Segments dropped at a closed window."},
    {"TcpExtTCPReqQFullDrop", STAT_RX, STAT_DROP, "SYNs dropped at a full request queue."},
    {"TcpExtTCPMinTTLDrop", STAT_RX, STAT_DROP, "Segments with a TTL under a socket's IP_MINTTL."},
    {"TcpExtPFMemallocDrop", STAT_RX, STAT_DROP,
     "Packets dropped because they came in emergency memory that the socket may not use."},
    {"TcpExtIPReversePathFilter", STAT_RX, STAT_DROP,
     "Packets of any protocol dropped by rp_filter."},
    {"Ip*Pkts", STAT_NO_DIR, STAT_NO_TROUBLE, NULL},
    {"Icmp*Msgs", STAT_NO_DIR, STAT_NO_TROUBLE, NULL},
};

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, 0) == 0;
}

/* "In" or "Out" as the first word after the protocol; TcpExtOutOfWindowIcmps is neither. */
static enum stat_dir dir_of(const char *name)
{
    static const char *const protocols[] = {"Ip", "Ip6", "IpExt", "Icmp", "Icmp6", "Tcp"};
    for (size_t i = 0; i < COUNT_OF(protocols); i++) {
        size_t length = strlen(protocols[i]);
        if (strncmp(name, protocols[i], length) != 0)
            continue;
        if (matches("In[[:upper:]]*", name + length))
            return STAT_RX;
        if (matches("Out[[:upper:]]*", name + length))
            return STAT_TX;
    }
    return STAT_NO_DIR;
}

struct stat_decl snmp_declare(const char *name)
{
    struct stat_decl decl = stat_declare(name, STAT_COUNTER, STAT_UNIT_COUNT);
    for (size_t i = 0; i < COUNT_OF(gauges); i++) {
        if (strcmp(name, gauges[i].name) == 0) {
            decl.kind = STAT_GAUGE;
            decl.meaning = gauges[i].meaning;
            return decl;
        }
    }
    decl.dir = dir_of(name);
    decl.born_on_use = matches("Icmp*Type[0-9]*", name);
    if (matches("Ip*Octets", name))
        decl.unit = STAT_UNIT_BYTES;
    for (size_t i = 0; i < COUNT_OF(packet_counters); i++) {
        if (!matches(packet_counters[i].pattern, name))
            continue;
        decl.unit = STAT_UNIT_PACKETS;
        decl.trouble = packet_counters[i].trouble;
        decl.meaning = packet_counters[i].meaning;
        if (packet_counters[i].dir != STAT_NO_DIR)
            decl.dir = packet_counters[i].dir;
        break;
    }
    return decl;
}
