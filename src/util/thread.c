#include "util/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/clock.h"

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                 struct error *error)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    /* A fault that is blocked kills without running its handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&all, faults[i]);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (failure)
        return FAIL(error, "cannot start the %s thread: %s", name, strerror(failure));
    /* The name is only for top -H and debuggers. */
    (void)pthread_setname_np(*thread, name);
    return 0;
}

int wakeup_fd_open(struct error *error)
{
    int wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return wakeup_fd < 0 ? FAIL(error, "cannot create an eventfd: %s", strerror(errno)) : wakeup_fd;
}

void wakeup_fd_signal(int wakeup_fd)
{
    const uint64_t one = 1;
    int saved = errno;
    /* It fails only when it is readable already. */
    if (write(wakeup_fd, &one, sizeof one) < 0)
        errno = saved;
}

void wakeup_fd_clear(int wakeup_fd)
{
    eventfd_t count;
    eventfd_read(wakeup_fd, &count);
}

int64_t thread_time_in_queue(void)
{
    char text[96] = "";
    int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const char *second = read(file, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
    close(file);
    return second ? strtoll(second, NULL, 10) : 0;
}

void futex_event_signal(struct futex_event *event)
{
    atomic_fetch_add(&event->count, 1);
    syscall(SYS_futex, &event->count, FUTEX_WAKE_PRIVATE, 1);
}

void futex_event_wait(struct futex_event *event, unsigned count, int64_t deadline)
{
    /* This system call takes longs, however wide the C library's time_t is. */
    const long until[] = {(long)(deadline / SECOND), (long)(deadline % SECOND)};
    syscall(SYS_futex, &event->count, FUTEX_WAIT_BITSET_PRIVATE, count, deadline ? until : NULL,
            NULL, FUTEX_BITSET_MATCH_ANY);
}
