#include "sampler/netns_set.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/hash.h"
#include "sources/kernel/namespace.h"
#include "util/alloc.h"
#include "util/text.h"

/* A runtime may write a container's name a moment after it has started it. */
enum { MOST_NAMINGS = 8 };
/* A namespace takes about 25 descriptors, and the logs must still have theirs. */
enum { DESCRIPTORS_EACH = 32, SPARE_DESCRIPTORS = 256 };

static uint64_t hash_of(const char *mount)
{
    return mount ? hash_bytes(HASH_START, mount, strlen(mount)) : 0;
}

static bool is_entered(const struct known_netns *known)
{
    return known->reader && known->reader->descriptor >= 0;
}

/* The inode of one that is held open cannot be used again. That of any other can, at once. */
static bool is_same(const struct known_netns *known, const struct found_netns *found)
{
    if (known->inode ? known->inode != found->inode : known->proc_inode != found->proc_inode)
        return false;
    return is_entered(known) || (known->reader && known->reader->proc.text[0]) ||
           (known->pid && known->pid == found->pids[0]) ||
           (found->mount && known->mount_hash == hash_of(found->mount));
}

static bool is_held(const struct found_netns *found)
{
    return found->pids[0] || found->mount;
}

/* Returns whether one that is being read was not found. */
static bool match_found(struct netns_set *set)
{
    bool misses = false;
    const struct netns_scan *scan = &set->scan;
    for (size_t i = 0, at = 0; i < set->known_count; i++) {
        struct known_netns *known = &set->known[i];
        known->found = NULL;
        for (size_t tried = 0; tried < scan->count && !known->found; tried++, at++)
            if (is_same(known, &scan->list[at % scan->count]))
                known->found = &scan->list[at % scan->count];
        misses |= known->reader && !known->found;
    }
    return misses;
}

static void add_unknown(struct netns_set *set)
{
    size_t matched = 0;
    for (size_t i = 0; i < set->known_count; i++)
        matched += set->known[i].found != NULL;
    for (size_t i = 0; matched < set->scan.count && i < set->scan.count; i++) {
        const struct found_netns *found = &set->scan.list[i];
        size_t at = 0;
        while (at < set->known_count && set->known[at].found != found)
            at++;
        if (at == set->known_count && (is_held(found) || found->inode == set->home_inode))
            *APPEND(set->known, set->known_count, set->known_capacity) = (struct known_netns){
                found->inode, found->proc_inode, .is_new = set->has_started, .found = found};
    }
}

static bool is_name_taken(const struct netns_set *set, const struct netns_reader *netns,
                          const char *name)
{
    for (size_t i = 0; i < set->readers.count; i++) {
        const struct netns_reader *other = set->readers.list[i];
        if (other != netns && !other->self.is_removed && strcmp(other->self.name, name) == 0)
            return true;
    }
    return strcmp(set->selection.home_name, name) == 0;
}

static void announce(struct netns_set *set, const struct netns_reader *netns, struct event *event)
{
    text_copy(event->netns, sizeof event->netns, netns->self.name);
    set->common.version++;
}

/* It needs the lock. A mount outlasts a process. The last path stays once there is none. */
static void give_path(struct netns_set *set, const struct known_netns *known)
{
    struct device *self = &known->reader->self;
    const struct short_text of_process = format_short("/proc/%d/ns/net", known->pid);
    const char *mount = known->found->mount;
    const char *path = mount && strlen(mount) < sizeof self->path ? mount
                       : known->pid                               ? of_process.text
                                                                  : self->path;
    if (strcmp(path, self->path) == 0)
        return;
    text_copy(self->path, sizeof self->path, path);
    set->common.version++;
}

/* It needs the lock. */
static void give_name(struct netns_set *set, const struct known_netns *known)
{
    struct device *self = &known->reader->self;
    const struct device was = *self;
    text_copy(self->name, sizeof self->name, known->name.name);
    for (unsigned number = 2; is_name_taken(set, known->reader, self->name); number++)
        snprintf(self->name, sizeof self->name, "%.52s#%u", known->name.name, number);
    text_copy(self->container, sizeof self->container, known->name.container);
    text_copy(self->runtime, sizeof self->runtime, known->name.runtime);
    set->common.version++;
    if (was.name[0] && strcmp(was.name, self->name) != 0)
        announce(set, known->reader,
                 event_add(&set->common.events, EVENT_RENAMED, NULL, "renamed from %s", was.name));
}

/* A container keeps its name while its processes leave. */
static void follow_name(struct netns_set *set, struct known_netns *known)
{
    const struct found_netns *found = known->found;
    bool has_new_holder = (found->pids[0] && found->pids[0] != known->pid) ||
                          (found->mount && hash_of(found->mount) != known->mount_hash);
    bool has_lost_mount = known->mount_hash && !found->mount;
    if (has_new_holder)
        known->namings = 0;
    known->pid = found->pids[0];
    known->mount_hash = hash_of(found->mount);
    if (known->reader && (has_new_holder || has_lost_mount)) {
        pthread_mutex_lock(&set->common.lock);
        give_path(set, known);
        pthread_mutex_unlock(&set->common.lock);
    }
    if (known->name.is_settled || known->namings >= MOST_NAMINGS)
        return;
    known->namings++;
    struct netns_name name = netns_name_of(found);
    bool is_worse = (known->name.container[0] && !name.container[0]) ||
                    (known->name.name[0] && !found->mount && !name.container[0]);
    known->name.is_settled = name.is_settled;
    if (is_worse || (strcmp(name.name, known->name.name) == 0 &&
                     strcmp(name.container, known->name.container) == 0))
        return;
    known->name = name;
    pthread_mutex_lock(&set->common.lock);
    if (known->reader)
        give_name(set, known);
    pthread_mutex_unlock(&set->common.lock);
}

static bool is_wanted(struct netns_set *set, const struct known_netns *known)
{
    bool wanted = set->selection.is_all;
    for (size_t i = 0; i < set->selection.count; i++) {
        bool matches = (set->inodes[i] && set->inodes[i] == known->inode) ||
                       netns_name_matches(&known->name, set->selection.words[i]);
        set->has_matched[i] |= matches;
        wanted |= matches;
    }
    return wanted;
}

static bool has_descriptors_for_one_more(const struct netns_set *set)
{
    struct rlimit limit;
    size_t entered = 0;
    for (size_t i = 0; i < set->readers.count; i++)
        entered += set->readers.list[i]->descriptor >= 0;
    return getrlimit(RLIMIT_NOFILE, &limit) ||
           (entered + 1) * DESCRIPTORS_EACH + SPARE_DESCRIPTORS <= limit.rlim_cur;
}

static bool was_let_go(const struct netns_set *set, uint64_t cookie)
{
    for (size_t i = 0; cookie && i < REMEMBERED_COOKIES; i++)
        if (set->cookies[i] == cookie)
            return true;
    return false;
}

static void take_up(struct netns_set *set, struct known_netns *known)
{
    bool has_room = has_descriptors_for_one_more(set);
    int descriptor = has_room ? netns_open(known->found) : -EMFILE;
    /* It has just gone, or else another mount hides it. */
    if (descriptor == -ENOENT && known->namings < 2 && set->has_started)
        return;
    if (descriptor >= 0 && setns(descriptor, CLONE_NEWNET)) {
        close(descriptor);
        descriptor = -1;
    }
    uint64_t cookie = descriptor >= 0 ? namespace_cookie() : 0;
    /* Something unseen, such as a descriptor, held it meanwhile. */
    bool is_back = was_let_go(set, cookie);
    known->reader = netns_reader_new(&set->common, descriptor < 0 ? -1 : descriptor,
                                     has_room ? known->pid : 0, known->is_new && !is_back);
    known->reader->self.key = cookie;

    pthread_mutex_lock(&set->common.lock);
    *APPEND(set->readers.list, set->readers.count, set->readers.capacity) = known->reader;
    give_name(set, known);
    give_path(set, known);
    if (set->has_started) {
        struct event *event =
            event_add(&set->common.events, EVENT_ADDED, NULL, "the namespace %s; counting from %s",
                      is_back ? "is back" : "appeared",
                      known->reader->self.starts_at_zero ? "zero" : "its first reading");
        event->is_gap = !known->reader->self.starts_at_zero;
        announce(set, known->reader, event);
    }
    pthread_mutex_unlock(&set->common.lock);
}

static void let_go(struct netns_set *set, struct netns_reader *netns,
                   const struct read_request *round)
{
    struct read_request last = *round;
    last.cut = true;
    netns_reader_read(netns, &set->common, &last);
    netns_find_far_ends(netns, &set->readers, &set->common, set->home);
    netns_reader_close(netns, &set->common);
    set->cookies[set->cookie_count++ % REMEMBERED_COOKIES] = netns->self.key;
    pthread_mutex_lock(&set->common.lock);
    netns->self.is_removed = true;
    netns->is_published = false;
    announce(set, netns,
             event_add(&set->common.events, EVENT_REMOVED, NULL, "the namespace is gone"));
    pthread_mutex_unlock(&set->common.lock);
}

static void forget_gone(struct netns_set *set, const struct read_request *round)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->known_count; i++) {
        const struct known_netns *known = &set->known[i];
        if (known->found) {
            set->known[kept++] = *known;
            continue;
        }
        if (known->reader)
            let_go(set, known->reader, round);
        for (size_t at = 0; at < set->selection.count; at++)
            if (set->inodes[at] == known->inode)
                set->inodes[at] = 0;
    }
    set->known_count = kept;
}

static void free_published(struct netns_set *set)
{
    pthread_mutex_lock(&set->common.lock);
    size_t kept = 0;
    for (size_t i = 0; i < set->readers.count; i++) {
        struct netns_reader *netns = set->readers.list[i];
        if (netns->self.is_removed && netns->is_published)
            netns_reader_free(netns, &set->common);
        else
            set->readers.list[kept++] = netns;
    }
    set->readers.count = kept;
    pthread_mutex_unlock(&set->common.lock);
}

static void go_home(const struct netns_set *set)
{
    (void)namespace_join(set->home);
}

void netns_set_follow(struct netns_set *set, const struct read_request *round)
{
    free_published(set);
    if (!netns_scan(&set->scan))
        return;
    /* A scan misses a namespace whose one process hands it to a child meanwhile. */
    if (match_found(set)) {
        if (!netns_scan(&set->scan))
            return;
        match_found(set);
    }
    add_unknown(set);
    forget_gone(set, round);
    for (size_t i = 0; i < set->known_count; i++) {
        struct known_netns *known = &set->known[i];
        follow_name(set, known);
        if (known->inode == set->home_inode)
            set->wants_home |= !set->has_started && is_wanted(set, known);
        else if (!known->reader && is_wanted(set, known))
            take_up(set, known);
    }
    go_home(set);
}

static bool was_read(const struct netns_reader *netns, const struct netns_common *common)
{
    for (size_t at = 0; at < common->source_count; at++)
        if (netns->sources[at].read_at)
            return true;
    return false;
}

void netns_set_read(struct netns_set *set, const struct read_request *round, bool only_new)
{
    for (size_t i = 0; i < set->readers.count; i++) {
        struct netns_reader *netns = set->readers.list[i];
        if (netns->self.is_removed || (only_new && was_read(netns, &set->common)))
            continue;
        netns_reader_read(netns, &set->common, round);
        netns_find_far_ends(netns, &set->readers, &set->common, set->home);
    }
    go_home(set);
    for (size_t i = 0; round->cut && i < set->known_count; i++)
        set->known[i].is_new = false;
    set->has_started = true;
}

static int check_words(const struct netns_set *set, bool globs_may_wait, struct error *error)
{
    for (size_t i = 0; i < set->selection.count; i++) {
        const char *word = set->selection.words[i];
        bool is_glob = namespace_is_glob(word);
        if (!set->has_matched[i] && !(is_glob && globs_may_wait))
            return FAIL(error, "no network namespace, container or pod %s '%.256s'",
                        is_glob ? "matches" : "is called", word);
    }
    return 0;
}

void netns_set_init(struct netns_set *set, const struct sampler_config *config)
{
    *set = (struct netns_set){
        .common = {.targets = config->targets,
                   .watches_links = config->watches_links,
                   .last_id = FIRST_FOREIGN_ID},
        .selection = config->namespaces,
        .inodes = xcalloc(config->namespaces.count, sizeof *set->inodes),
        .has_matched = xcalloc(config->namespaces.count, sizeof *set->has_matched),
        .home = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC),
        .home_inode = netns_own_inode(),
    };
    struct netns_common *common = &set->common;
    pthread_mutex_init(&common->lock, NULL);
    while (config->sources[common->source_count++])
        continue;
    common->sources = xmemdup(config->sources, common->source_count * sizeof(struct source *));
    common->readers = xcalloc(common->source_count, sizeof *common->readers);
}

int netns_set_start(struct netns_set *set, const struct sampler_config *config, struct error *error)
{
    if (set->home < 0 || !netns_scan(&set->scan))
        return FAIL(error, "cannot find network namespaces in /proc: %s", strerror(errno));
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    for (size_t i = 0; i < set->selection.count; i++)
        set->inodes[i] = namespace_inode(set->selection.words[i]);
    netns_set_follow(set, &(struct read_request){.interval = config->interval});
    for (size_t i = 0; i < set->readers.count; i++)
        netns_reader_list_links(set->readers.list[i], &set->common);
    go_home(set);
    return check_words(set, config->globs_may_wait, error);
}

void netns_set_free(struct netns_set *set)
{
    for (size_t i = 0; i < set->readers.count; i++)
        netns_reader_free(set->readers.list[i], &set->common);
    for (size_t at = 0; at < set->common.source_count; at++)
        collector_reader_free(&set->common.readers[at]);
    if (set->home >= 0)
        close(set->home);
    netns_scan_free(&set->scan);
    event_list_free(&set->common.events);
    pthread_mutex_destroy(&set->common.lock);
    free(set->common.sources);
    free(set->common.readers);
    free(set->readers.list);
    free(set->known);
    free(set->inodes);
    free(set->has_matched);
}
