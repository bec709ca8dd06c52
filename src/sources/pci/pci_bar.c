#include "sources/pci/pci_bar.h"

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

static _Thread_local sigjmp_buf *volatile escape;
static struct sigaction displaced;

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    bool is_fault = info->si_code > 0;
    if (escape && is_fault)
        siglongjmp(*escape, 1);
    if (displaced.sa_flags & SA_SIGINFO) {
        displaced.sa_sigaction(number, info, context);
        return;
    }
    sigaction(number, &displaced, NULL);
    raise(number);
}

static void catch_bus_errors(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const struct sigaction ours = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    struct sigaction present;
    pthread_mutex_lock(&lock);
    if (sigaction(SIGBUS, NULL, &present) == 0 && present.sa_sigaction != on_bus_error)
        sigaction(SIGBUS, &ours, &displaced);
    pthread_mutex_unlock(&lock);
}

int pci_bar_map(struct pci_bar *bar, int file, size_t size)
{
    void *start = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    if (start == MAP_FAILED)
        return -errno;
    catch_bus_errors();
    *bar = (struct pci_bar){start, size};
    return 0;
}

void pci_bar_unmap(struct pci_bar *bar)
{
    if (bar->start)
        munmap(bar->start, bar->size);
    *bar = (struct pci_bar){0};
}

static void load_each(const volatile uint32_t *registers, struct pci_load *loads, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t value = registers[loads[i].offset / sizeof *registers];
        loads[i].value = le32toh(value);
    }
}

bool pci_bar_load(const struct pci_bar *bar, struct pci_load *loads, size_t count)
{
    /* The signal may have been blocked by our parent, and a fault that is blocked kills. */
    sigset_t bus;
    sigset_t blocked;
    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &bus, &blocked);

    sigjmp_buf here;
    volatile bool loaded = false;
    if (sigsetjmp(here, 0) == 0) {
        escape = &here;
        load_each(bar->start, loads, count);
        loaded = true;
    }
    escape = NULL;
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    return loaded;
}
