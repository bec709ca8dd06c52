#include <inttypes.h>
#include <math.h>

#include "output/verdict/wording.h"
#include "output/verdict_parts.h"

enum { STATE, FIRST_COUNT, SHARE = FIRST_COUNT + 5, LOSSES, GAPS, NOTES };

const char *const verdict_csv_headings[VERDICT_CSV_COLUMNS] = {
    "verdict",    "harmful", "unclear", "intended", "elsewhere", "at_most",
    "loss_share", "losses",  "gaps",    "notes",    "unwatched",
};

static struct short_text share_or_nothing(double share)
{
    return isfinite(share) ? format_decimal(share) : (struct short_text){""};
}

/* The owner comes last, as its name may hold a colon. */
static void append_losses(struct buffer *out, const struct findings *findings)
{
    static const char *const intents[] = {"harmful", "unclear", "intended"};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        const struct cause *cause = cause_of(finding);
        if (cause->intent != ONLY_A_WARNING)
            buffer_printf(out, "%s%s:%" PRIu64 ":%s:%s:%s:%s:%s", i ? " " : "", cause_reason(cause),
                          finding->amount.count, share_or_nothing(finding->share).text,
                          loss_unit_name(cause_unit(cause)), intents[cause->intent],
                          stat_dir_name(cause->dir), finding_owner(finding));
    }
}

static void append_gaps(struct buffer *out, const struct gaps *gaps)
{
    for (size_t i = 0; i < gaps->count; i++) {
        const struct gap *gap = &gaps->list[i];
        buffer_printf(out, "%s%s:%s:%s", i ? " " : "", gap_kind_name(gap->kind),
                      gap->packets ? format_integer(gap->packets).text : "",
                      gap_owner(gap) ? gap_owner(gap) : "");
    }
}

void verdict_append_cell(struct buffer *out, const struct verdict *verdict, size_t column)
{
    const uint64_t counts[] = {verdict->harmful, verdict->unclear, verdict->intended,
                               verdict->elsewhere, verdict->at_most};
    if (column == STATE)
        buffer_puts(out, verdict_state_name(verdict->state));
    else if (column < SHARE)
        buffer_puts(out, format_integer(counts[column - FIRST_COUNT]).text);
    else if (column == SHARE)
        buffer_puts(out, share_or_nothing(verdict->share).text);
    else if (column == LOSSES)
        append_losses(out, &verdict->findings);
    else if (column <= NOTES)
        append_gaps(out, column == GAPS ? &verdict->gaps : &verdict->notes);
    else
        unwatched_append_names(out, verdict->unwatched, " ");
}
