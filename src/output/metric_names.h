/* The series that each stat of a layout is exported as. No two are the same. */
#ifndef OUTPUT_METRIC_NAMES_H
#define OUTPUT_METRIC_NAMES_H

#include "frame/source_role.h"
#include "output/exposition.h"
#include "stats/layout.h"

struct metric_name {
    char *family; /* NULL for a histogram's later buckets, and for a stat that is left out */
    char *labels; /* but for those of its device */
    enum metric_type type;
    int decimals;        /* its value is in units of ten to the minus this */
    int32_t next_bucket; /* of its histogram, or STAT_NONE */
};

/* Those that a stat has whatever its name. */
void metric_labels_append(struct buffer *labels, const struct source_traits *traits,
                          const struct stat_decl *decl);
/* One for each stat. */
struct metric_name *metric_names_new(const char *source, const struct stat_layout *layout);
void metric_names_free(struct metric_name *names, size_t count);

#endif
