#include "frame/ip_balance.h"

/* OutDiscards and OutNoRoutes are left out, as they also count calls that made no packet. */
const struct counter_sum ip_balances[IP_BALANCE_COUNT] = {
    [IP4_INPUT] = {{"IpInReceives", "IpReasmOKs"},
                   {"IpInDelivers", "IpForwDatagrams", "IpReasmReqds", "IpInHdrErrors",
                    "IpInAddrErrors", "IpInUnknownProtos", "IpInDiscards", "IpExtInNoRoutes",
                    "IpExtInTruncatedPkts", "TcpExtIPReversePathFilter"}},
    [IP6_INPUT] = {{"Ip6InReceives", "Ip6ReasmOKs"},
                   {"Ip6InDelivers", "Ip6OutForwDatagrams", "Ip6ReasmReqds", "Ip6InHdrErrors",
                    "Ip6InAddrErrors", "Ip6InUnknownProtos", "Ip6InDiscards", "Ip6InNoRoutes",
                    "Ip6InTruncatedPkts"}},
    [IP4_OUTPUT] = {{"IpOutRequests", "IpForwDatagrams", "IpFragCreates"},
                    {"IpOutTransmits", "IpFragOKs", "IpFragFails"}},
    [IP6_OUTPUT] = {{"Ip6OutRequests", "Ip6OutForwDatagrams", "Ip6FragCreates"},
                    {"Ip6OutTransmits", "Ip6FragOKs", "Ip6FragFails"}},
};
