/* The sockets behind a finding. */
#ifndef ANALYSIS_LOSS_NAMED_SOCKETS_H
#define ANALYSIS_LOSS_NAMED_SOCKETS_H

#include "analysis/loss/finding.h"

enum { MAX_SOCKETS_NAMED = 3, SOCKET_NAME_SIZE = 2 * ITEM_TEXT_SIZE };

struct named_socket {
    char name[SOCKET_NAME_SIZE];
    uint64_t drops;  /* since the mark */
    uint64_t limit;  /* its receive buffer, or a listener's backlog; 0 if not known */
    bool fits_cause; /* as a listener does whose queue was seen full, for an overflow */
};

/* Those that have dropped for this cause, open or closed, the likeliest first. Returns how many. */
size_t finding_sockets(const struct baseline_view *from, const struct finding *finding,
                       struct named_socket sockets[MAX_SOCKETS_NAMED]);

#endif
