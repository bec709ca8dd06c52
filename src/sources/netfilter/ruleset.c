#include "sources/netfilter/ruleset.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

void ids_add(struct ids *ids, uint64_t id)
{
    *APPEND(ids->list, ids->count, ids->capacity) = id;
}

bool ids_have(const struct ids *ids, uint64_t id)
{
    for (size_t i = 0; i < ids->count; i++)
        if (ids->list[i] == id)
            return true;
    return false;
}

void ruleset_add_chain(struct ruleset *ruleset, uint64_t id, unsigned hooks)
{
    *APPEND(ruleset->chains, ruleset->chain_count, ruleset->chain_capacity) =
        (struct chain){id, hooks};
}

void ruleset_add_jump(struct ruleset *ruleset, uint64_t from, uint64_t to)
{
    *APPEND(ruleset->jumps, ruleset->jump_count, ruleset->jump_capacity) = (struct jump){from, to};
}

void ruleset_add_counter(struct ruleset *ruleset, struct rule_counter counter)
{
    *APPEND(ruleset->counters, ruleset->counter_count, ruleset->counter_capacity) = counter;
}

static int compare_chains(const void *a, const void *b)
{
    uint64_t first = ((const struct chain *)a)->id;
    uint64_t second = ((const struct chain *)b)->id;
    return (first > second) - (first < second);
}

static struct chain *find_chain(const struct ruleset *ruleset, uint64_t id)
{
    return ruleset->chains ? bsearch(&(struct chain){.id = id}, ruleset->chains,
                                     ruleset->chain_count, sizeof(struct chain), compare_chains)
                           : NULL;
}

static unsigned hooks_of_chain(const struct ruleset *ruleset, uint64_t id)
{
    const struct chain *chain = find_chain(ruleset, id);
    return chain ? chain->hooks : 0;
}

static void follow_jumps(struct ruleset *ruleset)
{
    if (ruleset->chains)
        qsort(ruleset->chains, ruleset->chain_count, sizeof(struct chain), compare_chains);
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (size_t i = 0; i < ruleset->jump_count; i++) {
            unsigned hooks = hooks_of_chain(ruleset, ruleset->jumps[i].from);
            struct chain *to = find_chain(ruleset, ruleset->jumps[i].to);
            if (to && (hooks & ~to->hooks)) {
                to->hooks |= hooks;
                has_spread = true;
            }
        }
    }
}

static void add_uncounted(struct ruleset *ruleset, unsigned hooks)
{
    for (unsigned i = 0; i < UNCOUNTED_LINK; i++)
        ruleset->uncounted[i] += hooks >> i & 1;
    ruleset->uncounted[UNCOUNTED_LINK] += hooks >> UNCOUNTED_LINK != 0;
}

void ruleset_resolve(struct ruleset *ruleset, size_t room)
{
    follow_jumps(ruleset);
    for (size_t i = 0; i < ruleset->uncounted_rules.count; i++)
        add_uncounted(ruleset, hooks_of_chain(ruleset, ruleset->uncounted_rules.list[i]));
    size_t kept = 0;
    for (size_t i = 0; i < ruleset->counter_count; i++) {
        struct rule_counter counter = ruleset->counters[i];
        counter.hooks = hooks_of_chain(ruleset, counter.chain);
        if (counter.hooks && kept < room) {
            ruleset->counters[kept++] = counter;
            continue;
        }
        add_uncounted(ruleset, counter.hooks);
        ruleset->left_out += counter.hooks != 0;
        if (counter.hooks || counter.packets)
            ids_add(&ruleset->unlisted, counter.content);
        rule_counter_free(&counter);
    }
    ruleset->counter_count = kept;
}

void rule_counter_free(struct rule_counter *counter)
{
    free(counter->label);
    free(counter->table);
    free(counter->holder);
}

void ruleset_free(struct ruleset *ruleset)
{
    for (size_t i = 0; i < ruleset->counter_count; i++)
        rule_counter_free(&ruleset->counters[i]);
    free(ruleset->counters);
    free(ruleset->chains);
    free(ruleset->jumps);
    free(ruleset->uncounted_rules.list);
    free(ruleset->unlisted.list);
    *ruleset = (struct ruleset){0};
}

unsigned hooks_of_ip(uint64_t hook)
{
    static const enum hook_class classes[] = {HOOK_INPUT,  HOOK_INPUT,  HOOK_FORWARD,
                                              HOOK_OUTPUT, HOOK_OUTPUT, HOOK_INGRESS};
    return hook < COUNT_OF(classes) ? 1U << classes[hook] : ~0U;
}

enum rule_action action_of_target(const char *name)
{
    static const char passing[] =
        "DNAT|SNAT|MASQUERADE|REDIRECT|NETMAP|SNPT|DNPT|MARK|CONNMARK|HMARK|SECMARK|CONNSECMARK|"
        "LOG|NFLOG|log|nflog|TRACE|AUDIT|CT|NOTRACK|CLASSIFY|DSCP|TOS|TTL|HL|ECN|TCPMSS|"
        "TCPOPTSTRIP|CHECKSUM|SET|TEE|RATEEST|IDLETIMER|LED";
    if (strcmp(name, "REJECT") == 0)
        return RULE_DROPS;
    return text_matches(passing, name) ? RULE_PASSES : RULE_MAY_TAKE;
}
