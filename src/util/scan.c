#include "util/scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"

bool scan_number(const char **text, size_t fewest, size_t most, int *number)
{
    size_t length = strspn(*text, DIGITS);
    if (length < fewest || length > most)
        return false;
    *number = (int)strtol(*text, NULL, 10);
    *text += length;
    return true;
}

bool scan_one_of(const char **text, const char *characters)
{
    bool found = **text && strchr(characters, **text);
    *text += found;
    return found;
}

int64_t scan_fraction(const char **text)
{
    int64_t fraction = 0;
    for (int64_t worth = SECOND / 10; isdigit((unsigned char)**text); worth /= 10)
        fraction += worth * (*(*text)++ - '0');
    return fraction;
}

bool scan_clock(const char **text, struct scanned_time *time)
{
    const char *at = *text;
    *time = (struct scanned_time){0};
    if (!scan_number(&at, 1, 2, &time->hour) || !scan_one_of(&at, ":") ||
        !scan_number(&at, 2, 2, &time->minute))
        return false;
    time->has_second = scan_one_of(&at, ":");
    if (time->has_second && !scan_number(&at, 2, 2, &time->second))
        return false;
    *text = at;
    return true;
}

bool scan_utc_offset(const char **text, struct scanned_time *offset)
{
    const char *at = *text;
    *offset = (struct scanned_time){.is_negative = *at == '-'};
    if (!scan_one_of(&at, "+-"))
        return false;
    if (scan_number(&at, 4, 4, &offset->hour)) {
        offset->minute = offset->hour % 100;
        offset->hour /= 100;
    } else if (!scan_number(&at, 2, 2, &offset->hour) ||
               (scan_one_of(&at, ":") && !scan_number(&at, 2, 2, &offset->minute))) {
        return false;
    }
    *text = at;
    return true;
}

int scanned_seconds(struct scanned_time time)
{
    return (time.is_negative ? -1 : 1) * (time.hour * 3600 + time.minute * 60 + time.second);
}
