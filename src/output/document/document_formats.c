/* A whole run as one document, in Markdown or HTML. */
#include <math.h>
#include <string.h>

#include "output/document/sections.h"
#include "output/episodes/episode_wording.h"
#include "output/verdict/reported.h"
#include "output/verdict/wording.h"
#include "recording/format.h"
#include "util/clock.h"

enum { MOST_FINDINGS = 100, MOST_NAMED_DEVICES = 3 };

static void append_title(struct buffer *out, const struct report *report)
{
    const struct monitor *monitor = report->from.monitor;
    size_t count = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++)
        count += device_state_name(&monitor->device_states[i]) != NULL;
    buffer_puts(out, "Packet loss report");
    for (size_t i = 0, named = 0; count <= MOST_NAMED_DEVICES && named < count; i++)
        if (device_state_name(&monitor->device_states[i]))
            buffer_printf(out, "%s%s", named++ ? ", " : " for ", monitor->device_states[i].label);
    if (count > MOST_NAMED_DEVICES)
        buffer_printf(out, " for %zu devices", count);
    if (report->origin && report->origin->host[0])
        buffer_printf(out, " on %s", report->origin->host);
}

/* Empties the text. */
static void write_part(struct document *document, const char *label, struct buffer *text)
{
    if (text->length)
        document_paragraph(document, label, "%s", text->data);
    buffer_clear(text);
}

static void write_gaps(struct document *document, const char *label, const struct gaps *gaps,
                       struct buffer *text)
{
    for (size_t i = 0; i < gaps->count; i++) {
        gap_append_line(text, &gaps->list[i]);
        write_part(document, label, text);
    }
}

static void write_verdict(struct document *document, const struct report *report,
                          const struct verdict *verdict, struct buffer *text)
{
    const struct monitor *monitor = report->from.monitor;
    double elapsed = monitor_elapsed(monitor, report->from.mark);
    verdict_append_summary(text, verdict);
    document_lead(document,
                  verdict->state == VERDICT_CLEAN    ? TONE_GOOD
                  : verdict->state == VERDICT_UNSURE ? TONE_WARN
                                                     : TONE_BAD,
                  text->data);
    buffer_clear(text);
    buffer_printf(text, "%s since baseline '%s'",
                  isnan(elapsed) ? "an unknown time" : length_text((int64_t)(elapsed * 1e9)).text,
                  monitor->marks[report->from.mark].name);
    if (monitor->wall != NO_WALL_TIME)
        buffer_printf(text, ", up to %s UTC", document_time(monitor->wall).text);
    write_part(document, "Period", text);
    write_gaps(document, "Gap in the count", &verdict->gaps, text);
    unwatched_append_names(text, verdict->unwatched, ", ");
    write_part(document, "Not watched", text);
}

static void write_finding(struct document *document, const struct baseline_view *from,
                          const struct finding *finding, struct buffer *text)
{
    const struct cause *cause = cause_of(finding);
    if (cause->intent == ONLY_A_WARNING)
        document_heading(document, 3, "Warning for %s: %s", finding_owner(finding), cause->title);
    else
        document_heading(document, 3, "%s%s lost at %s %s %s: %s%s",
                         finding->amount.flags & STAT_LOWER_BOUND ? "At least " : "",
                         format_grouped(finding->amount.count).text, finding_owner(finding),
                         stat_dir_name(cause->dir), loss_stage_name(cause->stage), cause->title,
                         intent_remark(cause));
    finding_append_why(text, finding);
    write_part(document, "Why", text);
    finding_append_evidence(text, from, finding);
    write_part(document, "Seen", text);
    struct kernel_reasons told = finding_kernel_reasons(from, finding);
    if (told.reason_count)
        kernel_reasons_append_flows(text, &told, MAX_FINDING_FLOWS, ", ");
    write_part(document, "Flows", text);
    finding_append_advice(text, from, finding);
    write_part(document, "Try", text);
    if (cause->intent != ONLY_A_WARNING)
        finding_append_facts(text, finding);
    write_part(document, "What", text);
}

static void write_document(struct document *document, const struct report *report,
                           const struct stream_state *state)
{
    struct buffer text = {0};
    append_title(&text, report);
    if (!state->has_reports)
        document_open(document, text.data);
    document_heading(document, 1, "%s", text.data);
    buffer_clear(&text);
    struct verdict verdict = verdict_to_report(NULL, &report->from);
    write_verdict(document, report, &verdict, &text);
    if (verdict.findings.count)
        document_heading(document, 2, "Findings");
    for (size_t i = 0; i < verdict.findings.count && i < MOST_FINDINGS; i++)
        write_finding(document, &report->from, &verdict.findings.list[i], &text);
    if (verdict.findings.count > MOST_FINDINGS)
        document_paragraph(document, "Not listed", "%zu lesser findings.",
                           verdict.findings.count - MOST_FINDINGS);
    if (verdict.notes.count)
        document_heading(document, 2, "Likely harmless");
    write_gaps(document, "Note", &verdict.notes, &text);
    verdict_free(&verdict);
    buffer_free(&text);
    if (report->journal) {
        document_episodes(document, report);
        document_stretches(document, report);
        document_plots(document, report);
    }
    document_traffic(document, report);
    document_queues(document, report);
    document_system(document, report);
    document_events(document, report);
    document_counters(document, report);
}

static void write_markdown(struct buffer *out, const struct report *report,
                           struct stream_state *state)
{
    write_document(&(struct document){.out = out, .markup = MARKUP_MARKDOWN}, report, state);
}

static void write_html(struct buffer *out, const struct report *report, struct stream_state *state)
{
    write_document(&(struct document){.out = out, .markup = MARKUP_HTML}, report, state);
}

static int resume(struct stream_state *state, bool is_ours, struct error *error)
{
    state->has_reports = true;
    return is_ours ? 0 : FAIL(error, "it is not one of our documents");
}

static int resume_markdown(struct stream_state *state, const char *first_line, struct error *error)
{
    return resume(state, strcmp(first_line, MARKDOWN_OPENING) == 0, error);
}

static int resume_html(struct stream_state *state, const char *first_line, struct error *error)
{
    return resume(state, strcmp(first_line, HTML_OPENING) == 0, error);
}

const struct report_format markdown_format = {
    .name = "markdown",
    .extensions = {".md"},
    .holds_events = true,
    .is_document = true,
    .resume = resume_markdown,
    .write = write_markdown,
};

const struct report_format html_format = {
    .name = "html",
    .extensions = {".html"},
    .holds_events = true,
    .is_document = true,
    .resume = resume_html,
    .write = write_html,
};
