/* The verdict's part of a report, in each format. */
#ifndef OUTPUT_VERDICT_PARTS_H
#define OUTPUT_VERDICT_PARTS_H

#include "analysis/loss/ledger.h"
#include "output/exposition.h"
#include "output/verdict/reported.h"

/* The verdict's line, the losses, the gaps and the warnings. */
void verdict_write_text(struct buffer *out, const struct baseline_view *from,
                        const struct verdict *verdict);
/* The last line of a report that sums up a run. */
void verdict_write_closing(struct buffer *out, const struct verdict *verdict);

/* The members `verdict`, `losses` and `warnings`. */
void verdict_write_json(struct buffer *out, const struct baseline_view *from,
                        const struct verdict *verdict);

enum { VERDICT_CSV_COLUMNS = 11 };

extern const char *const verdict_csv_headings[VERDICT_CSV_COLUMNS];
/* Appends it unquoted. */
void verdict_append_cell(struct buffer *out, const struct verdict *verdict, size_t column);

/* The labels of every account of a ledger, in the order of their series. All devices share them. */
struct account_labels {
    struct labelled_account {
        enum stat_dir dir;
        enum loss_stage stage;
        size_t intent;
        char labels[64];
    } list[2 * STAGE_COUNT * ONLY_A_WARNING];
};

void account_labels_fill(struct account_labels *all);

/* In each of these, every series begins with `labels`. The second adds to them. */
void verdict_expose(struct exposition *exposition, const char *labels,
                    const struct verdict *verdict);
void verdict_expose_ledger(struct exposition *exposition, struct buffer *labels,
                           const struct account_labels *all, const struct loss_ledger *ledger);

#endif
