/* The meanings that the name reader gives to a driver's counters. */
#include "support.h"

#include "names/names.h"
#include "util/format.h"

enum { LONGEST_TEXT = 150 };

/* Of the last name, after the others have been read. */
static const char *meaning_of(const char *driver, const char *const *names)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    struct name_reader reader = name_reader_start(layout, driver);
    for (; *names; names++)
        name_reader_add(&reader, *names, strlen(*names), 0);
    name_reader_finish(&reader);
    const char *meaning = layout->stats[layout->count - 1].meaning;
    stat_layout_unref(layout);
    return meaning;
}

static void check(const char *driver, const char *const *names, const char *words)
{
    const char *meaning = meaning_of(driver, names);
    if (!meaning || !strstr(meaning, words))
        fail_msg("%s %s: no \"%s\" in: %s", driver, names[0], words, meaning ? meaning : "nothing");
}

TEST(each_driver_has_its_own_name_for_a_full_ring)
{
    check("mlx5_core", NAMES("rx_out_of_buffer"), "no free buffer");
    check("ice", NAMES("rx_dropped"), "no free buffer");
    check("i40e", NAMES("rx_missed_errors"), "no free buffer");
    check("ixgbe", NAMES("rx_no_dma_resources"), "no free buffer");
    check("igb", NAMES("rx_queue_3_drops"), "no free buffer");
    check("bnxt_en", NAMES("[12]: rx_discards"), "no free buffer");
    check("gve", NAMES("rx_no_buffers_posted[1]"), "no free buffer");
    check("sfc", NAMES("port_rx_nodesc_drops"), "no free buffer");
    check("vmxnet3", NAMES("Rx Queue#", "  pkts rx OOB"), "out of buffers");
}

TEST(one_name_means_different_things_to_different_drivers)
{
    check("ixgbe", NAMES("rx_missed_errors"), "NIC's own buffer");
    check("ixgbe", NAMES("rx_frame_errors"), "never filled in");
    check("igb", NAMES("rx_frame_errors"), "byte boundary");
}

TEST(nothing_is_claimed_of_an_unknown_driver_or_name)
{
    assert_null(meaning_of("", NAMES("rx_crc_errors")));
    assert_null(meaning_of("igbvf", NAMES("rx_crc_errors")));
    assert_null(meaning_of("mlx5_core", NAMES("rx_novel_drop_packets")));
}

TEST(a_repeated_name_has_its_own_meaning)
{
    check("vmxnet3", NAMES("Tx Queue#", "giant hdr"), "Real loss");
    check("vmxnet3", NAMES("Tx Queue#", "giant hdr", "giant hdr"), "not counted as a loss");
}

TEST(remembered_meanings_are_those_that_a_search_finds)
{
    struct meanings meanings;
    meanings_select(&meanings, "ena");
    const char *expected = meaning_of("ena", NAMES("queue_0_tx_missed_tx"));
    assert_non_null(expected);
    /* The unknown names are many enough to take every slot in turn. */
    for (int i = 0; i < 26 * 26 * 4; i++) {
        struct short_text known = format_short("queue_%d_tx_missed_tx", i);
        struct short_text unknown = format_short("%c%c_%d", 'a' + i % 26, 'a' + i / 26 % 26, i);
        assert_ptr_equal(meanings_find(&meanings, known.text), expected);
        assert_null(meanings_find(&meanings, unknown.text));
    }
}

/* Takes the first alternative off `*pattern`, and returns a text that it matches. */
static struct short_text next_example(const char **pattern)
{
    int length = (int)strcspn(*pattern, "|");
    struct short_text example = format_short("%.*s", length, *pattern);
    *pattern += length + ((*pattern)[length] == '|');
    for (char *at = example.text; (at = strpbrk(at, "*%")); at++)
        *at = *at == '*' ? '~' : '7';
    return example;
}

static bool is_reachable(const struct meaning *entry, const char *name)
{
    for (const char *drivers = entry->drivers; *drivers;)
        if (meaning_of(next_example(&drivers).text, NAMES(name)) == entry->text)
            return true;
    return false;
}

TEST(every_entry_is_short_and_none_is_hidden_by_another)
{
    for (const struct meaning_table *const *table = meaning_tables; *table; table++) {
        for (size_t i = 0; i < (*table)->count; i++) {
            const struct meaning *entry = &(*table)->entries[i];
            assert_in_range(strlen(entry->text), 1, LONGEST_TEXT);
            assert_null(strpbrk(entry->names, "0123456789"));
            for (const char *names = entry->names; *names;) {
                struct short_text name = next_example(&names);
                if (!is_reachable(entry, name.text))
                    fail_msg("%s of %s is hidden", name.text, entry->drivers);
            }
        }
    }
}

RUN_TESTS(CASE(each_driver_has_its_own_name_for_a_full_ring),
          CASE(one_name_means_different_things_to_different_drivers),
          CASE(nothing_is_claimed_of_an_unknown_driver_or_name),
          CASE(a_repeated_name_has_its_own_meaning),
          CASE(remembered_meanings_are_those_that_a_search_finds),
          CASE(every_entry_is_short_and_none_is_hidden_by_another))
