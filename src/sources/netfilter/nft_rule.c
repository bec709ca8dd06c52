#include "sources/netfilter/nft_rule.h"

#include <limits.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nf_tables_compat.h>
#include <string.h>

#include "sources/api/layout_hash.h"
#include "util/text.h"

/* Those that only match, note or rewrite. Any other, such as queue or fwd, may take the packet. */
static const char passing[] = "cmp|payload|match|bitwise|ct|nat|masq|redir|range|byteorder|limit|"
                              "quota|connlimit|dynset|exthdr|inner|rt|fib|hash|numgen|socket|osf|"
                              "xfrm|tunnel|tproxy|notrack|dup";

const char *nft_text(struct attr nest, unsigned type)
{
    const struct attr attr = attr_find(nest, type);
    return attr.size && memchr(attr.data, '\0', attr.size) ? attr.data : "";
}

uint64_t nft_number(struct attr nest, unsigned type)
{
    const struct attr attr = attr_find(nest, type);
    uint64_t value = 0;
    for (size_t i = 0; i < attr.size; i++)
        value = value << CHAR_BIT | (unsigned char)attr.data[i];
    return value;
}

enum rule_action nft_verdict_parse(struct attr data, const char **jump)
{
    const struct attr verdict = attr_find(data, NFTA_DATA_VERDICT);
    if (!verdict.data)
        return RULE_PASSES;
    int32_t code = (int32_t)nft_number(verdict, NFTA_VERDICT_CODE);
    *jump = nft_text(verdict, NFTA_VERDICT_CHAIN);
    if (code < 0 || code == NF_ACCEPT)
        return RULE_PASSES;
    return code == NF_DROP ? RULE_DROPS : RULE_MAY_TAKE;
}

/* Returns whether every packet that comes to the expression goes on, or meets its action. */
static bool parse_expression(struct nft_rule *rule, const char *name, struct attr data)
{
    if (strcmp(name, "counter") == 0) {
        rule->has_counter = true;
        rule->packets = nft_number(data, NFTA_COUNTER_PACKETS);
        return true;
    }
    if (strcmp(name, "immediate") == 0) {
        rule->action = nft_verdict_parse(attr_find(data, NFTA_IMMEDIATE_DATA), &rule->jump);
        return true;
    }
    if (strcmp(name, "target") == 0) {
        rule->action = action_of_target(nft_text(data, NFTA_TARGET_NAME));
        return rule->action == RULE_DROPS;
    }
    if (strcmp(name, "reject") == 0) {
        rule->action = RULE_DROPS;
        return true;
    }
    if (strcmp(name, "meta") == 0)
        return attr_find(data, NFTA_META_SREG).data != NULL;
    if (strcmp(name, "lookup") == 0) {
        if (attr_find(data, NFTA_LOOKUP_DREG).data &&
            nft_number(data, NFTA_LOOKUP_DREG) == NFT_REG_VERDICT)
            rule->map = nft_text(data, NFTA_LOOKUP_SET);
        return false;
    }
    if (strcmp(name, "objref") == 0) {
        uint64_t type = nft_number(data, NFTA_OBJREF_IMM_TYPE);
        if (type == NFT_OBJECT_COUNTER)
            rule->counter_name = nft_text(data, NFTA_OBJREF_IMM_NAME);
        else if (type == NFT_OBJECT_SYNPROXY)
            rule->action = RULE_MAY_TAKE;
        else if (type == NFT_OBJECT_UNSPEC)
            rule->map = nft_text(data, NFTA_OBJREF_SET_NAME);
        return type == NFT_OBJECT_COUNTER;
    }
    if (text_matches("log|last", name))
        return true;
    if (!text_matches(passing, name))
        rule->action = RULE_MAY_TAKE;
    return false;
}

struct nft_rule nft_rule_parse(struct attr expressions)
{
    struct nft_rule rule = {.jump = "", .map = "", .counter_name = ""};
    for (struct attr item; rule.action == RULE_PASSES && attr_next(&expressions, &item);) {
        const char *name = nft_text(item, NFTA_EXPR_NAME);
        const struct attr data = attr_find(item, NFTA_EXPR_DATA);
        if (!parse_expression(&rule, name, data)) {
            rule.has_counter = false;
            rule.counter_name = "";
        }
        /* What these hold changes with the traffic. */
        if (data.size && !text_matches("counter|quota|last", name))
            rule.content = layout_hash_add(rule.content, data.data, data.size);
    }
    return rule;
}
