/* What the expressions of one nftables rule do with a packet. */
#ifndef SOURCES_NETFILTER_NFT_RULE_H
#define SOURCES_NETFILTER_NFT_RULE_H

#include "sources/kernel/attrs.h"
#include "sources/netfilter/ruleset.h"

/* Its names point into the message, and are empty where it has none. */
struct nft_rule {
    enum rule_action action;
    const char *jump;         /* the chain that it jumps or goes to */
    const char *map;          /* where it looks up its verdict, or an object */
    const char *counter_name; /* this and the next: only if no match follows the counter */
    bool has_counter;
    uint64_t packets;
    uint64_t content;
};

struct nft_rule nft_rule_parse(struct attr expressions);
/* Takes NFTA_DATA_*. Sets `*jump` if the verdict names a chain. */
enum rule_action nft_verdict_parse(struct attr data, const char **jump);

/* These give "" or 0 for an attribute that is missing or damaged. */
const char *nft_text(struct attr nest, unsigned type);
uint64_t nft_number(struct attr nest, unsigned type);

#endif
