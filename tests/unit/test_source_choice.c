/* Which sources a run reads, from a registry of the test's own. */
#include "support.h"

#include "options/targets.h"

static const struct source usual = {.name = "usual"};
static const struct source optional = {.name = "optional", .off_by_default = true};
static const struct source targeted = {.name = "targeted", .needs_target = true};

const struct source *const source_registry[] = {&usual, &optional, &targeted, NULL};

TEST(a_source_that_is_off_by_default_runs_only_when_named)
{
    const struct source *sources[COUNT_OF(source_registry)] = {0};
    const struct source *fast_sources[COUNT_OF(source_registry)] = {0};
    options_settle_targets(&(struct options){.sources = sources, .fast_sources = fast_sources});
    assert_ptr_equal(sources[0], &usual);
    assert_ptr_equal(sources[1], &targeted);
    assert_null(sources[2]);

    const struct source *named[COUNT_OF(source_registry)] = {[1] = &optional};
    options_settle_targets(&(struct options){.sources = named, .fast_sources = fast_sources});
    assert_ptr_equal(named[0], &optional);
    assert_null(named[1]);
}

RUN_TESTS(CASE(a_source_that_is_off_by_default_runs_only_when_named))
