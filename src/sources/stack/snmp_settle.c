#include "sources/stack/snmp_settle.h"

#include <string.h>

#include "util/clock.h"

/* Under a flood, two readings running often catch one packet each, and so agree. */
enum { REPEATS_TO_BELIEVE = 3, FEWEST_REREADS = 2, MOST_REREADS = 8 };

/* While packets really go missing no two readings agree, and with many CPUs each is costly. */
#define MOST_REREAD_COST MILLISECOND

/* False if the kernel lacks one of them. */
static bool place_terms(struct snmp_balances *balances, const struct snmp_table *table,
                        const char *const *names, struct balance_term term)
{
    bool has_all = true;
    for (; *names; names++) {
        term.place = snmp_table_find(table, *names);
        if (term.place < table->count)
            balances->terms[balances->term_count++] = term;
        else
            has_all = false;
    }
    return has_all;
}

static void place_balances(struct snmp_balances *balances, const struct snmp_table *table)
{
    balances->term_count = 0;
    balances->placed_in = table->layout_hash;
    for (enum ip_balance at = 0; at < IP_BALANCE_COUNT; at++) {
        size_t first = balances->term_count;
        bool has_all = place_terms(balances, table, ip_balances[at].plus,
                                   (struct balance_term){.balance = at});
        has_all &= place_terms(balances, table, ip_balances[at].minus,
                               (struct balance_term){.balance = at, .is_minus = true});
        /* It would move with every packet. */
        if (!has_all && (at == IP4_OUTPUT || at == IP6_OUTPUT))
            balances->term_count = first;
    }
}

/* Reads the table, and leaves its balances in `last`. */
static int read_balances(struct snmp_table *table, struct snmp_balances *balances, const char *proc)
{
    int result = snmp_table_read(table, proc);
    if (result)
        return result;
    if (table->layout_hash != balances->placed_in)
        place_balances(balances, table);
    memset(balances->last, 0, sizeof balances->last);
    for (size_t i = 0; i < balances->term_count; i++) {
        const struct balance_term *term = &balances->terms[i];
        uint64_t value;
        if (term->place < table->count &&
            span_number(table->entries[term->place].value, 10, &value))
            balances->last[term->balance] += term->is_minus ? -value : value;
    }
    return 0;
}

int snmp_read_settled(struct snmp_table *table, struct snmp_balances *balances, const char *proc)
{
    uint64_t settled[IP_BALANCE_COUNT];
    memcpy(settled, balances->last, sizeof settled);
    int result = read_balances(table, balances, proc);
    int64_t begun = 0;
    for (int rereads = 0, repeats = 0; rereads < MOST_REREADS && repeats < REPEATS_TO_BELIEVE;
         rereads++) {
        if (result || memcmp(settled, balances->last, sizeof settled) == 0)
            break;
        if (rereads == 0)
            begun = clock_thread();
        else if (rereads >= FEWEST_REREADS && clock_thread() - begun > MOST_REREAD_COST)
            break;
        uint64_t previous[IP_BALANCE_COUNT];
        memcpy(previous, balances->last, sizeof previous);
        result = read_balances(table, balances, proc);
        repeats = memcmp(previous, balances->last, sizeof previous) == 0 ? repeats + 1 : 0;
    }
    return result;
}
