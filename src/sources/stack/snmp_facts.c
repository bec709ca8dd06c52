#include "sources/stack/snmp_facts.h"

#include <fnmatch.h>
#include <string.h>

#include "sources/stack/tcp_meanings.h"
#include "util/alloc.h"

struct named_meaning {
    const char *name, *meaning;
};

static const struct named_meaning gauges[] = {
    {"IpForwarding", "A setting: 1 if IPv4 forwarding is on, 2 if it is off."},
    {"IpDefaultTTL", "A setting: the TTL given to outgoing packets."},
    {"TcpRtoAlgorithm", "A constant naming the retransmission timer's algorithm."},
    {"TcpRtoMin", "The least retransmission timeout, in milliseconds."},
    {"TcpRtoMax", "The greatest retransmission timeout, in milliseconds."},
    {"TcpMaxConn", "The limit on TCP connections; -1 means none."},
    {"TcpCurrEstab", "TCP connections now established or in CLOSE-WAIT."},
    {"MPTcpExtMPCurrEstab", "MPTCP connections now established."},
};

/* Signs of loss that are no count of lost packets, or repeat another counter. */
static const struct named_meaning symptoms[] = {
    {"IpReasmTimeout", "Packets given up because their fragments did not all arrive in time. Real "
                       "loss. Also in IpReasmFails."},
    {"Ip6ReasmTimeout", "Packets given up because their fragments did not all arrive in time. Real "
                        "loss. Also in Ip6ReasmFails."},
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
    {"Ip*InHdrErrors", STAT_RX, STAT_ERROR,
     "Packets with a bad IP header or an expired TTL. A few are usual on a router; many suggest a "
     "loop or a faulty sender."},
    {"Ip*InAddrErrors", STAT_RX, STAT_DROP,
     "Packets for an address not ours, and not forwarded. Harmless, unless this host should be "
     "routing them."},
    {"Ip*InUnknownProtos", STAT_RX, STAT_DROP,
     "Packets of a protocol that nothing here handles. Usually harmless."},
    {"Ip*InTruncatedPkts", STAT_RX, STAT_ERROR,
     "Packets shorter than their IP header says. Real loss: suspect the sender or a tunnel."},
    {"Ip*InTooBigErrors", STAT_RX, STAT_DROP,
     "Packets too big for the next link. The sender is told to send smaller ones; worry if it "
     "keeps rising."},
    {"Ip*InDiscards", STAT_RX, STAT_DROP,
     "Good packets that IP dropped, as for lack of memory. Real loss."},
    {"Ip*OutDiscards", STAT_TX, STAT_DROP,
     "Packets that IP could not send. Also moves when a qdisc or device drops a UDP datagram, so "
     "look there first."},
    {"Ip*InNoRoutes", STAT_RX, STAT_DROP,
     "Received packets with no route. Check the routes, if that traffic matters."},
    {"Ip*OutNoRoutes", STAT_TX, STAT_DROP,
     "Sends refused for lack of a route. Check the routes, if that traffic matters."},
    {"Ip*ReasmFails", STAT_RX, STAT_ERROR,
     "Failures to put fragments together again. Real loss: a fragment went missing, or memory for "
     "them ran out."},
    {"Ip*FragFails", STAT_TX, STAT_DROP,
     "Packets that needed fragmenting, which failed. Real loss: check the MTU along the path."},
    {"*InCsumErrors", STAT_RX, STAT_ERROR,
     "Packets received with a wrong checksum. Real loss: suspect the sender or its offloads."},
    {"Icmp*InErrors", STAT_RX, STAT_ERROR, "Malformed ICMP messages received. A few are harmless."},
    {"Icmp*OutErrors", STAT_TX, STAT_ERROR,
     "ICMP messages that could not be sent. A few are harmless."},
    {"Icmp*InType*", STAT_RX, STAT_NO_TROUBLE, "ICMP messages of this type received."},
    {"Icmp*OutType*", STAT_TX, STAT_NO_TROUBLE, "ICMP messages of this type sent."},
    {"Udp*InDatagrams", STAT_RX, STAT_NO_TROUBLE, "Datagrams that applications have read."},
    {"Udp*OutDatagrams", STAT_TX, STAT_NO_TROUBLE, "Datagrams sent."},
    {"Udp*NoPorts", STAT_RX, STAT_DROP,
     "Datagrams for a port that nothing listens on. Harmless, unless a receiver should be "
     "running."},
    {"Udp*InErrors", STAT_RX, STAT_ERROR,
     "Datagrams not delivered. Real loss. Contains RcvbufErrors, MemErrors and InCsumErrors, which "
     "say why."},
    {"Udp*RcvbufErrors", STAT_RX, STAT_DROP,
     "Datagrams dropped at a full socket receive buffer. Real loss: the application reads too "
     "slowly, or its buffer is too small."},
    {"Udp*SndbufErrors", STAT_TX, STAT_DROP,
     "Datagrams not sent: a full send buffer, or a drop in the qdisc or the device. Look at the "
     "qdisc before enlarging buffers."},
    {"Udp*MemErrors", STAT_RX, STAT_DROP,
     "Datagrams dropped at the limit of net.ipv4.udp_mem. Real loss."},
    {"TcpInSegs", STAT_RX, STAT_NO_TROUBLE, "Segments received. A GRO bundle of many is one."},
    {"TcpOutSegs", STAT_TX, STAT_NO_TROUBLE, "Segments sent, not counting retransmissions."},
    {"TcpRetransSegs", STAT_TX, STAT_NO_TROUBLE,
     "Segments sent again, mostly for a loss here or on the path. Those in TcpExtTCPDSACKRecvSegs "
     "were needless. Worry above 1% of those sent."},
    {"TcpInErrs", STAT_RX, STAT_ERROR,
     "Bad segments received, including wrong checksums. Worry if it keeps rising."},
    {"TcpExtListenOverflows", STAT_RX, STAT_DROP,
     "Handshake packets, retries included, dropped at a full accept queue. Also in ListenDrops. "
     "Worry: the server accepts too slowly."},
    {"TcpExtListenDrops", STAT_RX, STAT_DROP,
     "Packets dropped at a listening socket. Clients must retry, so worry if it keeps rising."},
    {"TcpExtTCPBacklogDrop", STAT_RX, STAT_DROP,
     "Segments dropped at a busy socket's backlog. TCP resends them, at a cost in speed; worry if "
     "frequent."},
    {"TcpExtTCPRcvQDrop", STAT_RX, STAT_DROP,
     "Segments dropped for lack of receive memory. TCP resends them, at a cost in speed; worry if "
     "frequent."},
    {"TcpExtTCPOFODrop", STAT_RX, STAT_DROP,
     "Out-of-order segments dropped for lack of memory. TCP resends them, at a cost in speed; "
     "worry if frequent."},
    {"TcpExtTCPZeroWindowDrop", STAT_RX, STAT_DROP,
     "Segments dropped at a closed window. TCP resends them; the application is reading too "
     "slowly."},
    {"TcpExtTCPReqQFullDrop", STAT_RX, STAT_DROP,
     "SYNs dropped at a full request queue. Worry: a flood, or too small a backlog with SYN "
     "cookies off."},
    {"TcpExtTCPMinTTLDrop", STAT_RX, STAT_DROP,
     "Segments with a TTL under a socket's IP_MINTTL. Dropped on purpose."},
    {"TcpExtPFMemallocDrop", STAT_RX, STAT_DROP,
     "Packets dropped because they came in emergency memory that the socket may not use. Worry: "
     "memory is very short."},
    {"TcpExtIPReversePathFilter", STAT_RX, STAT_DROP,
     "Packets of any protocol dropped by rp_filter. Intended for forged sources, but real loss "
     "where routes are asymmetric."},
    {"XfrmInNoStates", STAT_RX, STAT_DROP,
     "IPsec packets for which there is no state. Real loss: the peer uses keys that this host "
     "lacks. A few are usual at a rekeying."},
    {"XfrmInStateProtoError", STAT_RX, STAT_DROP,
     "IPsec packets that failed authentication or decryption. Real loss: a wrong key, or damage."},
    {"XfrmInStateSeqError", STAT_RX, STAT_DROP,
     "IPsec packets that were repeats, or fell behind the replay window. Real loss if the path "
     "reorders them."},
    {"XfrmInPolBlock", STAT_RX, STAT_DROP, "Received packets that an IPsec policy blocks."},
    {"XfrmInTmplMismatch", STAT_RX, STAT_DROP,
     "Received packets that lacked the protection that an IPsec policy requires. Real loss."},
    {"XfrmIn*", STAT_RX, STAT_DROP,
     "Received packets that IPsec dropped. Real loss: see ip -s xfrm state, and ip xfrm policy."},
    {"XfrmOutNoStates", STAT_TX, STAT_DROP,
     "Packets that a policy gave to IPsec when it had no state for them. Real loss: the tunnel is "
     "not up."},
    {"XfrmOutPolBlock", STAT_TX, STAT_DROP, "Packets to be sent that an IPsec policy blocks."},
    {"XfrmOut*", STAT_TX, STAT_DROP,
     "Packets that IPsec could not send. Real loss: see ip -s xfrm state, and ip xfrm policy."},
    {"XfrmFwdHdrError", STAT_RX, STAT_DROP,
     "Packets to be forwarded whose headers IPsec could not read. Real loss."},
    {"XfrmAcquireError", STAT_NO_DIR, STAT_DROP,
     "Packets that met an IPsec state which was still being negotiated. Real loss."},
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
    decl.meaning = tcp_meaning_of(name);
    for (size_t i = 0; i < COUNT_OF(symptoms); i++)
        if (strcmp(name, symptoms[i].name) == 0)
            decl.meaning = symptoms[i].meaning;
    decl.dir = dir_of(name);
    decl.created_on_use = matches("Icmp*Type[0-9]*", name);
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
