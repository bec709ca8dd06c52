#include "import/dumps/dump_attach.h"

#include <string.h>

static bool is_tail_of(const struct dump_names *part, const struct dump_names *whole)
{
    return part->size < whole->size &&
           memcmp(part->text, whole->text + whole->size - part->size, part->size) == 0;
}

static void widen_range(const struct dump *list, size_t first, size_t end, size_t *least,
                        size_t *most)
{
    for (size_t at = first; at < end; at++) {
        *least = list[at].date_line < *least ? list[at].date_line : *least;
        *most = list[at].date_line > *most ? list[at].date_line : *most;
    }
}

static void give_dates(const struct saved_date *dates, struct dump *list, size_t first, size_t end,
                       bool dates_follow)
{
    for (size_t at = first; at < end; at++) {
        list[at].date_line += dates_follow;
        if (list[at].date_line)
            list[at].date = dates[list[at].date_line - 1];
    }
}

/* A date belongs to the dumps after it, unless the file begins with a whole dump and ends with a
 * date. */
void dump_attach_dates(struct dumps *dumps, struct file_start start, const struct saved_date *dates,
                       size_t date_count)
{
    size_t least = SIZE_MAX;
    size_t most = 0;
    widen_range(dumps->list, start.dump, dumps->count, &least, &most);
    widen_range(dumps->of_tools, start.of_tools, dumps->tool_count, &least, &most);
    bool begins_cut = start.dump + 1 < dumps->count &&
                      is_tail_of(dumps->list[start.dump].names, dumps->list[start.dump + 1].names);
    bool dates_follow = least == 0 && most < date_count && !begins_cut;
    give_dates(dates, dumps->list, start.dump, dumps->count, dates_follow);
    give_dates(dates, dumps->of_tools, start.of_tools, dumps->tool_count, dates_follow);
}

/* The same goes for `ethtool -i` output that names no interface. */
void dump_attach_infos(struct dumps *dumps, struct file_start start)
{
    for (size_t at = start.info; at < dumps->info_count; at++) {
        bool infos_follow = dumps->infos[start.info].next_dump > start.dump &&
                            dumps->infos[dumps->info_count - 1].next_dump == dumps->count;
        size_t owner = dumps->infos[at].next_dump - infos_follow;
        if (owner < dumps->count &&
            (!dumps->infos[at].interface[0] || !dumps->list[owner].interface[0]))
            dumps->list[owner].info = (int)at;
    }
}
