#include "analysis/loss/finding.h"

#include <math.h>
#include <stdlib.h>

void findings_free(struct findings *findings)
{
    free(findings->list);
    *findings = (struct findings){0};
}

struct finding_index finding_index_of(const struct findings *findings)
{
    struct finding_index index = {.findings = findings};
    index_reset(&index.by_owner, findings->count);
    index_reset(&index.by_netns, findings->count);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        index_add(&index.by_owner, (uintptr_t)finding->device_state, i);
        if (finding->scope == SCOPE_NAMESPACE && !finding->is_of_forgotten)
            index_add(&index.by_netns, finding->device_state->device->netns_id, i);
    }
    return index;
}

void finding_index_free(struct finding_index *index)
{
    index_free(&index->by_owner);
    index_free(&index->by_netns);
}

/* Keeps the `most` that counted most, the highest first and otherwise as they came. */
static void keep_highest(struct row *rows, size_t *count, size_t most, const struct row *row)
{
    size_t at = *count;
    *count += *count < most;
    for (; at > 0 && rows[at - 1].value.count < row->value.count; at--)
        if (at < most)
            rows[at] = rows[at - 1];
    if (at < most)
        rows[at] = *row;
}

void finding_add_evidence(struct finding *finding, const struct row *row)
{
    bool is_full = finding->evidence_count == MAX_EVIDENCE;
    if (row->value.count <= (is_full ? finding->evidence[MAX_EVIDENCE - 1].value.count : 0))
        return;
    for (size_t i = 0; i < finding->evidence_count; i++)
        if (finding->evidence[i].decl == row->decl &&
            finding->evidence[i].device_state == row->device_state)
            return;
    keep_highest(finding->evidence, &finding->evidence_count, MAX_EVIDENCE, row);
}

void finding_append_why(struct buffer *out, const struct finding *finding)
{
    static const char *const units[] = {
        [UNIT_FRAMES] = "",
        [UNIT_BUFFERS] = " The count is of buffers: a GSO or GRO bundle of many packets is one.",
        [UNIT_DATAGRAMS] = " The count is of whole datagrams, not of their fragments.",
        [UNIT_SENDS] = " The count is of calls to send, which may each hold several packets.",
    };
    const struct cause *cause = cause_of(finding);
    buffer_puts(out, cause->why);
    if (cause->intent != ONLY_A_WARNING && finding->device_state->device->origin == ORIGIN_KERNEL)
        buffer_puts(out, units[cause_unit(cause)]);
}

const char *finding_owner(const struct finding *finding)
{
    const char *device = device_state_place(finding->device_state);
    return device ? device : source_scope_name(finding->scope);
}
