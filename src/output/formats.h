/* Finds a report format by its name or by the name of a file. */
#ifndef OUTPUT_FORMATS_H
#define OUTPUT_FORMATS_H

#include "output/report.h"

/* From 0 on, and then NULL. */
const struct report_format *report_format_at(size_t index);
/* Both give NULL, and an error that lists the choices, if there is no such format. */
const struct report_format *report_format_named(const char *name, struct error *error);
const struct report_format *report_format_of_file(const char *path, struct error *error);

#endif
