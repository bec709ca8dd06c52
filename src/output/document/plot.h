/* A plot over time: inline SVG in HTML, and a line of block characters in Markdown. */
#ifndef OUTPUT_DOCUMENT_PLOT_H
#define OUTPUT_DOCUMENT_PLOT_H

#include "analysis/episodes/series.h"
#include "analysis/episodes/stretches.h"
#include "output/document/document.h"

struct plot_line {
    const char *name; /* "rx", "tx" or "lost", which is drawn as bars */
    /* A second, between each point and the next; NAN if not known. */
    double rates[MAX_POINTS];
};

struct plot {
    const struct series_point *points;
    size_t point_count; /* 2 at least */
    struct plot_line lines[2];
    size_t line_count;
    const struct stretches *stretches; /* for their marks */
};

void document_plot(struct document *document, const struct plot *plot);

#endif
