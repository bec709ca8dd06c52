/* What the unit tests share. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "query/rows.h"
#include "util/alloc.h"
#include "util/clock.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);                           \
    }
#define CASE cmocka_unit_test

#define assert_near(actual, expected, tolerance)                                                   \
    check_near((actual), (expected), (tolerance), __FILE__, __LINE__)
/* The tolerance is relative. */
void check_near(double actual, double expected, double tolerance, const char *file, int line);

/* The same seed gives the same numbers everywhere. */
uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t limit);

/* A monitor of one device, "eth0", fed with counters that a test makes up. */
struct rig {
    struct monitor *monitor;
    struct stat_meter *meter;
    struct stat_layout *layout;
    struct device device;
    struct device_details details;
    struct meter_context context;
    int64_t time;
    bool device_gone;
};

/* The names are read as a driver's, and end with NULL. */
struct rig rig_start(const char *const *names);
void rig_stop(struct rig *rig);
/* One interval later. With no values the source is stale; with a name the frame is that mark. */
void rig_frame(struct rig *rig, const uint64_t *values, const char *mark);
struct baseline_view rig_from(const struct rig *rig, const char *mark);
struct row rig_row(const struct rig *rig, const char *mark, const char *name);

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define VALUES(...) ((const uint64_t[]){__VA_ARGS__})

#endif
