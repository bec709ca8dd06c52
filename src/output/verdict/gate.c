#include "output/verdict/gate.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/loss/shares.h"
#include "output/verdict/reported.h"
#include "output/verdict/wording.h"

enum { MOST_LINES = 10 };

int loss_limit_parse(const char *text, struct loss_limit *limit, struct error *error)
{
    size_t digits = strspn(text, "0123456789.");
    *limit = (struct loss_limit){text, .is_percent = strcmp(text + digits, "%") == 0};
    char *end;
    limit->amount = strtold(text, &end);
    bool is_sound = limit->is_percent ? end == text + digits && limit->amount <= 100
                                      : parse_si(text, &limit->amount) &&
                                            fabsl(limit->amount - roundl(limit->amount)) < 1e-6L;
    if (!digits || !is_sound)
        return FAIL(error, "'%.64s' is no count of packets or percentage, such as 0, 10k or 0.1%%",
                    text);
    if (!limit->is_percent)
        limit->amount = roundl(limit->amount);
    return 0;
}

/* The lines are kept apart by their terminators, as a name may hold any other byte. */
static void end_line(struct buffer *lines)
{
    buffer_append(lines, "", 1);
}

static void add_loss(struct buffer *lines, const struct finding *finding)
{
    const struct cause *cause = cause_of(finding);
    buffer_printf(lines, "lost %" PRIu64 ": %s %s %s: %s; ", finding->amount.count,
                  finding_owner(finding), stat_dir_name(cause->dir), loss_stage_name(cause->stage),
                  cause->title);
    finding_append_facts(lines, finding);
    end_line(lines);
}

void loss_gate_add_run(struct loss_gate *gate, const struct monitor *monitor, size_t mark,
                       bool is_strict)
{
    /* With mean rates, no remainder waits for a further reading. */
    const struct baseline_view from = {monitor, mark, .mean_rates = true};
    struct verdict verdict = verdict_to_report(NULL, &from);
    gate->has_runs = true;
    gate->counted += verdict.harmful + verdict.elsewhere + (is_strict ? verdict.unclear : 0);
    gate->offered +=
        isnan(verdict.offered) ? shares_offered(&verdict.findings, &from, NULL) : verdict.offered;
    for (size_t i = 0; i < verdict.findings.count; i++)
        if (cause_of(&verdict.findings.list[i])->intent <= (is_strict ? PERHAPS_INTENDED : HARMFUL))
            add_loss(&gate->losses, &verdict.findings.list[i]);
    if (verdict.elsewhere) {
        buffer_printf(&gate->losses,
                      "lost %" PRIu64 ": TCP segments, on the path or at the far end",
                      verdict.elsewhere);
        end_line(&gate->losses);
    }
    for (size_t i = 0; i < verdict.gaps.count; i++) {
        const struct gap *gap = &verdict.gaps.list[i];
        gate->in_gaps += gap->packets;
        gate->has_unbounded_gap |= gap->packets == 0;
        buffer_printf(&gate->gaps, "gap %s: ", gap_kind_name(gap->kind));
        gap_append_line(&gate->gaps, gap);
        end_line(&gate->gaps);
    }
    verdict_free(&verdict);
}

static void log_lines(const struct buffer *lines)
{
    size_t count = 0;
    for (size_t at = 0; at < lines->length; at += strlen(lines->data + at) + 1)
        if (count++ < MOST_LINES)
            log_error("  %s", lines->data + at);
    if (count > MOST_LINES)
        log_error("  and %zu more", count - MOST_LINES);
}

static enum gate_result judge(const struct loss_gate *gate, const struct loss_limit *limit,
                              const char *cut_short)
{
    long double allowed = limit->amount;
    /* A count that is exactly at the limit must not be rounded over it. */
    if (limit->is_percent && limit->amount > 0)
        allowed = floorl(limit->amount * gate->offered / 100 + 1e-6L);
    uint64_t most = gate->counted + gate->in_gaps;
    if (gate->counted > allowed) {
        struct short_text share = share_text((double)gate->counted / gate->offered);
        log_error("--fail-on-loss: %" PRIu64 " lost%s, which is above %s", gate->counted,
                  share.text[0] ? format_short(" (%s of the traffic)", share.text).text : "",
                  limit->text);
        log_lines(&gate->losses);
        return GATE_FAILED;
    }
    if (cut_short || !gate->has_runs) {
        log_error("--fail-on-loss cannot tell: %s", cut_short ? cut_short : "nothing was read");
    } else if (gate->has_unbounded_gap || most > allowed) {
        log_error("--fail-on-loss cannot tell: %" PRIu64 " counted, and gaps could take that above "
                  "%s",
                  gate->counted, limit->text);
    } else if (most && isnan(allowed)) {
        log_error("--fail-on-loss cannot tell: %" PRIu64 " counted, but not out of how many; give "
                  "the limit as a count",
                  gate->counted);
    } else {
        return GATE_PASSED;
    }
    log_lines(&gate->gaps);
    return GATE_CANNOT_TELL;
}

enum gate_result loss_gate_finish(struct loss_gate *gate, const struct loss_limit *limit,
                                  const char *cut_short)
{
    enum gate_result result = limit->text ? judge(gate, limit, cut_short) : GATE_PASSED;
    buffer_free(&gate->losses);
    buffer_free(&gate->gaps);
    *gate = (struct loss_gate){0};
    return result;
}
