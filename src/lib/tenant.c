#include "lib/tenant.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct tenant {
    atomic_uint references;
    atomic_bool has_left;
    bool is_leaving;
};

/* One key for the process: a key for each tree could be deleted while a thread is exiting. */
static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static atomic_bool has_key, is_unloading;
/* Apart from the key, for threads that carry on while the process exits. */
static _Thread_local struct tenant *self;

static void leave(void *argument)
{
    struct tenant *tenant = argument;
    /* The program's own destructors may still count, so wait for the round after theirs. */
    if (!tenant->is_leaving) {
        tenant->is_leaving = true;
        if (!is_unloading && pthread_setspecific(key, tenant) == 0)
            return;
    }
    self = NULL;
    atomic_store(&tenant->has_left, true);
    tenant_unref(tenant);
}

static void make_key(void)
{
    has_key = pthread_key_create(&key, leave) == 0;
}

/* Once a plugin that holds this code is unloaded, an exiting thread must not call leave(). */
__attribute__((destructor)) static void delete_key(void)
{
    is_unloading = true;
    if (has_key)
        pthread_key_delete(key);
}

static bool watch_for_exit(struct tenant *tenant)
{
    pthread_once(&key_once, make_key);
    return has_key && pthread_setspecific(key, tenant) == 0;
}

struct tenant *tenant_self(void)
{
    if (self)
        return self;
    struct tenant *tenant = calloc(1, sizeof *tenant);
    if (!tenant)
        return NULL;
    atomic_init(&tenant->references, 1);
    if (is_unloading || watch_for_exit(tenant))
        return self = tenant;
    free(tenant);
    return NULL;
}

bool tenant_has_left(struct tenant *tenant)
{
    return atomic_load(&tenant->has_left);
}

struct tenant *tenant_ref(struct tenant *tenant)
{
    atomic_fetch_add(&tenant->references, 1);
    return tenant;
}

void tenant_unref(struct tenant *tenant)
{
    if (tenant && atomic_fetch_sub(&tenant->references, 1) == 1)
        free(tenant);
}
