/* The limits that take too much memory to reach with the real program. */
#include "support.h"

#include "import/transcript.h"

static int read_two_dumps(uint64_t held_already, struct error *error)
{
    char text[] = "NIC statistics:\na: 1\nNIC statistics:\na: 2\n";
    struct dumps dumps = {.held = held_already};
    struct transcript saved = {.file = fmemopen(text, strlen(text), "r"), .path = "saved"};
    int result = transcript_read(&dumps, saved, error);
    dumps_free(&dumps);
    return result;
}

TEST(dumps_are_refused_once_they_take_4_gib)
{
    const uint64_t limit = UINT64_C(4) << 30;
    struct error error;
    assert_int_equal(read_two_dumps(limit - 1000, &error), 0);
    assert_int_equal(read_two_dumps(limit - 10, &error), -1);
    assert_non_null(strstr(error.text, "saved:4: the dumps so far take over 4 GiB"));
}

RUN_TESTS(CASE(dumps_are_refused_once_they_take_4_gib))
