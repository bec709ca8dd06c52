#include "util/signals.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/thread.h"

enum { WATCHDOG_PERIOD_MS = 100, WATCHDOG_PERIODS = 20 };

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static int wakeup_fd = -1;
static atomic_int stop_signal;
static atomic_bool stop_asked, stop_from_process, mark_wanted, resized, suspend_wanted;
static sigset_t ignored;
static void (*_Atomic last_act)(void);
static struct sigaction displaced[NSIG];

static void take_note(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved = errno;
    if (number == SIGUSR1) {
        mark_wanted = true;
    } else if (number == SIGWINCH || number == SIGCONT) {
        resized = true;
    } else if (number == SIGTSTP) {
        suspend_wanted = true;
    } else if (number != SIGCHLD) {
        stop_from_process = info->si_code != SI_KERNEL;
        stop_signal = number;
        stop_asked = true;
        log_errors_without_waiting();
    }
    wakeup_fd_signal(wakeup_fd);
    errno = saved;
}

static const struct sigaction noting = {.sa_sigaction = take_note, .sa_flags = SA_SIGINFO};

/* The signal then does what it would have done, be that a core dump or a sanitizer's report. */
static void die(int number, siginfo_t *info, void *context)
{
    void (*act)(void) = atomic_exchange(&last_act, NULL);
    if (act)
        act();
    sigaction(number, &displaced[number], NULL);
    if (displaced[number].sa_flags & SA_SIGINFO)
        displaced[number].sa_sigaction(number, info, context);
    else
        raise(number);
}

static bool is_ignored(int number)
{
    struct sigaction present;
    return sigaction(number, NULL, &present) == 0 && present.sa_handler == SIG_IGN;
}

/* Before any source starts, as one that expects a fault passes on only those that it does not. */
static void catch_fatal_signals(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGABRT, SIGTRAP,
                                SIGSYS,  SIGXCPU, SIGALRM, SIGUSR2, SIGPWR};
    const struct sigaction action = {.sa_sigaction = die, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (!is_ignored(fatal[i]))
            sigaction(fatal[i], &action, &displaced[fatal[i]]);
}

int signals_catch(struct error *error)
{
    static const int caught[] = {SIGINT,  SIGTERM, SIGHUP,   SIGQUIT,
                                 SIGUSR1, SIGCHLD, SIGWINCH, SIGCONT};
    /* These would kill us in the middle of a write; ignored, they come back as errors. */
    static const int as_errors[] = {SIGPIPE, SIGXFSZ};

    wakeup_fd = wakeup_fd_open(error);
    if (wakeup_fd < 0)
        return -1;
    sigset_t wanted;
    sigemptyset(&wanted);
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        if (caught[i] == SIGHUP && is_ignored(SIGHUP))
            continue; /* under nohup */
        sigaction(caught[i], &noting, NULL);
        sigaddset(&wanted, caught[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);

    sigemptyset(&ignored);
    for (size_t i = 0; i < COUNT_OF(as_errors); i++)
        if (signal(as_errors[i], SIG_IGN) != SIG_IGN)
            sigaddset(&ignored, as_errors[i]);
    catch_fatal_signals();
    return wakeup_fd;
}

static int pending_stop_signal(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        if (sigismember(&pending, stop_signals[i]))
            return stop_signals[i];
    return 0;
}

/* A signal stays pending while the main thread is in a call that only a fatal signal ends. */
static void *watch_for_ignored_stop(void *descriptor)
{
    for (int periods = 0; periods < WATCHDOG_PERIODS;) {
        (void)poll(&(struct pollfd){.fd = *(const int *)descriptor, .events = POLLIN}, 1, -1);
        (void)poll(NULL, 0, WATCHDOG_PERIOD_MS);
        periods = pending_stop_signal() ? periods + 1 : 0;
    }
    void (*act)(void) = atomic_exchange(&last_act, NULL);
    if (act)
        act();
    log_errors_without_waiting();
    log_error("gave up on a file that is not answering");
    _exit(EXIT_FAILURE);
}

void signals_end_stuck_reads(void)
{
    static int descriptor;
    sigset_t stops;
    sigemptyset(&stops);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        sigaddset(&stops, stop_signals[i]);
    descriptor = signalfd(-1, &stops, SFD_CLOEXEC);
    pthread_t thread;
    struct error we_can_do_without;
    if (descriptor >= 0 && thread_start(&thread, "watchdog", watch_for_ignored_stop, &descriptor,
                                        &we_can_do_without) == 0)
        pthread_detach(thread);
}

void signals_before_dying(void (*act)(void))
{
    last_act = act;
}

void signals_catch_suspend(void)
{
    if (!is_ignored(SIGTSTP))
        sigaction(SIGTSTP, &noting, NULL);
}

void signals_suspend(void)
{
    signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    signals_catch_suspend();
}

struct pending_signals signals_take(void)
{
    wakeup_fd_clear(wakeup_fd);
    struct pending_signals pending = {
        .stop = atomic_exchange(&stop_signal, 0),
        .mark = atomic_exchange(&mark_wanted, false),
        .resized = atomic_exchange(&resized, false),
        .suspend = atomic_exchange(&suspend_wanted, false),
    };
    pending.to_us_alone = stop_from_process;
    return pending;
}

bool signals_stop_was_asked(void)
{
    return stop_asked;
}

const sigset_t *signals_ignored_by_us(void)
{
    return &ignored;
}
