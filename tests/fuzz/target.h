/* A fuzz target is a function of some bytes. It aborts, or a sanitizer does, on a finding. */
#ifndef FUZZ_TARGET_H
#define FUZZ_TARGET_H

#include <stdbool.h>
#include <stddef.h>

struct input_part {
    const char *data;
    size_t size;
};

/* An input that stands for several files or replies has this between them. */
#define SEPARATOR "\n~~\n"

enum { MAX_PARTS = 256 };

struct parts {
    struct input_part list[MAX_PARTS];
    size_t count; /* at least 1 */
};

typedef void fuzz_target(struct input_part input);

#define FUZZ_TARGETS(X)                                                                            \
    X(archive)                                                                                     \
    X(block)                                                                                       \
    X(dpdk)                                                                                        \
    X(dump)                                                                                        \
    X(filter)                                                                                      \
    X(frames)                                                                                      \
    X(hardware)                                                                                    \
    X(container)                                                                                   \
    X(line)                                                                                        \
    X(mark)                                                                                        \
    X(names)                                                                                       \
    X(netfilter)                                                                                   \
    X(netlink)                                                                                     \
    X(paste)                                                                                       \
    X(proc)                                                                                        \
    X(recording)                                                                                   \
    X(settings)                                                                                    \
    X(value)

#define DECLARE_TARGET(name) fuzz_target fuzz_##name;
FUZZ_TARGETS(DECLARE_TARGET)

/* Also sets the process up for it. Exits if there is none of that name. */
fuzz_target *target_start(const char *name);

struct parts parts_of(struct input_part input);
/* Takes the first line off `rest`. Both give terminated text, for the caller to free. */
char *take_line(struct input_part *rest);
char *text_of(struct input_part part);

/* Writes a file in the current directory, which is the process's own, and returns its name. */
const char *put_file(const char *name, struct input_part contents);

#define INSIST(condition) ((condition) ? (void)0 : fail_at(#condition, __FILE__, __LINE__))
_Noreturn void fail_at(const char *what, const char *file, int line);

#endif
