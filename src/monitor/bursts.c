#include "monitor/bursts.h"

#include <string.h>

#include "util/alloc.h"

void burst_list_add(struct burst_list *bursts, const struct frame *frame)
{
    for (size_t i = 0; i < frame->burst_count; i++) {
        if (bursts->count == MAX_KEPT_BURSTS) {
            bursts->count /= 2;
            bursts->forgotten += bursts->count;
            bursts->forgotten_until = bursts->list[bursts->count - 1].told_at;
            memcpy(bursts->list, bursts->list + bursts->count,
                   bursts->count * sizeof *bursts->list);
        }
        uint64_t number = bursts->forgotten + bursts->count + 1;
        *APPEND(bursts->list, bursts->count, bursts->capacity) =
            (struct kept_burst){frame->bursts[i], number, frame->time};
    }
}

size_t burst_list_after(const struct burst_list *bursts, int64_t time)
{
    size_t first = bursts->count;
    while (first > 0 && bursts->list[first - 1].told_at > time)
        first--;
    return first;
}

bool burst_list_is_whole(const struct burst_list *bursts, int64_t time)
{
    return !bursts->forgotten || bursts->forgotten_until <= time;
}
