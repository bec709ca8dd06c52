#include <inttypes.h>

#include "output/text_table.h"
#include "output/verdict/wording.h"
#include "output/verdict_parts.h"

/* Empties the text. */
static void write_part(struct buffer *out, const char *label, struct buffer *text)
{
    text_remark(out, "%s%s", label, buffer_text(text));
    buffer_clear(text);
}

static void write_finding(struct buffer *out, const struct baseline_view *from,
                          const struct finding *finding, struct buffer *text)
{
    static const char *const intents[] = {"", " (may be intended)", " (intended)"};
    const struct cause *cause = cause_of(finding);
    if (cause->intent == ONLY_A_WARNING)
        text_remark(out, "warning: %s: %s", finding_owner(finding), cause->title);
    else
        text_remark(out, "lost %s%" PRIu64 ": %s %s %s: %s%s",
                    finding->amount.flags & STAT_LOWER_BOUND ? ">=" : "", finding->amount.count,
                    finding_owner(finding), stat_dir_name(cause->dir),
                    loss_stage_name(cause->stage), cause->title, intents[cause->intent]);
    finding_append_why(text, finding);
    write_part(out, "  why:  ", text);
    finding_append_evidence(text, from, finding);
    write_part(out, "  seen: ", text);
    struct kernel_reasons told = finding_kernel_reasons(from, finding);
    if (told.reason_count) {
        kernel_reasons_append_flows(text, &told, MAX_FINDING_FLOWS, ", ");
        write_part(out, "  flow: ", text);
    }
    finding_append_advice(text, from, finding);
    write_part(out, "  try:  ", text);
    if (cause->intent != ONLY_A_WARNING) {
        finding_append_facts(text, finding);
        write_part(out, "  what: ", text);
    }
}

static void write_gaps(struct buffer *out, const char *word, const struct gaps *gaps,
                       struct buffer *text)
{
    for (size_t i = 0; i < gaps->count; i++) {
        gap_append_line(text, &gaps->list[i]);
        write_part(out, format_short("%s %s: ", word, gap_kind_name(gaps->list[i].kind)).text,
                   text);
    }
}

void verdict_write_text(struct buffer *out, const struct baseline_view *from,
                        const struct verdict *verdict)
{
    const struct findings *findings = &verdict->findings;
    struct buffer text = {0};
    verdict_append_summary(&text, verdict);
    buffer_puts(&text, verdict->unwatched ? "; not watched: " : "");
    unwatched_append_names(&text, verdict->unwatched, ", ");
    write_part(out, "verdict: ", &text);
    size_t at = 0;
    for (; at < findings->count && cause_of(&findings->list[at])->intent != ONLY_A_WARNING; at++)
        write_finding(out, from, &findings->list[at], &text);
    write_gaps(out, "gap", &verdict->gaps, &text);
    for (; at < findings->count; at++)
        write_finding(out, from, &findings->list[at], &text);
    write_gaps(out, "note", &verdict->notes, &text);
    buffer_free(&text);
}

void verdict_write_closing(struct buffer *out, const struct verdict *verdict)
{
    if (verdict->state == VERDICT_CLEAN && !verdict->intended) {
        text_remark(out, "no loss counted%s",
                    verdict->misses_source ? ", but not every source was read" : "");
        return;
    }
    /* A long table pushes the first line off a terminal. */
    struct buffer text = {0};
    verdict_append_summary(&text, verdict);
    write_part(out, "in all: ", &text);
    buffer_free(&text);
}
