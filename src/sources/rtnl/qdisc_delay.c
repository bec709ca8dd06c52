#include "sources/rtnl/qdisc_delay.h"

#include <math.h>

#include "util/clock.h"

/* Over less time, bundles that leave one by one make the rate jump. */
#define SHORTEST_MEASUREMENT (250 * MILLISECOND)
/* A few paced packets may be found waiting at every reading of a queue that is mostly empty. */
enum { SMALLEST_MEASURED_BACKLOG = 10000 };

void qdisc_delay_update(struct qdisc_delay *delay, int64_t now, uint64_t bytes, uint64_t backlog,
                        uint64_t rate_limit)
{
    if (backlog < SMALLEST_MEASURED_BACKLOG || !delay->since || bytes < delay->bytes_then) {
        delay->since = backlog < SMALLEST_MEASURED_BACKLOG ? 0 : now;
        delay->bytes_then = bytes;
        delay->bytes_a_second = 0;
    }
    double waited = delay->since ? (double)(now - delay->since) / SECOND : 0;
    bool is_measured = waited >= (double)SHORTEST_MEASUREMENT / SECOND;
    if (is_measured && bytes > delay->bytes_then) {
        delay->bytes_a_second = (double)(bytes - delay->bytes_then) / waited;
        delay->since = now;
        delay->bytes_then = bytes;
    }
    /* With a backlog a shaper sends at its rate, unless what is below it is slower. */
    double rate = delay->bytes_a_second;
    if (rate_limit && (rate == 0 || rate > (double)rate_limit / 2))
        rate = (double)rate_limit;
    double seconds = rate > 0 ? (double)backlog / rate : 0;
    /* If nothing has left, what is in it has waited all that time. */
    if (is_measured && delay->since != now)
        seconds = fmax(seconds, waited);
    delay->milliseconds = (uint32_t)fmin(1000 * seconds, INT32_MAX);
    delay->has_stood |= delay->milliseconds > 0;
}
