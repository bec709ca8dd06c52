/* Reports as JSON, one object a line. */
#include <json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/losses.h"
#include "analysis/spans.h"
#include "output/report.h"
#include "output/tree_fields.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

enum { REPORT_VERSION = 1 };

/* JSON cannot hold bytes that are not UTF-8, so those are spelt \xNN. */
static json_object *new_text(const char *text)
{
    if (!text)
        return NULL;
    struct buffer valid = {0};
    for (uint32_t character; *text;) {
        size_t length = text_decode(text, &character);
        if (length)
            buffer_append(&valid, text, length);
        else
            buffer_printf(&valid, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    json_object *string = must_have(json_object_new_string(buffer_text(&valid)));
    buffer_free(&valid);
    return string;
}

/* Takes the digits as given, so that every format spells a figure alike. Empty is null. */
static json_object *new_number(struct short_text digits)
{
    return digits.text[0] ? must_have(json_object_new_double_s(0, digits.text)) : NULL;
}

static json_object *new_integer(uint64_t value)
{
    return new_number(format_short("%llu", (unsigned long long)value));
}

static json_object *new_decimal(double value)
{
    return isnan(value) ? NULL : new_number(format_decimal(value));
}

static json_object *new_seconds(double nanoseconds)
{
    return isnan(nanoseconds) ? NULL : new_number(format_short("%.9f", nanoseconds / 1e9));
}

static json_object *new_time(int64_t wall)
{
    return wall == NO_WALL_TIME ? NULL : new_text(format_utc(wall).text);
}

static void put(json_object *object, const char *key, json_object *value)
{
    must_succeed(json_object_object_add_ex(
        object, key, value, JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT));
}

static void put_if_text(json_object *object, const char *key, const char *text)
{
    if (text && text[0])
        put(object, key, new_text(text));
}

static void put_if_label(json_object *object, const char *key, int32_t label)
{
    if (label != STAT_NONE)
        put(object, key, new_integer((uint64_t)label));
}

static void put_if_known(json_object *object, const char *key, uint32_t number)
{
    if (number)
        put(object, key, new_integer(number));
}

static void put_if_true(json_object *object, const char *key, bool value)
{
    if (value)
        put(object, key, must_have(json_object_new_boolean(1)));
}

/* Frees the value. json-c escapes only the controls below 0x20, and terminals obey others too. */
static void append_value(struct buffer *out, json_object *value)
{
    const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN |
                                                                 JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!text)
        out_of_memory();
    const char *plain = text;
    for (uint32_t character; *text;) {
        size_t length = text_decode(text, &character);
        if (text_is_control(character)) {
            buffer_append(out, plain, (size_t)(text - plain));
            buffer_printf(out, "\\u%04x", character);
            plain = text + length;
        }
        text += length;
    }
    buffer_puts(out, plain);
    json_object_put(value);
}

/* Arrays are written an element at a time, so that memory does not hold a tree of every stat. */
static void append_element(struct buffer *out, json_object *element)
{
    if (out->data[out->length - 1] != '[')
        buffer_puts(out, ",");
    append_value(out, element);
}

static json_object *new_object_of(const struct subject *subject)
{
    json_object *object = must_have(json_object_new_object());
    put(object, "device", new_text(subject_name(subject)));
    put(object, "ifindex",
        subject->device.ifindex ? new_integer((uint64_t)subject->device.ifindex) : NULL);
    return object;
}

static json_object *new_bucket(struct stat_bucket bucket)
{
    json_object *bounds = must_have(json_object_new_array());
    must_succeed(json_object_array_add(bounds, new_integer(bucket.low)));
    must_succeed(
        json_object_array_add(bounds, bucket.high == UINT64_MAX ? NULL : new_integer(bucket.high)));
    return bounds;
}

static void put_declaration(json_object *stat, const struct stat_decl *decl)
{
    put(stat, "name", new_text(decl->name));
    put(stat, "kind", new_text(stat_kind_name(decl->kind)));
    put(stat, "unit", new_text(stat_unit_name(decl->unit)));
    put_if_text(stat, "dir", stat_dir_name(decl->dir));
    put_if_label(stat, "queue", decl->queue);
    put_if_label(stat, "cpu", decl->cpu);
    put_if_label(stat, "priority", decl->priority);
    put_if_text(stat, "instance", decl->instance);
    if (decl->bucket.present)
        put(stat, "bucket", new_bucket(decl->bucket));
    put_if_text(stat, "trouble", stat_trouble_name(decl->trouble));
}

static void put_percentiles(json_object *stat, const struct viewpoint *from, const struct row *row)
{
    static const char *const keys[PERCENTILE_COUNT] = {"p50", "p99", "p999"};
    for (size_t i = 0; i < PERCENTILE_COUNT; i++)
        put(stat, keys[i], new_decimal(row_percentile(from, row, i)));
    put(stat, "samples", new_integer(row_rates(from, row).total));
}

static json_object *new_stat(const struct report *report, const struct row *row)
{
    json_object *stat = new_object_of(row->subject);
    put(stat, "source", new_text(row->track->block->source));
    put_declaration(stat, row->decl);
    put(stat, "value", new_number(report_figure(row, MEASURE_VALUE)));
    put(stat, "delta", new_number(report_figure(row, MEASURE_DELTA)));
    put(stat, "rate", new_number(report_figure(row, MEASURE_RATE)));
    put(stat, "peak", new_number(report_figure(row, MEASURE_PEAK)));
    put_if_true(stat, "lower_bound", row_is_lower_bound(row));
    if (row->value.step_ms)
        put(stat, "refresh", new_decimal(row->value.step_ms / 1e3));
    put_if_true(stat, "ambiguous", row->value.flags & STAT_AMBIGUOUS);
    if (report->from.monitor->sampling.period && row->value.count)
        put_percentiles(stat, &report->from, row);
    if (report->with_wire && row->decl->unit == STAT_UNIT_BYTES) {
        struct wire_figure wire = row_wire_rate(&report->from, row);
        put(stat, "wire_rate", new_decimal(wire.bits_per_second));
        put_if_true(stat, "wire_estimate", wire.estimate);
    }
    if (report->with_meanings) {
        struct buffer meaning = {0};
        row_append_meaning(&meaning, row);
        put(stat, "meaning", new_text(buffer_text(&meaning)));
        buffer_free(&meaning);
    }
    return stat;
}

static void put_userspace_facts(json_object *device, const struct monitor *monitor,
                                const struct subject *subject)
{
    const struct subject *parent = monitor_subject(monitor, subject->device.parent_id);
    put_if_text(device, "category", subject->device.kind);
    put_if_text(device, "parent", parent ? parent->label : NULL);
    json_object *properties = must_have(json_object_new_object());
    const char *key;
    const char *value;
    for (size_t at = 0; subject_next_property(subject, &at, &key, &value);) {
        json_object *valid_key = new_text(key);
        must_succeed(
            json_object_object_add(properties, json_object_get_string(valid_key), new_text(value)));
        json_object_put(valid_key);
    }
    put(device, "properties", properties);
}

static json_object *new_device(const struct monitor *monitor, const struct subject *subject)
{
    const struct device_details *details = &subject->details;
    json_object *device = new_object_of(subject);
    put(device, "state",
        new_text(subject->removed ? "removed" : device_state_name(&subject->device)));
    put_if_known(device, "mtu", subject->device.mtu);
    put_if_text(device, "driver", details->driver);
    put_if_text(device, "firmware", details->firmware);
    if (details->speed_mbit) {
        put(device, "speed", new_integer(details->speed_mbit * UINT64_C(1000000)));
        put_if_true(device, "speed_nominal", details->speed_nominal);
    }
    put_if_known(device, "rx_ring", details->rx_ring);
    put_if_known(device, "tx_ring", details->tx_ring);
    put_if_known(device, "rx_queues", details->rx_queues);
    put_if_known(device, "tx_queues", details->tx_queues);
    if (subject->device.origin == ORIGIN_USERSPACE)
        put_userspace_facts(device, monitor, subject);
    return device;
}

static void append_sources(struct buffer *out, const struct subject *subject)
{
    for (size_t i = 0; !subject->removed && i < subject->track_count; i++) {
        const struct block *block = subject->tracks[i].block;
        json_object *source = new_object_of(subject);
        put(source, "source", new_text(block->source));
        put(source, "scope", new_text(source_scope_name(block->scope)));
        put(source, "state", new_text(source_state_name(block->state)));
        put(source, "message", new_text(block->message[0] ? block->message : NULL));
        append_element(out, source);
    }
}

static json_object *new_node(const struct tree *tree, const struct tree_node *node)
{
    json_object *object = must_have(json_object_new_object());
    for (size_t i = 0; tree_field_name(i); i++) {
        struct tree_field field = tree_field(tree, node, i);
        if (field.is_flag)
            put_if_true(object, tree_field_name(i), field.figure.text[0]);
        else
            put(object, tree_field_name(i),
                field.text ? new_text(field.text) : new_number(field.figure));
    }
    return object;
}

/* The names of its stats, each once. */
static json_object *new_evidence(const struct finding *finding)
{
    json_object *names = must_have(json_object_new_array());
    for (size_t i = 0; i < finding->evidence_count; i++) {
        const char *name = finding->evidence[i].decl->name;
        size_t first = 0;
        while (strcmp(finding->evidence[first].decl->name, name) != 0)
            first++;
        if (first == i)
            must_succeed(json_object_array_add(names, new_text(name)));
    }
    return names;
}

static void put_explanation(json_object *object, const struct report *report,
                            const struct finding *finding)
{
    struct buffer text = {0};
    put(object, "evidence", new_evidence(finding));
    finding_append_advice(&text, &report->from, finding);
    put(object, "advice", new_text(buffer_text(&text)));
    put(object, "cause", new_text(cause_of(finding)->id));
    put(object, "message", new_text(cause_of(finding)->why));
    buffer_clear(&text);
    finding_append_evidence(&text, &report->from, finding);
    put(object, "detail", new_text(buffer_text(&text)));
    buffer_free(&text);
}

static json_object *new_finding(const struct report *report, const struct finding *finding)
{
    const struct cause *cause = cause_of(finding);
    json_object *object = new_object_of(finding->subject);
    put(object, "scope", new_text(source_scope_name(finding->scope)));
    put(object, "dir", new_text(stat_dir_name(cause->dir)));
    put(object, "stage", new_text(loss_stage_name(cause->stage)));
    if (cause->intent != ONLY_A_WARNING) {
        put(object, "packets", new_integer(finding->amount.count));
        put(object, "rate", new_decimal(finding->amount.rate));
        put_if_true(object, "lower_bound", finding->amount.flags & STAT_LOWER_BOUND);
        put(object, "intended",
            cause->intent == PERHAPS_INTENDED
                ? NULL
                : must_have(json_object_new_boolean(cause->intent == INTENDED)));
    }
    put_explanation(object, report, finding);
    return object;
}

/* Warnings come last. */
static void append_findings(struct buffer *out, const struct report *report)
{
    struct findings findings = losses_find(&report->from, NULL);
    size_t at = 0;
    buffer_puts(out, "],\"losses\":[");
    for (; at < findings.count && cause_of(&findings.list[at])->intent != ONLY_A_WARNING; at++)
        append_element(out, new_finding(report, &findings.list[at]));
    buffer_puts(out, "],\"warnings\":[");
    for (; at < findings.count; at++)
        append_element(out, new_finding(report, &findings.list[at]));
    findings_free(&findings);
}

static json_object *new_event(const struct event *event)
{
    json_object *object = must_have(json_object_new_object());
    put(object, "time", new_time(event->wall));
    put(object, "device", new_text(event->device[0] ? event->device : NULL));
    put(object, "type", new_text(event_type_name(event->type)));
    put(object, "message", new_text(event->message));
    return object;
}

static json_object *new_burst(const struct burst *burst)
{
    json_object *object = must_have(json_object_new_object());
    put(object, "device", new_text(burst->device));
    put(object, "dir", new_text(stat_dir_name(burst->dir)));
    put_if_label(object, "queue", burst->queue);
    put(object, "time", new_time(burst->wall));
    put(object, "duration", new_seconds((double)burst->duration));
    put(object, "packets", new_integer(burst->packets));
    put(object, "bytes", burst->flags & BURST_HAS_BYTES ? new_integer(burst->bytes) : NULL);
    put(object, "peak", new_decimal(burst->peak));
    put(object, "drops", burst->flags & BURST_HAS_DROPS ? new_integer(burst->drops) : NULL);
    put_if_true(object, "drops_lower_bound", burst->flags & BURST_DROPS_MAY_LAG);
    return object;
}

static void append_bursts(struct buffer *out, struct report_bursts bursts)
{
    buffer_puts(out, ",\"bursts\":[");
    for (size_t i = 0; i < bursts.count; i++)
        append_element(out, new_burst(&bursts.list[i].burst));
    buffer_puts(out, bursts.is_whole ? "]" : "],\"bursts_left_out\":true");
}

static json_object *new_sampling(const struct sampling *sampling)
{
    json_object *object = must_have(json_object_new_object());
    put(object, "taken", new_integer(sampling->taken));
    put(object, "missed", new_integer(sampling->missed));
    if (sampling->period)
        put(object, "period", new_seconds((double)sampling->period));
    return object;
}

static json_object *new_span(const struct timed_span *span)
{
    json_object *object = must_have(json_object_new_object());
    put(object, "span", new_text(span->path));
    put(object, "count", new_integer(span->count.value.count));
    put(object, "mean", new_seconds(span_mean(span)));
    put(object, "max", new_seconds((double)row_measure(&span->longest, MEASURE_VALUE)));
    return object;
}

static void append_profile(struct buffer *out, const struct viewpoint *from)
{
    const struct own_cost cost = own_cost_of(from);
    struct timed_spans spans = spans_of(from, &from->monitor->own_cost);
    buffer_puts(out, ",\"profile\":{\"cpu\":");
    append_value(out, new_decimal(cost.core_share));
    buffer_printf(out, ",\"max_rss\":%.0f,\"spans\":[", fmax(cost.most_bytes, 0));
    for (size_t i = 0; i < spans.count; i++)
        append_element(out, new_span(&spans.list[i]));
    buffer_puts(out, "]}");
    free(spans.list);
}

static void write_json(struct buffer *out, const struct report *report, struct stream_state *state)
{
    const struct monitor *monitor = report->from.monitor;
    double elapsed = monitor_elapsed(monitor, report->from.mark);
    buffer_printf(out, "{\"version\":%d,\"time\":", REPORT_VERSION);
    append_value(out, new_time(monitor->wall));
    buffer_puts(out, ",\"baseline\":");
    append_value(out, new_text(monitor->marks[report->from.mark].name));
    buffer_printf(out, ",\"elapsed\":%s,\"netns\":",
                  isnan(elapsed) ? "null" : format_short("%.9f", elapsed).text);
    append_value(out, new_text(report->namespace_name[0] ? report->namespace_name : NULL));

    buffer_puts(out, ",\"stats\":[");
    for (size_t i = 0; i < report->rows->count; i++)
        append_element(out, new_stat(report, &report->rows->list[i]));
    buffer_puts(out, "],\"devices\":[");
    for (size_t i = 0; i < monitor->subject_count; i++)
        if (subject_name(&monitor->subjects[i]) &&
            row_query_covers(report->query, &monitor->subjects[i]))
            append_element(out, new_device(monitor, &monitor->subjects[i]));
    buffer_puts(out, report->tree ? "],\"tree\":[" : "");
    for (size_t i = 0; report->tree && i < report->tree->count; i++)
        append_element(out, new_node(report->tree, &report->tree->nodes[i]));
    buffer_puts(out, "],\"sources\":[");
    for (size_t i = 0; i < monitor->subject_count; i++)
        append_sources(out, &monitor->subjects[i]);
    buffer_puts(out, "],\"events\":[");
    for (size_t i = 0; i < report->events->count; i++)
        append_element(out, new_event(&report->events->events[i]));
    append_findings(out, report);
    buffer_puts(out, "]");
    append_bursts(out, report_take_bursts(report, state));
    if (monitor_is_profiled(monitor))
        append_profile(out, &report->from);
    buffer_puts(out, ",\"sampling\":");
    append_value(out, new_sampling(&monitor->sampling));
    buffer_puts(out, "}\n");
}

static int resume_json(struct stream_state *state, const char *first_line, struct error *error)
{
    (void)state;
    static const char opening[] = "{\"version\":";
    /* The line may be a report that was cut short anywhere. */
    size_t length = strnlen(first_line, sizeof opening - 1);
    bool ours = length > 1 && strncmp(first_line, opening, length) == 0;
    return ours ? 0 : FAIL(error, "its first line is not one of our JSON reports");
}

const struct report_format json_format = {
    .name = "json",
    .extensions = {".jsonl", ".json"},
    .holds_events = true,
    .resume = resume_json,
    .write = write_json,
};
