#include <stdlib.h>
#include <string.h>

#include "analysis/loss/host_stats.h"
#include "frame/drop_site.h"
#include "output/json_writer.h"
#include "output/verdict_parts.h"

/* The names of its stats, each once. */
static void put_evidence(struct buffer *out, const struct finding *finding)
{
    json_open(out, "evidence", '[');
    for (size_t i = 0; i < finding->evidence_count; i++) {
        const char *name = finding->evidence[i].decl->name;
        size_t first = 0;
        while (strcmp(finding->evidence[first].decl->name, name) != 0)
            first++;
        if (first == i)
            json_text(out, NULL, name);
    }
    json_close(out, ']');
}

static void put_explanation(struct buffer *out, const struct baseline_view *from,
                            const struct finding *finding)
{
    struct buffer text = {0};
    put_evidence(out, finding);
    finding_append_advice(&text, from, finding);
    json_text(out, "advice", buffer_text(&text));
    json_text(out, "cause", cause_of(finding)->id);
    json_text(out, "reason", cause_reason(cause_of(finding)));
    buffer_clear(&text);
    finding_append_why(&text, finding);
    json_text(out, "message", buffer_text(&text));
    buffer_clear(&text);
    finding_append_evidence(&text, from, finding);
    json_text(out, "detail", buffer_text(&text));
    buffer_free(&text);
}

static void put_flow_end(struct buffer *out, const char *key, const char *address,
                         const char *port_key, const char *port)
{
    json_text(out, key, address[0] ? address : NULL);
    json_integer_or_null(out, port_key, port[0] != '\0', strtoul(port, NULL, 10));
}

static void put_kernel_reasons(struct buffer *out, const struct baseline_view *from,
                               const struct finding *finding)
{
    struct kernel_reasons told = finding_kernel_reasons(from, finding);
    if (!told.reason_count)
        return;
    if (told.segments)
        json_integer(out, "segments", told.segments);
    json_open(out, "kernel_reasons", '[');
    for (size_t i = 0; i < told.reason_count; i++) {
        json_open(out, NULL, '{');
        json_text(out, "name", told.reasons[i].name);
        json_text(out, "function", told.reasons[i].function);
        json_integer(out, "packets", told.reasons[i].packets);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(out, "flows", '[');
    for (size_t i = 0; i < told.flow_count; i++) {
        const struct item *flow = told.flows[i].item;
        json_open(out, NULL, '{');
        json_text(out, "protocol", flow->labels[FLOW_PROTOCOL]);
        put_flow_end(out, "src", flow->labels[FLOW_SOURCE], "sport",
                     flow->labels[FLOW_SOURCE_PORT]);
        put_flow_end(out, "dst", flow->labels[FLOW_DESTINATION], "dport",
                     flow->labels[FLOW_DESTINATION_PORT]);
        json_integer(out, "packets", told.flows[i].packets);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_if_true(out, "flows_lower_bound", told.flows_are_short);
    json_if_true(out, "flows_shared", told.flows_are_shared);
}

static void put_finding(struct buffer *out, const struct baseline_view *from,
                        const struct finding *finding)
{
    const struct cause *cause = cause_of(finding);
    json_open_device(out, finding->device_state);
    json_text(out, "scope", source_scope_name(finding->scope));
    json_text(out, "dir", stat_dir_name(cause->dir));
    json_text(out, "stage", loss_stage_name(cause->stage));
    if (cause->intent != ONLY_A_WARNING) {
        json_integer(out, "packets", finding->amount.count);
        json_decimal(out, "rate", finding->amount.rate);
        json_decimal(out, "share", finding->share);
        json_text(out, "unit", loss_unit_name(cause_unit(cause)));
        json_if_true(out, "lower_bound", finding->amount.flags & STAT_LOWER_BOUND);
        if (cause->intent == PERHAPS_INTENDED)
            json_text(out, "intended", NULL);
        else
            json_truth(out, "intended", cause->intent == INTENDED);
    }
    if (finding->cause == QUEUE_DELAY)
        json_decimal(out, "delay", (double)row_highest_level(finding->evidence[0]) / 1000);
    put_explanation(out, from, finding);
    put_kernel_reasons(out, from, finding);
    json_close(out, '}');
}

static void put_gaps(struct buffer *out, const char *key, const struct gaps *gaps)
{
    json_open(out, key, '[');
    for (size_t i = 0; i < gaps->count; i++) {
        const struct gap *gap = &gaps->list[i];
        json_open(out, NULL, '{');
        json_text(out, "kind", gap_kind_name(gap->kind));
        json_text(out, "device", gap->device ? device_state_bare_name(gap->device) : NULL);
        if (gap->netns)
            json_text(out, "netns", gap->netns);
        if (gap->packets)
            json_integer(out, "packets", gap->packets);
        json_text(out, "message", gap->message);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_verdict(struct buffer *out, const struct verdict *verdict)
{
    json_open(out, "verdict", '{');
    json_text(out, "state", verdict_state_name(verdict->state));
    json_integer(out, "harmful", verdict->harmful);
    json_integer(out, "unclear", verdict->unclear);
    json_integer(out, "intended", verdict->intended);
    json_integer(out, "elsewhere", verdict->elsewhere);
    json_integer(out, "at_most", verdict->at_most);
    json_decimal(out, "share", verdict->share);
    put_gaps(out, "gaps", &verdict->gaps);
    put_gaps(out, "notes", &verdict->notes);
    json_open(out, "unwatched", '[');
    for (enum loss_place place = 0; place < PLACE_COUNT; place++)
        if (verdict->unwatched & PLACE(place))
            json_text(out, NULL, loss_place_name(place));
    json_close(out, ']');
    json_close(out, '}');
}

/* Warnings come last. */
void verdict_write_json(struct buffer *out, const struct baseline_view *from,
                        const struct verdict *verdict)
{
    const struct findings findings = verdict->findings;
    put_verdict(out, verdict);
    size_t at = 0;
    json_open(out, "losses", '[');
    for (; at < findings.count && cause_of(&findings.list[at])->intent != ONLY_A_WARNING; at++)
        put_finding(out, from, &findings.list[at]);
    json_close(out, ']');
    json_open(out, "warnings", '[');
    for (; at < findings.count; at++)
        put_finding(out, from, &findings.list[at]);
    json_close(out, ']');
}
