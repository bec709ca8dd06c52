#include "signals.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

#include "util/alloc.h"
#include "util/thread.h"

static int doorbell = -1;
static atomic_int stop_signal;
static atomic_bool stop_asked, stop_from_process, mark_wanted, resized;
static sigset_t ignored;

static void take_note(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved = errno;
    if (number == SIGUSR1) {
        mark_wanted = true;
    } else if (number == SIGWINCH || number == SIGCONT) {
        resized = true;
    } else if (number != SIGCHLD) {
        stop_from_process = info->si_code != SI_KERNEL;
        stop_signal = number;
        stop_asked = true;
    }
    doorbell_ring(doorbell);
    errno = saved;
}

static bool is_ignored(int number)
{
    struct sigaction present;
    return sigaction(number, NULL, &present) == 0 && present.sa_handler == SIG_IGN;
}

int signals_catch(struct error *error)
{
    static const int caught[] = {SIGINT,  SIGTERM, SIGHUP,   SIGQUIT,
                                 SIGUSR1, SIGCHLD, SIGWINCH, SIGCONT};
    /* These would kill us in the middle of a write; ignored, they come back as errors. */
    static const int as_errors[] = {SIGPIPE, SIGXFSZ};

    doorbell = doorbell_open(error);
    if (doorbell < 0)
        return -1;
    sigset_t wanted;
    sigemptyset(&wanted);
    const struct sigaction action = {.sa_sigaction = take_note, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        if (caught[i] == SIGHUP && is_ignored(SIGHUP))
            continue; /* under nohup */
        sigaction(caught[i], &action, NULL);
        sigaddset(&wanted, caught[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);

    sigemptyset(&ignored);
    for (size_t i = 0; i < COUNT_OF(as_errors); i++)
        if (signal(as_errors[i], SIG_IGN) != SIG_IGN)
            sigaddset(&ignored, as_errors[i]);
    return doorbell;
}

struct signal_news signals_take(void)
{
    doorbell_clear(doorbell);
    struct signal_news news = {
        .stop = atomic_exchange(&stop_signal, 0),
        .mark = atomic_exchange(&mark_wanted, false),
        .resized = atomic_exchange(&resized, false),
    };
    news.to_us_alone = stop_from_process;
    return news;
}

bool signals_stop_was_asked(void)
{
    return stop_asked;
}

const sigset_t *signals_ignored_by_us(void)
{
    return &ignored;
}
