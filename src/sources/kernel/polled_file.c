#include "sources/kernel/polled_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "sources/kernel/procfs.h"
#include "util/alloc.h"
#include "util/clock.h"

/* The latest reading of a file that two sources want. */
struct shared_reading {
    const char *path;
    pthread_mutex_t lock; /* for the rest, and held through a reading */
    uint64_t round, number;
    struct polled_file file;
    struct buffer text;
    int result;
};

/* These are the process's, as sources share nothing else and a stuck one may outlive the sampler.
 */
static struct shared_reading shared_readings[] = {
    {.path = "interrupts", .lock = PTHREAD_MUTEX_INITIALIZER},
    {.path = "net/snmp", .lock = PTHREAD_MUTEX_INITIALIZER},
    {.path = "net/snmp6", .lock = PTHREAD_MUTEX_INITIALIZER},
    {.path = "net/netstat", .lock = PTHREAD_MUTEX_INITIALIZER},
};
static atomic_uint_fast64_t present_round; /* 0 before the first, when nothing is shared */

void polled_files_begin_round(void)
{
    present_round++;
}

void polled_files_close_shared(void)
{
    for (size_t i = 0; i < COUNT_OF(shared_readings); i++)
        polled_file_close(&shared_readings[i].file);
}

/* Only their texts are shared, as each namespace has its own files. */
static _Thread_local struct shared_reading *visit_readings;
static _Thread_local uint64_t present_visit;

void polled_files_begin_visit(void)
{
    if (!visit_readings)
        visit_readings = xcalloc(COUNT_OF(shared_readings), sizeof *visit_readings);
    present_visit++;
}

uint64_t polled_files_visit(void)
{
    return present_visit;
}

void polled_files_end_visits(void)
{
    for (size_t i = 0; visit_readings && i < COUNT_OF(shared_readings); i++)
        buffer_free(&visit_readings[i].text);
    free(visit_readings);
    visit_readings = NULL;
}

void polled_file_close(struct polled_file *file)
{
    if (file->is_open)
        close(file->descriptor);
    file->is_open = false;
}

static int read_anew(struct polled_file *file, struct buffer *text, const char *proc,
                     const char *path)
{
    buffer_clear(text);
    if (file->is_open)
        return lseek(file->descriptor, 0, SEEK_SET)
                   ? -errno
                   : buffer_read_descriptor(text, file->descriptor);
    char full[PATH_MAX];
    procfs_path(full, sizeof full, proc, path);
    file->descriptor = open(full, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0)
        return -errno;
    file->is_open = true;
    int result = buffer_read_descriptor(text, file->descriptor);
    /* What a container has mounted over it may be replaced. */
    struct statfs system;
    if (fstatfs(file->descriptor, &system) || system.f_type != PROC_SUPER_MAGIC)
        polled_file_close(file);
    return result;
}

static int read_timed(struct polled_file *file, struct buffer *text, const char *proc,
                      const char *path)
{
    file->window.begun = clock_monotonic();
    int result = read_anew(file, text, proc, path);
    file->window.ended = clock_monotonic();
    if (result)
        polled_file_close(file);
    return result;
}

static void copy_text(struct buffer *to, const struct buffer *from)
{
    buffer_clear(to);
    buffer_append(to, buffer_text(from), from->length);
}

static int read_in_visit(struct polled_file *file, struct buffer *text, const char *proc,
                         const char *path)
{
    struct shared_reading *shared = &visit_readings[file->shared - shared_readings];
    if (shared->round < present_visit || shared->number == file->last_reading) {
        shared->result = read_timed(file, &shared->text, proc, path);
        shared->file.window = file->window;
        shared->round = present_visit;
        shared->number++;
    }
    copy_text(text, &shared->text);
    file->window = shared->file.window;
    file->last_reading = shared->number;
    return shared->result;
}

int polled_file_read(struct polled_file *file, struct buffer *text, const char *proc,
                     const char *path)
{
    for (size_t i = 0; !file->has_looked && i < COUNT_OF(shared_readings); i++)
        if (strcmp(shared_readings[i].path, path) == 0)
            file->shared = &shared_readings[i];
    file->has_looked = true;
    struct shared_reading *shared = file->shared;
    uint64_t round = present_round;
    if (shared && visit_readings)
        return read_in_visit(file, text, proc, path);
    if (!shared || round == 0)
        return read_timed(file, text, proc, path);

    pthread_mutex_lock(&shared->lock);
    if (shared->round < round || shared->number == file->last_reading) {
        shared->result = read_timed(&shared->file, &shared->text, proc, path);
        shared->round = round;
        shared->number++;
    }
    copy_text(text, &shared->text);
    file->window = shared->file.window;
    file->last_reading = shared->number;
    int result = shared->result;
    pthread_mutex_unlock(&shared->lock);
    return result;
}
