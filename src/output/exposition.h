/* Prometheus's text format: series are gathered in any order, and written family by family. */
#ifndef OUTPUT_EXPOSITION_H
#define OUTPUT_EXPOSITION_H

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

enum metric_type { METRIC_COUNTER, METRIC_GAUGE, METRIC_HISTOGRAM };

/* The help is static, and the name must last until the last series has been given. */
struct metric_family {
    const char *name;
    enum metric_type type;
    const char *help;
};

#define COUNTER(name, help) ((struct metric_family){"nicstat_" name, METRIC_COUNTER, (help)})
#define GAUGE(name, help) ((struct metric_family){"nicstat_" name, METRIC_GAUGE, (help)})

enum { RECENT_LABELS = 251, RECENT_NAMES = 1021 };

struct metric_bucket {
    uint64_t high; /* UINT64_MAX if it is open-ended */
    uint64_t count;
};

/* All zeros is empty. It is quickest when each family's series come roughly in order of labels. */
struct exposition {
    struct exposed_family *families;
    size_t count, capacity;
    size_t next_family, next_series;       /* to be written */
    struct stat_layout *names;             /* finds a family by its name */
    struct buffer text;                    /* the labels and the values of the series, as strings */
    uint32_t recent_labels[RECENT_LABELS]; /* places in that, by a hash */
    struct recent_order {
        uint32_t left, right;
        bool is_after;
    } recent_orders[RECENT_LABELS];
    struct recent_name {
        const char *name;
        size_t family;
    } recent_names[RECENT_NAMES]; /* by address, as devices share their names */
};

/* Appends name="value" to a list of labels, unless the value is NULL or empty. */
void labels_add(struct buffer *labels, const char *name, const char *value);
/* Appends labels that labels_add() made. */
void labels_join(struct buffer *labels, const char *more);

void expose(struct exposition *exposition, struct metric_family family, const char *labels,
            const char *value);
/* The buckets rise, and each has its own count. */
void expose_histogram(struct exposition *exposition, struct metric_family family,
                      const char *labels, const struct metric_bucket *buckets, size_t count);

/* Writes on, until `out` has `size` bytes. False if nothing was left. */
bool exposition_write_part(struct exposition *exposition, struct buffer *out, size_t size);
/* Leaves it empty. */
void exposition_free(struct exposition *exposition);
/* Writes it and frees it. */
void exposition_finish(struct exposition *exposition, struct buffer *out);

#endif
