/* The sections of a run's document. Each leaves itself out if it has nothing to say. */
#ifndef OUTPUT_DOCUMENT_SECTIONS_H
#define OUTPUT_DOCUMENT_SECTIONS_H

#include "output/document/document.h"
#include "output/report.h"

/* These need the report's journal. */
void document_episodes(struct document *document, const struct report *report);
void document_stretches(struct document *document, const struct report *report);
void document_plots(struct document *document, const struct report *report);

void document_traffic(struct document *document, const struct report *report);
void document_queues(struct document *document, const struct report *report);
/* The host, and each device's driver, firmware and settings. */
void document_system(struct document *document, const struct report *report);
void document_counters(struct document *document, const struct report *report);
void document_events(struct document *document, const struct report *report);

#endif
