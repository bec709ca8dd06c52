/*
 * Preloaded into the program for faults of the machine that a test must not cause. It is steered by
 * files in the directory $FAKE_KERNEL, as fake_kernel.c is:
 *
 *   clock-step     seconds that are added to the wall clock
 *   dead-mount     while this exists, calls on files under a directory called "mount" hang, and no
 *                  handled signal ends them, as on NFS; the first creates `hanging`
 *   softnet_stat   stands in for the file of that name in /proc
 */
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 2000, NUMBER_SIZE = 32 };

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", getenv("FAKE_KERNEL"), name);
    return path;
}

static void hang_on_dead_mount(int descriptor);

int open(const char *file, int oflag, ...)
{
    va_list arguments;
    va_start(arguments, oflag);
    mode_t mode = oflag & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    struct path own = path_of("softnet_stat");
    bool is_faked = strstr(file, "/net/softnet_stat") && access(own.text, F_OK) == 0;
    int descriptor = openat(AT_FDCWD, is_faked ? own.text : file, oflag, mode);
    if (descriptor >= 0)
        hang_on_dead_mount(descriptor);
    return descriptor;
}

static time_t clock_step(void)
{
    char text[NUMBER_SIZE] = "";
    int file = open(path_of("clock-step").text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    return length > 0 ? (time_t)strtoll(text, NULL, 10) : 0;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (result == 0 && clock_id == CLOCK_REALTIME)
        tp->tv_sec += clock_step();
    return result;
}

static bool is_on_dead_mount(int descriptor)
{
    if (access(path_of("dead-mount").text, F_OK))
        return false;
    struct path link;
    struct path target = {""};
    snprintf(link.text, sizeof link.text, "/proc/self/fd/%d", descriptor);
    return readlink(link.text, target.text, sizeof target.text - 1) > 0 &&
           strstr(target.text, "/mount/");
}

static void hang_on_dead_mount(int descriptor)
{
    while (is_on_dead_mount(descriptor)) {
        (void)mkdir(path_of("hanging").text, 0700);
        usleep(POLL_MICROSECONDS);
    }
}

ssize_t write(int fd, const void *buf, size_t n)
{
    hang_on_dead_mount(fd);
    return syscall(SYS_write, fd, buf, n);
}

int fstat(int fd, struct stat *buf)
{
    hang_on_dead_mount(fd);
    return fstatat(fd, "", buf, AT_EMPTY_PATH);
}
