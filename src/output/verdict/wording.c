#include "output/verdict/wording.h"

#include <inttypes.h>
#include <math.h>

struct short_text share_text(double share)
{
    double percent = 100 * share;
    if (!isfinite(percent))
        return (struct short_text){""};
    if (percent > 0 && percent < 0.01)
        return (struct short_text){"<0.01%"};
    if (percent > 99 && percent < 100)
        return (struct short_text){">99%"};
    return format_short("%.*f%%",
                        percent >= 10 || percent == 0 ? 0
                        : percent >= 1                ? 1
                                                      : 2,
                        percent);
}

static void append_count(struct buffer *out, uint64_t count, const char *what)
{
    if (count)
        buffer_printf(out, ", %" PRIu64 " %s", count, what);
}

static const struct finding *path_loss_of(const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->findings.count; i++)
        if (verdict->findings.list[i].cause == PATH_LOSS)
            return &verdict->findings.list[i];
    return NULL;
}

void verdict_append_summary(struct buffer *out, const struct verdict *verdict)
{
    const struct finding *path = path_loss_of(verdict);
    buffer_printf(out, "%s: ", verdict_state_name(verdict->state));
    if (verdict->harmful)
        buffer_printf(out, "%" PRIu64 " lost", verdict->harmful);
    else if (path)
        buffer_printf(out, "%s lost here; TCP sent %s again, so look at the path or far end",
                      verdict->unclear || verdict->gaps.count ? "none known" : "nothing",
                      share_text(path->share).text);
    else
        buffer_puts(out, verdict->state == VERDICT_CLEAN ? "0 lost" : "packets may have been lost");
    if (verdict->harmful && isfinite(verdict->share))
        buffer_printf(out, " (%s of the traffic)", share_text(verdict->share).text);
    append_count(out, verdict->harmful ? verdict->elsewhere : 0, "lost beyond this host");
    append_count(out, verdict->unclear, "dropped that may be intended");
    append_count(out, verdict->intended, "dropped as intended");
    append_count(out, verdict->gaps.count,
                 verdict->gaps.count == 1 ? "gap in the count" : "gaps in the count");
}

void finding_append_facts(struct buffer *out, const struct finding *finding)
{
    const struct cause *cause = cause_of(finding);
    buffer_printf(out, "reason %s, %s of the traffic, counted in %s", cause_reason(cause),
                  isfinite(finding->share) ? share_text(finding->share).text : "an unknown share",
                  loss_unit_name(cause_unit(cause)));
}

void gap_append_line(struct buffer *out, const struct gap *gap)
{
    if (gap_owner(gap))
        buffer_printf(out, "%s: ", gap_owner(gap));
    buffer_puts(out, gap->message);
}

void unwatched_append_names(struct buffer *out, unsigned unwatched, const char *separator)
{
    for (enum loss_place place = 0; place < PLACE_COUNT; place++)
        if (unwatched & PLACE(place))
            buffer_printf(out, "%s%s", unwatched & (PLACE(place) - 1) ? separator : "",
                          loss_place_name(place));
}
