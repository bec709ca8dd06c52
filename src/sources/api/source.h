/* The interface of a source plugin. A new source is one file and one line in registry.c. */
#ifndef SOURCES_API_SOURCE_H
#define SOURCES_API_SOURCE_H

#include "frame/frame.h"
#include "util/clock.h"

/* Where the kernel's files are; tests point this at fixtures. */
struct source_paths {
    const char *proc, *sys;
};

#define SYSTEM_PATHS ((struct source_paths){"/proc", "/sys"})

enum source_status {
    SOURCE_OK,
    SOURCE_CHANGED, /* not what was described last, or nothing was: describe, then sample again */
    SOURCE_UNSUPPORTED,
    SOURCE_FAILED,
    SOURCE_GONE, /* the device has been removed */
};

struct driver_timing;
struct listing;
struct found_devices;

/* An operand such as shm:PATH. */
struct target {
    const struct source *source;
    const char *text; /* after the colon; borrowed */
    bool may_wait;    /* a command is yet to run, so it need not exist at the start */
    bool may_clear;   /* the user has allowed reads that take the counts from their owner */
};

/* What a source knows of its counters' having been replaced since the previous reading. */
enum counter_reset {
    NOT_RESET,
    RESET_TO_ZERO,    /* so all that they hold is growth */
    RESET_TO_UNKNOWN, /* so they count from this reading */
};

/* One source at work on one device, or on the namespace or host. */
struct source_call {
    const struct source *source;
    void *shared;                /* what open() returned */
    void *state;                 /* state_size bytes for this device alone, zeroed at first */
    const struct device *device; /* NULL unless the scope is SCOPE_DEVICE */
    const struct stat_layout *described; /* for describe(): its previous layout, or NULL */
    int64_t asked_at;                    /* not long before this call */
    bool is_between_reports;             /* a fast sample */
    bool is_for_mark;                    /* or for the start or the end */

    /* The rest is the source's to fill in. */
    struct read_window window; /* only if the values were read earlier, in prepare() */
    bool restarted;    /* counters may have been reset: no wraps or rates, only lower bounds */
    bool may_be_short; /* only lower bounds, but wraps and rates still stand */
    enum counter_reset counter_reset;   /* it stands until a reading succeeds */
    const struct driver_timing *timing; /* optional, and kept; `details` tell it too */
    struct reading_note *notes;         /* for source_call_note() */
    size_t note_count, note_capacity;
    /* Optional, as in a block. It need only last until the next call of a hook. */
    const struct buffer *properties;
    /* Optional, and the source's own. It is taken and emptied once a reading succeeds. */
    struct item_list *items;
    uint64_t layout_hash;              /* for listing.c */
    bool has_details;                  /* set with all of `details`, which last until the next */
    char message[SOURCE_MESSAGE_SIZE]; /* why it failed, or a caveat on success */
    struct device_details details;
    struct event_list events; /* for event_add(); kept whether or not the reading succeeds */
};

/*
 * All hooks of one source run on one thread of its own, so they may block and need no locks. After
 * any failure it is simply asked again in the next round.
 */
struct source {
    const char *name;
    const char *summary; /* NULL for a further scope of the source before it */
    enum source_scope scope;
    /* The kernel zeroes its counters with each new device; a NIC's own may outlive a reload. */
    bool starts_with_device;
    /* Its counters never lag as a NIC's may, and the link's speed does not limit them. */
    bool counted_by_host;
    /* Some of its counters are the host's, so they do not begin at zero with a namespace. */
    bool has_host_counters;
    bool is_cheap; /* so --sample applies to it unasked */
    /* Of the one kernel source that tells a device's bursts: the names that add up to its drops. */
    const char *device_drops;
    bool reads_removed;  /* it is called once more for a device that `is_removed` */
    bool needs_target;   /* it runs once for each target that names it, and only then */
    bool off_by_default; /* it runs only if --sources names it */
    bool only_on_nics;   /* it is not read on links that count in software */
    /* A device that lacks it gains it only at a link event, or at its next recheck. */
    bool lack_lasts;
    /* It is read no more often than this, except at a mark, at the end and for a new link. */
    int64_t least_period;
    size_t state_size;

    /*
     * Optional, for a source that most machines have no use for: until this is true it has no
     * thread and is in no frame. It is asked on the sampler's thread, at each link event and mark
     * and every few seconds, so it must be quick and never block.
     */
    bool (*is_needed)(const struct source_paths *paths, const struct device_list *links);
    /* Sets up what all calls share. Anything that can fail belongs in the other hooks. */
    void *(*open)(const struct source_paths *paths);
    void (*close)(void *shared);
    /*
     * Required with `needs_target`. It follows open() at the start, on the main thread, and must
     * not block for long. Another source may have it too, and is given no target. If it returns -1
     * the program ends.
     */
    int (*attach)(void *shared, const struct target *target, struct error *error);
    /*
     * Optional: finds devices of its own, which it is read on in place of the links. It begins each
     * round, and call->device->key then tells which of them is meant. See found_devices.h.
     */
    void (*discover)(void *shared, struct found_devices *found_devices);
    /* Optional: whether one target takes in all of another. Without it, they are paths. */
    bool (*includes)(const char *text, const char *other);
    /* Optional: once a round before the calls, to serve many devices with one request. */
    void (*prepare)(void *shared, const struct device_list *devices);
    /*
     * Optional: called between rounds while a command runs, to note what would be gone by the next.
     * Returns how long to wait before it is called again.
     */
    int64_t (*poll)(void *shared);
    /* Declares the stats in an empty layout. With none, a kernel's source shows as unsupported. */
    enum source_status (*describe)(struct source_call *call, struct stat_layout *layout);
    /* Fills in one reading for each stat described. They come zeroed, which is absent. */
    enum source_status (*sample)(struct source_call *call, struct stat_reading *readings,
                                 size_t count);
    /* Optional: serves both of those for stats that come and go. See listing.h. */
    enum source_status (*list)(struct source_call *call, struct listing *listing);
};

enum source_status source_call_say(struct source_call *call, enum source_status status,
                                   const char *format, ...) PRINTF_LIKE(3);
/* Reports a failed call, telling what this kernel or driver lacks from what went wrong. */
enum source_status source_call_errno(struct source_call *call, int error, const char *what);
/* For a request that failed with ENODEV, which a detached device answers too. */
enum source_status source_call_no_device(struct source_call *call, const char *what);

/* Call it in order of index. A note that tells nothing is left out. */
void source_call_note(struct source_call *call, struct reading_note note);

/* Does nothing if the value is empty. */
void properties_add(struct buffer *properties, const char *key, const char *value);

/* When to ask again what a device supports: on a link event, and rarely else. Zeroed, it is due. */
struct recheck {
    int64_t at;
    uint32_t revision;
};

#define RECHECK_PERIOD (60 * SECOND)

bool recheck_is_due(const struct recheck *recheck, const struct device *device, int64_t now);
void recheck_later(struct recheck *recheck, const struct device *device);

/* Whether one dump of the whole namespace is better than a request for each watched device. */
bool worth_a_dump(const struct device_list *devices);

/* The one that --optics adds. */
extern const struct source optics_source;

/* Every source, in the order that reports list them; ends with NULL. */
extern const struct source *const source_registry[];
/* The one that a flag or a key adds to the others. */
extern const struct source reasons_source;

#endif
