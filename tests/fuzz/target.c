#include "target.h"

#include <fcntl.h>
#include <ftw.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"

static char home[] = "/tmp/nicstat-fuzz-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_home(void)
{
    (void)nftw(home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void make_home(void)
{
    static const char *const places[] = {"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME",
                                         "RUNTIME_DIRECTORY"};
    INSIST(mkdtemp(home) && chdir(home) == 0 && atexit(remove_home) == 0);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        setenv(places[i], home, 1);
    /* With summer time, and no file to read. */
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    (void)setlocale(LC_CTYPE, "C.UTF-8");
}

fuzz_target *target_start(const char *name)
{
#define LIST_TARGET(name) {#name, fuzz_##name},
    static const struct {
        const char *name;
        fuzz_target *run;
    } targets[] = {FUZZ_TARGETS(LIST_TARGET)};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (strcmp(name, targets[i].name) == 0) {
            make_home();
            return targets[i].run;
        }
    }
    fprintf(stderr, "There is no fuzz target '%s'. There are:", name);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        fprintf(stderr, " %s", targets[i].name);
    fputs("\n", stderr);
    exit(EXIT_FAILURE);
}

struct parts parts_of(struct input_part input)
{
    struct parts parts = {0};
    for (const char *end; parts.count < MAX_PARTS - 1 &&
                          (end = memmem(input.data, input.size, SEPARATOR, strlen(SEPARATOR)));) {
        size_t size = (size_t)(end - input.data);
        parts.list[parts.count++] = (struct input_part){input.data, size};
        input = (struct input_part){end + strlen(SEPARATOR), input.size - size - strlen(SEPARATOR)};
    }
    parts.list[parts.count++] = input;
    return parts;
}

char *text_of(struct input_part part)
{
    return must_have(strndup(part.size ? part.data : "", part.size));
}

char *take_line(struct input_part *rest)
{
    const char *end = memchr(rest->data, '\n', rest->size);
    struct input_part line = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t taken = line.size + (end != NULL);
    *rest = (struct input_part){rest->data + taken, rest->size - taken};
    return text_of(line);
}

static void make_directories(const char *name)
{
    char *path = xstrdup(name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        (void)mkdir(path, 0700);
    }
    free(path);
}

const char *put_file(const char *name, struct input_part contents)
{
    int file = open(name, O_WRONLY | O_CLOEXEC);
    if (file < 0) {
        make_directories(name);
        file = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    }
    /* Not O_TRUNC, after which some file systems write to the disk on closing. */
    INSIST(file >= 0 && write(file, contents.data, contents.size) == (ssize_t)contents.size &&
           ftruncate(file, (off_t)contents.size) == 0);
    close(file);
    return name;
}

_Noreturn void fail_at(const char *what, const char *file, int line)
{
    fprintf(stderr, "%s:%d: it is not so that %s\n", file, line, what);
    abort();
}
