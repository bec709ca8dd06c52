/* The `pcie` source: a NIC's PCIe link, its errors, and the NUMA node of its interrupts. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sources/api/listing.h"
#include "sources/kernel/procfs.h"
#include "sources/kernel/sysfs.h"
#include "util/alloc.h"
#include "util/format.h"

enum {
    SPEED,
    WIDTH,
    CARD_SPEED,
    CARD_WIDTH,
    SLOT_SPEED,
    SLOT_WIDTH,
    BANDWIDTH,
    NODE,
    LOCAL_CPUS,
    IRQS,
    REMOTE_IRQS,
    LEVEL_COUNT
};

#define LEVEL(name, text)                                                                          \
    {                                                                                              \
        name, .kind = STAT_GAUGE, .meaning = (text)                                                \
    }

static const struct field levels[LEVEL_COUNT] = {
    LEVEL("link_speed_mts", "The speed of each PCIe lane now, in millions of transfers a second."),
    LEVEL("link_width", "The PCIe lanes in use."),
    LEVEL("card_speed_mts", "The highest speed of a lane that the card can do."),
    LEVEL("card_width", "The lanes that the card has."),
    LEVEL("slot_speed_mts", "The highest speed of a lane that the slot can do."),
    LEVEL("slot_width", "The lanes that the slot has."),
    LEVEL("bandwidth_mbit", "What the link carries each way, in Mb/s, before PCIe's own headers."),
    LEVEL("numa_node", "The NUMA node that the card is attached to."),
    LEVEL("local_cpus", "The CPUs of that node."),
    LEVEL("irqs", "The card's interrupts that are in use."),
    LEVEL("remote_irqs", "Those that go to a CPU of another node, which is slower to serve them."),
};

/* The slot is the port above the card, which counts what it receives from the card. */
static const struct {
    const char *name, *directory;
} ends[] = {{"card", "."}, {"slot", ".."}};

static const struct {
    const char *file, *name, *meaning;
} error_files[] = {
    {"aer_dev_correctable", "aer_correctable",
     "PCIe errors that the link mended by itself. Many of them mean a poor slot or riser."},
    {"aer_dev_nonfatal", "aer_nonfatal",
     "PCIe transactions that failed. The data in them was lost."},
    {"aer_dev_fatal", "aer_fatal", "PCIe errors that broke the link, so that it had to be reset."},
};

struct pcie_source {
    struct source_paths paths;
    const struct device_list *links;
};

struct pcie_state {
    struct recheck recheck;
    struct numbers levels;
    bool owns_errors;
};

static bool find_card(struct sysfs_text *card, const struct source_paths *paths,
                      const struct device *link)
{
    return sysfs_nic_device(card, paths, link) && sysfs_has(card->text, "current_link_speed");
}

static bool pcie_is_needed(const struct source_paths *paths, const struct device_list *links)
{
    struct sysfs_text card;
    for (size_t i = 0; i < links->count; i++)
        if (find_card(&card, paths, &links->devices[i]))
            return true;
    return false;
}

static void *pcie_open(const struct source_paths *paths)
{
    return xmemdup(&(struct pcie_source){.paths = *paths}, sizeof(struct pcie_source));
}

static void pcie_prepare(void *shared, const struct device_list *devices)
{
    ((struct pcie_source *)shared)->links = devices;
}

/* A VF has no link of its own, and shows "Unknown" and a width of 0 or 255. */
static void read_link(struct numbers *numbers, size_t at, const char *card, const char *prefix)
{
    const struct sysfs_text text = sysfs_read(card, sysfs_path("%s_link_speed", prefix).text);
    char *end;
    uint64_t speed = strtoull(text.text, &end, 10) * 1000;
    speed += *end == '.' ? strtoull(end + 1, NULL, 10) * 100 : 0;
    uint64_t width;
    if (!speed || !sysfs_number(card, sysfs_path("%s_link_width", prefix).text, &width) || !width ||
        width > 32)
        return;
    numbers_set(numbers, at, speed);
    numbers_set(numbers, at + 1, width);
}

/* Up to 5 GT/s, ten bits carry eight; up to 32 GT/s, 130 carry 128; from there, 256 carry 242. */
static uint64_t bandwidth_of(uint64_t speed, uint64_t width)
{
    uint64_t raw = speed * width;
    return speed <= 5000 ? raw * 8 / 10 : speed <= 32000 ? raw * 128 / 130 : raw * 242 / 256;
}

/* From a list such as 0-7,16-23. */
static cpu_set_t cpus_of(const char *list)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (char *end; *list; list = end + (*end != '\0')) {
        unsigned long first = strtoul(list, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (; first <= last && first < CPU_SETSIZE; first++)
            CPU_SET(first, &cpus);
    }
    return cpus;
}

struct irq_count {
    const char *proc;
    cpu_set_t local;
    uint64_t all, remote;
};

static void count_irq(const char *number, void *context)
{
    struct irq_count *count = context;
    const struct sysfs_text file = sysfs_path("irq/%s/effective_affinity_list", number);
    cpu_set_t cpus = cpus_of(sysfs_read(count->proc, file.text).text);
    if (CPU_COUNT(&cpus) == 0)
        return;
    CPU_AND(&cpus, &cpus, &count->local);
    count->all++;
    count->remote += CPU_COUNT(&cpus) == 0;
}

static void read_node(struct numbers *numbers, const char *card, const char *proc)
{
    uint64_t node;
    if (!sysfs_number(card, "numa_node", &node))
        return;
    struct irq_count count = {proc, .local = cpus_of(sysfs_read(card, "local_cpulist").text)};
    numbers_set(numbers, NODE, node);
    numbers_set(numbers, LOCAL_CPUS, (uint64_t)CPU_COUNT(&count.local));
    sysfs_list(sysfs_path("%s/msi_irqs", card).text, count_irq, &count);
    if (!count.all)
        return;
    numbers_set(numbers, IRQS, count.all);
    numbers_set(numbers, REMOTE_IRQS, count.remote);
}

static void read_levels(struct numbers *numbers, const char *card, const char *proc)
{
    *numbers = (struct numbers){0};
    read_link(numbers, SPEED, card, "current");
    if (numbers_has(numbers, SPEED)) {
        read_link(numbers, CARD_SPEED, card, "max");
        read_link(numbers, SLOT_SPEED, card, "../max");
        numbers_set(numbers, BANDWIDTH,
                    bandwidth_of(numbers->values[SPEED], numbers->values[WIDTH]));
    }
    read_node(numbers, card, proc);
}

/* Of the links that share a function, the first has its errors. */
static bool is_first_on(const struct pcie_source *source, const struct device *link,
                        const char *card)
{
    struct stat own;
    struct stat its;
    struct sysfs_text other;
    if (stat(card, &own))
        return false;
    for (const struct device *at = source->links->devices; at->id < link->id; at++)
        if (sysfs_nic_device(&other, &source->paths, at) && stat(other.text, &its) == 0 &&
            its.st_ino == own.st_ino)
            return false;
    return true;
}

/* Each line is a kind and its count, and the last is the total. One error may be of several kinds.
 */
static void list_errors(struct listing *listing, const char *card, size_t end, size_t severity)
{
    const struct sysfs_text text =
        sysfs_read(card, sysfs_path("%s/%s", ends[end].directory, error_files[severity].file).text);
    const char *total = strstr(text.text, "TOTAL_ERR_");
    if (!total || !strchr(total, ' '))
        return;
    struct stat_decl decl =
        stat_declare(error_files[severity].name, STAT_COUNTER, STAT_UNIT_EVENTS);
    decl.instance = ends[end].name;
    decl.trouble = STAT_ERROR;
    decl.meaning = error_files[severity].meaning;
    decl.part_of = listing_add(listing, &decl, strtoull(strchr(total, ' '), NULL, 10));
    decl.created_on_use = true;
    for (struct span line, kind, word, rest = {text.text, (size_t)(total - text.text)};
         span_next_line(&rest, &line);) {
        uint64_t count;
        if (!span_next_word(&line, &kind) || !span_next_word(&line, &word) ||
            !span_number(word, 10, &count) || !count)
            continue;
        const struct short_text name =
            format_short("%s_%.*s", error_files[severity].name, (int)kind.length, kind.start);
        decl.name = name.text;
        listing_add(listing, &decl, count);
    }
}

static enum source_status pcie_list(struct source_call *call, struct listing *listing)
{
    const struct pcie_source *source = call->shared;
    struct pcie_state *state = call->state;
    struct sysfs_text card;
    if (!find_card(&card, &source->paths, call->device))
        return source_call_say(call, SOURCE_UNSUPPORTED, "it is not a PCIe device");
    /* Reading the link's state wakes the card. */
    if (call->is_for_mark || recheck_is_due(&state->recheck, call->device, call->asked_at)) {
        read_levels(&state->levels, card.text, source->paths.proc);
        state->owns_errors = is_first_on(source, call->device, card.text);
        recheck_later(&state->recheck, call->device);
    }
    for (size_t at = 0; at < LEVEL_COUNT; at++) {
        const struct stat_decl decl = field_declare(levels, at, NULL);
        if (numbers_has(&state->levels, at))
            listing_add(listing, &decl, state->levels.values[at]);
    }
    for (size_t end = 0; state->owns_errors && end < COUNT_OF(ends); end++)
        for (size_t severity = 0; severity < COUNT_OF(error_files); severity++)
            list_errors(listing, card.text, end, severity);
    return SOURCE_OK;
}

const struct source pcie_source = {
    .name = "pcie",
    .summary = "a NIC's PCIe link, its errors and its NUMA node",
    .scope = SCOPE_DEVICE,
    .counted_by_host = true,
    .only_on_nics = true,
    .least_period = 5 * SECOND,
    .state_size = sizeof(struct pcie_state),
    .is_needed = pcie_is_needed,
    .open = pcie_open,
    .close = free,
    .prepare = pcie_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = pcie_list,
};
