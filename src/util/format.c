#include "util/format.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/alloc.h"
#include "util/clock.h"

static const struct {
    const char *suffix;
    int64_t length;
} time_units[] = {
    {"h", 3600 * SECOND}, {"m", 60 * SECOND},  {"s", SECOND},
    {"ms", MILLISECOND},  {"us", MICROSECOND}, {"", SECOND},
};

struct short_text format_short(const char *format, ...)
{
    struct short_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct short_text format_joined(const char *first, const char *second, const char *third)
{
    struct short_text result;
    const char *const parts[] = {first, second, third};
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (const char *at = parts[i]; *at && length + 1 < sizeof result.text; at++)
            result.text[length++] = *at;
    result.text[length] = '\0';
    return result;
}

struct short_text format_si(double value, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    if (value == 0 && !signbit(value))
        return format_joined("0", unit ? " " : "", unit ? unit : "");
    size_t prefix = 0;
    for (; fabs(value) >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        value /= 1000;
    double size = fabs(value);
    int decimals = (size < 99.95) + (size < 9.995);
    if (prefix == 0 && value == floor(value))
        decimals = 0;
    else if (size < 0.005)
        return format_short("<0.01%s%s", unit ? " " : "", unit ? unit : "");
    return format_short("%.*f%s%s%s", decimals, value, unit ? " " : "", prefixes[prefix],
                        unit ? unit : "");
}

/* A report has these by the hundred thousand, which is too many for printf(). */
struct short_text format_integer(uint64_t value)
{
    struct short_text result = {{0}};
    size_t length = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        length++;
    for (; length > 0; value /= 10)
        result.text[--length] = (char)('0' + value % 10);
    return result;
}

struct short_text format_grouped(uint64_t value)
{
    struct short_text digits = format_integer(value);
    struct short_text result = {{0}};
    size_t length = strlen(digits.text);
    for (size_t i = 0, out = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            result.text[out++] = ',';
        result.text[out++] = digits.text[i];
    }
    return result;
}

struct short_text format_decimal(double value)
{
    if (value == 0 && !signbit(value))
        return (struct short_text){"0.0"};
    struct short_text result = format_short("%.*f", fabs(value) < 1 ? 9 : 3, value);
    size_t length = strlen(result.text);
    while (length > 2 && result.text[length - 1] == '0' && result.text[length - 2] != '.')
        result.text[--length] = '\0';
    return result;
}

struct short_text format_duration(int64_t nanoseconds)
{
    for (size_t i = 0; time_units[i].suffix[0]; i++) {
        int64_t length = time_units[i].length;
        if (nanoseconds >= length && (length <= SECOND || nanoseconds % length == 0))
            return format_short("%.6g%s", (double)nanoseconds / (double)length,
                                time_units[i].suffix);
    }
    return format_short("0s");
}

struct short_text format_brief_time(double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    if (isnan(nanoseconds))
        return format_short("-");
    for (; nanoseconds >= 999.5 && unit + 1 < sizeof units / sizeof units[0]; unit++)
        nanoseconds /= 1000;
    return format_short("%s %s", format_si(nanoseconds, NULL).text, units[unit]);
}

struct short_text format_age(int64_t nanoseconds)
{
    int64_t seconds = nanoseconds / SECOND;
    if (seconds < 60)
        return format_short("%" PRId64 "s", seconds);
    if (seconds < 3600)
        return format_short("%" PRId64 "m%02" PRId64 "s", seconds / 60, seconds % 60);
    if (seconds < 86400)
        return format_short("%" PRId64 "h%02" PRId64 "m", seconds / 3600, seconds / 60 % 60);
    return format_short("%" PRId64 "d%02" PRId64 "h", seconds / 86400, seconds / 3600 % 24);
}

struct short_text format_span(int64_t nanoseconds)
{
    return (nanoseconds < 10 * SECOND ? format_duration : format_age)(nanoseconds);
}

struct short_text format_utc(int64_t wall)
{
    if (wall == NO_WALL_TIME)
        return (struct short_text){""};
    time_t seconds = (time_t)(wall / SECOND);
    struct tm parts;
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    return format_short("%s.%06" PRId64 "Z", date, wall % SECOND / MICROSECOND);
}

struct short_text format_local(int64_t wall, const char *format)
{
    time_t seconds = (time_t)(wall / SECOND);
    struct tm parts;
    struct short_text result = {{0}};
    if (wall != NO_WALL_TIME)
        strftime(result.text, sizeof result.text, format, localtime_r(&seconds, &parts));
    return result;
}

/* Returns what follows the number, or NULL. Unlike strtold alone, refuses "inf" and hex. */
static const char *parse_decimal(const char *text, long double *value)
{
    char *end;
    *value = strtold(text, &end);
    size_t length = (size_t)(end - text);
    return length > 0 && strspn(text, "+-.0123456789eE") >= length && isfinite(*value) ? end : NULL;
}

bool parse_duration(const char *text, int64_t *nanoseconds)
{
    long double number;
    const char *suffix = parse_decimal(text, &number);
    for (size_t i = 0; suffix && i < COUNT_OF(time_units); i++) {
        long double length = number * (long double)time_units[i].length;
        if (strcmp(suffix, time_units[i].suffix) == 0 && length >= 0 && length < 0x1p62L) {
            *nanoseconds = llroundl(length);
            return true;
        }
    }
    return false;
}

bool parse_si(const char *text, long double *value)
{
    static const char prefixes[] = "kmgtp";
    const char *suffix = parse_decimal(text, value);
    if (!suffix || !*suffix)
        return suffix != NULL;
    const char *prefix = strchr(prefixes, tolower((unsigned char)*suffix));
    if (!prefix || suffix[1])
        return false;
    /* Scaling in decimal keeps 1.001k at exactly 1001. */
    struct short_text scaled =
        format_short("%.*se%d", (int)(suffix - text), text, 3 * (int)(prefix - prefixes + 1));
    const char *rest = parse_decimal(scaled.text, value);
    return rest && !*rest;
}
