/* A report, and the formats that it can be written in. */
#ifndef OUTPUT_REPORT_H
#define OUTPUT_REPORT_H

#include "analysis/tree/tree.h"
#include "query/rows.h"
#include "util/format.h"

struct exporter;
struct journal;
struct loss_cache;
struct origin;

struct report {
    struct baseline_view from;
    const struct row_query *query;
    const struct rows *rows;
    const struct tree *tree; /* or NULL */
    const struct event_list *events;
    const char *namespace_name;
    const int64_t *previous_time;  /* of the report before, if the stream may not have had it */
    struct exporter *exporter;     /* for prometheus_format */
    struct loss_cache *losses;     /* or NULL */
    const struct journal *journal; /* of a report that sums up a run; else NULL */
    const struct origin *origin;   /* NULL if it is not known */
    const uint64_t *missed;        /* how many reports a log has missed in all; else NULL */
    bool is_for_documents;         /* then it goes to no other log */
    bool with_idle;                /* in text; the other formats always have idle stats */
    bool is_closing;               /* it sums up a run, so its text ends with the verdict again */
    bool with_meanings, with_wire;
};

enum { MAX_CSV_COLUMNS = 40 };

/* What a format remembers of the file or stream that it writes to. All zeros is a new one. */
struct stream_state {
    bool has_reports;
    int64_t reported_until; /* the time of the frame that the latest was of */
    uint8_t csv_columns[MAX_CSV_COLUMNS];
    size_t csv_column_count; /* 0 until there is a header of stats */
    bool csv_holds_tree, csv_tree_lacks_verdict;
};

struct exposition;

struct report_format {
    const char *name;
    const char *extensions[3];
    bool holds_events;
    bool is_document; /* it takes one report, at the end of a run */
    /* For a format whose file holds only the latest report, which is written from these. */
    void (*gather)(struct exposition *metrics, const struct report *report);
    /* Optional: learns from an existing file's first line, or refuses it. Returns 0 or -1. */
    int (*resume)(struct stream_state *state, const char *first_line, struct error *error);
    /* Optional, for a binary format: refuses a file by its first bytes. Returns 0 or -1. */
    int (*check_signature)(const void *start, size_t size, struct error *error);
    size_t signature_size;
    /* Optional: keeps other writers off an open file. False if there is one already. */
    bool (*lock)(int descriptor);
    /* Optional: refuses a report that it cannot hold. Returns 0 or -1. */
    int (*check)(const struct report *report, struct error *error);
    /* NULL for a format that takes frames rather than reports. */
    void (*write)(struct buffer *out, const struct report *report, struct stream_state *state);
};

extern const struct report_format text_format, json_format, csv_format, prometheus_format,
    raw_format, markdown_format, html_format;

/* For logs only. */
extern const struct report_format recording_format;

/* True for a CSV file whose header has no column for wire rates. */
bool csv_lacks_wire_rate(const struct stream_state *state);
/* Fails for a CSV file of stats if a tree is to be written, and the other way round. */
int csv_check_contents(const struct stream_state *state, bool of_tree, struct error *error);

/* The bursts for this report: those since the stream's previous one, or else since the baseline. */
struct report_bursts {
    const struct kept_burst *list;
    size_t count;
    bool is_whole; /* otherwise there were too many to keep */
};

struct report_bursts report_take_bursts(const struct report *report, struct stream_state *state);

/* A figure as all formats spell it: an exact integer or a plain decimal. Empty if absent. */
struct short_text report_figure(const struct row *row, enum row_measure measure);

/* A row of CSV that is no stat, but one figure of a burst, an episode or a stretch. */
struct csv_fact {
    int64_t wall;
    const char *device, *source, *instance, *name;
    enum stat_dir dir;
    int32_t queue;
    struct short_text value;
    bool is_lower_bound;
};

struct csv_facts;

void csv_append_fact(const struct csv_facts *facts, const struct csv_fact *fact);
/* Quotes it where need be, and keeps a spreadsheet from taking it for a formula. */
void csv_append_text(struct buffer *out, const char *text);

/* output/episodes has these parts. The report must have a journal. */
void journal_write_text(struct buffer *out, const struct report *report);
void journal_write_json(struct buffer *out, const struct report *report);
void journal_write_csv(const struct csv_facts *facts, const struct report *report);
void bursts_write_csv(const struct csv_facts *facts, struct report_bursts bursts);

#endif
