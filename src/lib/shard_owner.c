#include "lib/shard_owner.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct shard_owner {
    atomic_uint references;
    atomic_bool has_left;
    bool is_leaving;
};

/* One key for the process: a key for each tree could be deleted while a thread is exiting. */
static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static atomic_bool has_key, is_unloading;
/* Apart from the key, for threads that carry on while the process exits. */
static _Thread_local struct shard_owner *self;

static void leave(void *argument)
{
    struct shard_owner *owner = argument;
    /* The program's own destructors may still count, so wait for the round after theirs. */
    if (!owner->is_leaving) {
        owner->is_leaving = true;
        if (!is_unloading && pthread_setspecific(key, owner) == 0)
            return;
    }
    self = NULL;
    atomic_store(&owner->has_left, true);
    shard_owner_unref(owner);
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

static bool watch_for_exit(struct shard_owner *owner)
{
    pthread_once(&key_once, make_key);
    return has_key && pthread_setspecific(key, owner) == 0;
}

struct shard_owner *shard_owner_self(void)
{
    if (self)
        return self;
    struct shard_owner *owner = calloc(1, sizeof *owner);
    if (!owner)
        return NULL;
    atomic_init(&owner->references, 1);
    if (is_unloading || watch_for_exit(owner))
        return self = owner;
    free(owner);
    return NULL;
}

bool shard_owner_has_exited(struct shard_owner *owner)
{
    return atomic_load(&owner->has_left);
}

struct shard_owner *shard_owner_ref(struct shard_owner *owner)
{
    atomic_fetch_add(&owner->references, 1);
    return owner;
}

void shard_owner_unref(struct shard_owner *owner)
{
    if (owner && atomic_fetch_sub(&owner->references, 1) == 1)
        free(owner);
}
