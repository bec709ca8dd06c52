#include "lib/labels.h"

static const enum nicstat_kind public_kinds[] = {
    [STAT_COUNTER] = NICSTAT_COUNTER, [STAT_GAUGE] = NICSTAT_GAUGE,
    [STAT_HIWMARK] = NICSTAT_HIWMARK, [STAT_MIN] = NICSTAT_MIN,
    [STAT_MAX] = NICSTAT_MAX,         [STAT_HISTOGRAM] = NICSTAT_HISTOGRAM,
};

enum nicstat_kind kind_to_public(enum stat_kind kind)
{
    return public_kinds[kind];
}

uint8_t kind_number(enum nicstat_kind kind)
{
    return (uint8_t)kind;
}

bool kind_from_public(uint64_t number, enum stat_kind *kind)
{
    for (size_t i = 0; i < sizeof public_kinds / sizeof public_kinds[0]; i++) {
        if (kind_number(public_kinds[i]) == number) {
            *kind = (enum stat_kind)i;
            return true;
        }
    }
    return false;
}

uint64_t kind_first_value(enum stat_kind kind)
{
    if (kind == STAT_MIN)
        return NO_MIN;
    return kind == STAT_MAX || kind == STAT_HIWMARK ? NO_MAX : 0;
}

bool kind_is_unset(enum stat_kind kind, uint64_t raw)
{
    return raw && raw == kind_first_value(kind);
}

bool labels_are_valid(unsigned labels)
{
    static const unsigned groups[] = {
        NICSTAT_RX | NICSTAT_TX,
        NICSTAT_PACKETS | NICSTAT_BYTES | NICSTAT_EVENTS,
        NICSTAT_DROP | NICSTAT_ERROR,
        NICSTAT_ALL | NICSTAT_SOME,
        NICSTAT_WITH_FCS | NICSTAT_WITHOUT_FCS,
    };
    for (size_t i = 0; i < sizeof groups / sizeof groups[0]; i++) {
        unsigned chosen = labels & groups[i];
        if (chosen & (chosen - 1))
            return false;
        labels -= chosen;
    }
    return labels == 0;
}

void labels_apply(uint64_t labels, struct stat_decl *decl)
{
    if (labels & (NICSTAT_RX | NICSTAT_TX))
        decl->dir = labels & NICSTAT_RX ? STAT_RX : STAT_TX;
    if (labels & (NICSTAT_PACKETS | NICSTAT_BYTES))
        decl->unit = labels & NICSTAT_PACKETS ? STAT_UNIT_PACKETS : STAT_UNIT_BYTES;
    if (labels & NICSTAT_EVENTS)
        decl->unit = STAT_UNIT_EVENTS;
    if (labels & (NICSTAT_DROP | NICSTAT_ERROR))
        decl->trouble = labels & NICSTAT_DROP ? STAT_DROP : STAT_ERROR;
    if (labels & (NICSTAT_ALL | NICSTAT_SOME))
        decl->coverage = labels & NICSTAT_ALL ? STAT_COVERS_ALL : STAT_COVERS_SOME;
    if (labels & (NICSTAT_WITH_FCS | NICSTAT_WITHOUT_FCS))
        decl->fcs = labels & NICSTAT_WITH_FCS ? STAT_FCS_INCLUDED : STAT_FCS_EXCLUDED;
}

struct stat_decl timer_declare(enum timer_value which)
{
    static const struct {
        const char *name;
        enum stat_kind kind;
        const char *meaning;
    } values[] = {
        [TIMER_COUNT] = {"span.count", STAT_COUNTER, "How often this timed span has ended."},
        [TIMER_NS] = {"span.ns", STAT_COUNTER, "Nanoseconds in this span, with those inside it."},
        [TIMER_MAX_NS] = {"span.max_ns", STAT_MAX, "This span's longest run, in nanoseconds."},
    };
    struct stat_decl decl = stat_declare(values[which].name, values[which].kind, STAT_UNIT_COUNT);
    decl.meaning = values[which].meaning;
    return decl;
}
