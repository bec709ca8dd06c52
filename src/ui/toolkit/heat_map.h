/* A cell for each of many numbered things, such as queues, whose height and colour show its load.
 */
#ifndef UI_TOOLKIT_HEAT_MAP_H
#define UI_TOOLKIT_HEAT_MAP_H

#include <stddef.h>

#include "ui/toolkit/draw.h"

struct heat_cell {
    int32_t number;
    uint64_t key;
    double load; /* NAN if unknown */
    bool has_drops;
};

/* Its cells are in order of number. */
struct heat_band {
    const char *name;
    enum role role;
    struct heat_cell *cells;
    size_t count, capacity;
};

/* Takes the lines that it needs off the area, at most `most_lines`, and returns them. */
struct area heat_map_reserve(struct area *area, const struct heat_band *bands, size_t count,
                             int most_lines);
/* Each band is scaled to its own highest load. `measure` names the load; `cursor` is a cell's key.
 */
void heat_map_draw(struct area area, const struct heat_band *bands, size_t count,
                   const char *measure, uint64_t cursor);

#endif
