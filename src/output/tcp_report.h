/* TCP's part of a report, in each format. */
#ifndef OUTPUT_TCP_REPORT_H
#define OUTPUT_TCP_REPORT_H

#include "output/exposition.h"
#include "query/row.h"

/* Nothing unless TCP has retransmitted or stalled. */
void tcp_write_text(struct buffer *out, const struct baseline_view *from);
/* The member `tcp`. */
void tcp_write_json(struct buffer *out, const struct baseline_view *from);
/* The totals, and never a connection. Every series has `labels`. */
void tcp_expose(struct exposition *exposition, const char *labels,
                const struct baseline_view *from);

#endif
