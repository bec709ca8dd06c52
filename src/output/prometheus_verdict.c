#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "output/verdict_parts.h"
#include "util/alloc.h"
#include "util/text.h"

static const char *const intended[] = {
    [HARMFUL] = "no", [PERHAPS_INTENDED] = "maybe", [INTENDED] = "yes"};

struct series {
    struct exposition *exposition;
    const char *first_labels;
    struct buffer labels; /* of the next, after the first ones */
};

static void put(struct series *series, struct metric_family family, struct short_text value)
{
    struct buffer all = {0};
    buffer_puts(&all, series->first_labels);
    labels_join(&all, buffer_text(&series->labels));
    expose(series->exposition, family, buffer_text(&all), value.text);
    buffer_free(&all);
    buffer_clear(&series->labels);
}

static void label_cause(struct series *series, const struct cause *cause)
{
    labels_add(&series->labels, "direction", stat_dir_name(cause->dir));
    labels_add(&series->labels, "reason", cause_reason(cause));
    labels_add(&series->labels, "intended", intended[cause->intent]);
    labels_add(&series->labels, "unit", loss_unit_name(cause_unit(cause)));
}

static bool have_same_labels(const struct cause *one, const struct cause *other)
{
    return one->dir == other->dir && one->intent == other->intent &&
           cause_unit(one) == cause_unit(other) &&
           strcmp(cause_reason(one), cause_reason(other)) == 0;
}

/* With `has_zeros`, every kind has a series, so that a rule can see one rise. */
static void put_gaps(struct series *series, struct metric_family family, const struct gaps *gaps,
                     bool has_zeros)
{
    uint64_t counts[GAP_KIND_COUNT] = {0};
    for (size_t i = 0; i < gaps->count; i++)
        counts[gaps->list[i].kind]++;
    for (enum gap_kind kind = 0; kind < GAP_KIND_COUNT; kind++) {
        if (!counts[kind] && !has_zeros)
            continue;
        labels_add(&series->labels, "kind", gap_kind_name(kind));
        put(series, family, format_integer(counts[kind]));
    }
}

static bool shares_series(const struct finding *one, const struct finding *other)
{
    return strcmp(one->device_state->label, other->device_state->label) == 0 &&
           have_same_labels(cause_of(one), cause_of(other));
}

static uint64_t label_hash(const struct finding *finding)
{
    const char *label = finding->device_state->label;
    return hash_bytes(HASH_START, label, strlen(label));
}

static void put_shares(struct series *series, const struct findings *findings)
{
    const char *of_run = series->first_labels;
    struct index by_label = {0};
    index_reset(&by_label, findings->count);
    for (size_t i = 0; i < findings->count; i++)
        index_add(&by_label, label_hash(&findings->list[i]), i);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (cause_of(finding)->intent == ONLY_A_WARNING || finding->device_state->removed)
            continue;
        double share = 0;
        FOR_EACH_PLACE(at, &by_label, label_hash(finding))
            if (shares_series(finding, &findings->list[at.place]))
                share += at.place < i ? NAN : findings->list[at.place].share;
        if (!isfinite(share))
            continue;
        /* Its namespace takes the place of the run's, which is the only label that all share. */
        const char *netns = device_state_netns(finding->device_state);
        series->first_labels = netns ? "" : of_run;
        labels_add(&series->labels, "netns", netns);
        labels_add(&series->labels, "device", device_state_bare_name(finding->device_state));
        label_cause(series, cause_of(finding));
        put(series, GAUGE("loss_ratio", "A loss's share of the traffic, over the whole run."),
            format_decimal(share));
    }
    index_free(&by_label);
    series->first_labels = of_run;
}

void verdict_expose(struct exposition *exposition, const char *labels,
                    const struct verdict *verdict)
{
    struct series series = {exposition, labels, {0}};
    for (enum verdict_state state = VERDICT_CLEAN; state <= VERDICT_LOSS; state++) {
        labels_add(&series.labels, "state", verdict_state_name(state));
        put(&series, GAUGE("verdict", "1 for the verdict on the whole run, and 0 for the others."),
            format_integer(state == verdict->state));
    }
    const struct {
        const char *name;
        uint64_t packets;
    } counts[] = {{"harmful", verdict->harmful},
                  {"unclear", verdict->unclear},
                  {"intended", verdict->intended},
                  {"elsewhere", verdict->elsewhere},
                  {"at_most", verdict->at_most}};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        labels_add(&series.labels, "figure", counts[i].name);
        put(&series, GAUGE("verdict_packets", "The verdict's counts, over the whole run."),
            format_integer(counts[i].packets));
    }
    if (isfinite(verdict->share))
        put(&series, GAUGE("verdict_loss_ratio", "Harmful losses over the packets offered."),
            format_decimal(verdict->share));
    put_gaps(&series, GAUGE("verdict_gaps", "Signs that the count of lost packets is short."),
             &verdict->gaps, true);
    put_gaps(&series, GAUGE("verdict_notes", "Such signs that harmless traffic likely explains."),
             &verdict->notes, false);
    for (enum loss_place place = 0; place < PLACE_COUNT; place++) {
        if (!(verdict->unwatched & PLACE(place)))
            continue;
        labels_add(&series.labels, "place", loss_place_name(place));
        put(&series, GAUGE("verdict_unwatched", "1 for each place that no source covers."),
            format_integer(1));
    }
    put_shares(&series, &verdict->findings);
    buffer_free(&series.labels);
}

static void put_reasons(struct series *series, const struct loss_ledger *ledger)
{
    for (size_t cause = 0; ledger->by_cause && cause < CAUSE_COUNT; cause++) {
        uint64_t packets = 0;
        for (size_t at = 0; ledger->by_cause[cause] && at < CAUSE_COUNT; at++) {
            if (!ledger->by_cause[at] || !have_same_labels(&loss_causes[cause], &loss_causes[at]))
                continue;
            if (at < cause)
                break;
            packets += ledger->by_cause[at];
        }
        if (!packets)
            continue;
        label_cause(series, &loss_causes[cause]);
        put(series, COUNTER("lost_by_reason_total", "The same packets lost, by their reason."),
            format_integer(packets));
    }
}

static int compare_accounts(const void *a, const void *b)
{
    const struct labelled_account *left = a;
    const struct labelled_account *right = b;
    return strverscmp(left->labels, right->labels);
}

void account_labels_fill(struct account_labels *all)
{
    size_t count = 0;
    struct buffer labels = {0};
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        for (enum loss_stage stage = STAGE_WIRE; stage < STAGE_COUNT; stage++) {
            for (size_t intent = 0; intent < ONLY_A_WARNING; intent++) {
                buffer_clear(&labels);
                labels_add(&labels, "direction", stat_dir_name(dir));
                labels_add(&labels, "stage", loss_stage_name(stage));
                labels_add(&labels, "intended", intended[intent]);
                struct labelled_account *account = &all->list[count++];
                *account = (struct labelled_account){dir, stage, intent, ""};
                text_copy(account->labels, sizeof account->labels, buffer_text(&labels));
            }
        }
    }
    buffer_free(&labels);
    qsort(all->list, count, sizeof *all->list, compare_accounts);
}

void verdict_expose_ledger(struct exposition *exposition, struct buffer *labels,
                           const struct account_labels *all, const struct loss_ledger *ledger)
{
    struct series series = {exposition, buffer_text(labels), {0}};
    put_reasons(&series, ledger);
    buffer_free(&series.labels);
    size_t first_length = labels->length;
    for (size_t i = 0; i < COUNT_OF(all->list); i++) {
        const struct labelled_account *of = &all->list[i];
        const struct loss_account *account = &ledger->accounts[of->dir][of->stage][of->intent];
        if (!account->is_open)
            continue;
        labels->length = first_length;
        labels_join(labels, of->labels);
        expose(exposition, COUNTER("lost_packets_total", "Packets lost, each counted once."),
               buffer_text(labels), format_integer(account->packets).text);
    }
}
