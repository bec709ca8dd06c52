#include "sources/drops/tracer.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sources/drops/kernel_types.h"
#include "util/alloc.h"
#include "util/text.h"

/* The build makes these from drops.bpf.c. */
extern const unsigned char drops_object[];
extern const size_t drops_object_size;

enum { BATCH = 128, MOST_REREADS = 4 };
enum map { NAMESPACES, SITES, FUNCTIONS, EPOCH, EVEN_FLOWS, ODD_FLOWS, UNPLACED, MAP_COUNT };

struct tracer {
    struct libbpf libbpf;
    struct kernel_types types;
    unsigned rereads; /* of those types */
    struct bpf_object *object;
    struct bpf_link *link;
    int program, maps[MAP_COUNT];
    uint32_t epoch;
    size_t cpus;
    union {
        struct site_key sites[BATCH];
        struct flow_key flows[BATCH];
    } keys;
    void *values; /* for each of those keys, one for each CPU */
};

static bool has_capability(unsigned capability)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[capability / 32].effective >> capability % 32 & 1);
}

static int explain_refusal(int refusal, struct error *error)
{
    bool has_bpf = has_capability(CAP_BPF);
    bool has_perfmon = has_capability(CAP_PERFMON);
    if (!has_capability(CAP_SYS_ADMIN) && !(has_bpf && has_perfmon))
        return FAIL(error, "drop reasons need %s%s%s: run it as root, or grant that",
                    has_bpf ? "" : "CAP_BPF", has_bpf || has_perfmon ? "" : " and ",
                    has_perfmon ? "" : "CAP_PERFMON");
    if (refusal == EPERM)
        return FAIL(error, "drop reasons need CAP_BPF and CAP_PERFMON on the host itself: a user "
                           "namespace's do not count, and seccomp or lockdown may forbid BPF");
    return FAIL(error,
                "the kernel refused the program that counts drops (%s): it needs 64-bit Linux "
                "5.17 or later, built with CONFIG_BPF_EVENTS, and not in lockdown",
                strerror(refusal));
}

static int load(struct tracer *tracer, struct error *error)
{
    static const char *const programs[] = {"nicstat_drops3", "nicstat_drops4"};
    static const char *const maps[MAP_COUNT] = {"namespaces", "sites",     "functions", "epoch",
                                                "even_flows", "odd_flows", "unplaced"};
    const struct libbpf *lib = &tracer->libbpf;
    struct bpf_object *object = lib->bpf_object__open_mem(drops_object, drops_object_size, NULL);
    if (!object)
        return FAIL(error, "libbpf cannot open the program that counts drops: %s", strerror(errno));
    tracer->object = object;
    bool tells = tracer->types.tells_receiver;
    struct bpf_program *program = lib->bpf_object__find_program_by_name(object, programs[tells]);
    lib->bpf_program__set_autoload(lib->bpf_object__find_program_by_name(object, programs[!tells]),
                                   false);
    if (lib->bpf_object__load(object) || !(tracer->link = lib->bpf_program__attach(program)))
        return explain_refusal(errno, error);
    tracer->program = lib->bpf_program__fd(program);
    for (size_t i = 0; i < MAP_COUNT; i++)
        tracer->maps[i] = lib->bpf_object__find_map_fd_by_name(object, maps[i]);
    int cpus = lib->libbpf_num_possible_cpus();
    if (cpus <= 0)
        return FAIL(error, "cannot count the CPUs: %s", strerror(-cpus));
    tracer->cpus = (size_t)cpus;
    tracer->values = xcalloc(BATCH * tracer->cpus, sizeof(struct site_count));
    return 0;
}

struct tracer *tracer_attach(struct error *error)
{
    struct tracer *tracer = xcalloc(1, sizeof *tracer);
    if (libbpf_load(&tracer->libbpf, error) == 0 &&
        kernel_types_read(&tracer->types, &tracer->libbpf, error) == 0 && load(tracer, error) == 0)
        return tracer;
    tracer_detach(tracer);
    return NULL;
}

void tracer_detach(struct tracer *tracer)
{
    if (!tracer)
        return;
    if (tracer->link)
        tracer->libbpf.bpf_link__destroy(tracer->link);
    if (tracer->object)
        tracer->libbpf.bpf_object__close(tracer->object);
    free(tracer->types.reasons);
    free(tracer->values);
    free(tracer);
}

int tracer_watch(struct tracer *tracer, uint64_t netns_cookie)
{
    const uint64_t none = 0;
    return tracer->libbpf.bpf_map_update_elem(tracer->maps[NAMESPACES], &netns_cookie, &none,
                                              BPF_NOEXIST);
}

void tracer_unwatch(struct tracer *tracer, uint64_t netns_cookie)
{
    tracer->libbpf.bpf_map_delete_elem(tracer->maps[NAMESPACES], &netns_cookie);
}

struct batch {
    uint32_t position, count;
    bool has_begun;
    int result; /* -ENOENT comes with the last */
};

static bool next_batch(struct tracer *tracer, enum map map, struct batch *batch)
{
    const struct libbpf *lib = &tracer->libbpf;
    if (batch->result)
        return false;
    batch->count = BATCH;
    batch->result =
        (map == SITES ? lib->bpf_map_lookup_batch : lib->bpf_map_lookup_and_delete_batch)(
            tracer->maps[map], batch->has_begun ? &batch->position : NULL, &batch->position,
            &tracer->keys, tracer->values, &batch->count, NULL);
    batch->has_begun = true;
    return batch->result == 0 || batch->result == -ENOENT;
}

static uint64_t sum_of_cpus(const struct tracer *tracer, size_t at)
{
    const uint64_t *values = (const uint64_t *)tracer->values + at * tracer->cpus;
    uint64_t sum = 0;
    for (size_t cpu = 0; cpu < tracer->cpus; cpu++)
        sum += values[cpu];
    return sum;
}

static int read_sites(struct tracer *tracer, site_visitor *visit, void *context)
{
    struct batch batch = {0};
    while (next_batch(tracer, SITES, &batch)) {
        const struct site_count *value = tracer->values;
        for (size_t i = 0; i < batch.count; i++) {
            struct site_count sum = {0};
            for (size_t cpu = 0; cpu < tracer->cpus; cpu++, value++) {
                sum.buffers += value->buffers;
                sum.extra_segments += value->extra_segments;
            }
            visit(context, &tracer->keys.sites[i], sum);
        }
    }
    return batch.result == -ENOENT ? 0 : batch.result;
}

int tracer_read(struct tracer *tracer, site_visitor *on_site, flow_visitor *on_flow, void *context)
{
    const uint32_t first = 0;
    enum map flows = tracer->epoch++ & 1 ? ODD_FLOWS : EVEN_FLOWS;
    int result =
        tracer->libbpf.bpf_map_update_elem(tracer->maps[EPOCH], &first, &tracer->epoch, BPF_ANY);
    if (result || (result = read_sites(tracer, on_site, context)))
        return result;
    struct batch batch = {0};
    while (next_batch(tracer, flows, &batch))
        for (size_t i = 0; i < batch.count; i++)
            on_flow(context, &tracer->keys.flows[i], sum_of_cpus(tracer, i));
    return batch.result == -ENOENT ? 0 : batch.result;
}

void tracer_forget(struct tracer *tracer, const struct site_key *site)
{
    tracer->libbpf.bpf_map_delete_elem(tracer->maps[SITES], site);
}

int tracer_read_misses(struct tracer *tracer, uint64_t netns_cookie, struct tracer_misses *misses)
{
    const struct libbpf *lib = &tracer->libbpf;
    const uint32_t first = 0;
    struct bpf_prog_info info = {0};
    uint32_t size = sizeof info;
    int result = lib->bpf_obj_get_info_by_fd(tracer->program, &info, &size);
    if (result == 0)
        result =
            lib->bpf_map_lookup_elem(tracer->maps[NAMESPACES], &netns_cookie, &misses->unlisted);
    if (result == 0)
        result = lib->bpf_map_lookup_elem(tracer->maps[UNPLACED], &first, tracer->values);
    if (result)
        return result;
    misses->skipped = info.recursion_misses;
    misses->unplaced = sum_of_cpus(tracer, 0);
    return 0;
}

void tracer_name_reason(struct tracer *tracer, uint32_t reason, char name[REASON_SIZE])
{
    /* It may be of a module that was loaded since. */
    struct error ignored;
    if (!kernel_types_reason(&tracer->types, reason) && tracer->rereads < MOST_REREADS) {
        tracer->rereads++;
        kernel_types_read(&tracer->types, &tracer->libbpf, &ignored);
    }
    const char *known = kernel_types_reason(&tracer->types, reason);
    if (known)
        text_copy(name, REASON_SIZE, known);
    else
        snprintf(name, REASON_SIZE, "REASON_%" PRIu32, reason);
}

void tracer_name_function(struct tracer *tracer, uint64_t location, char name[FUNCTION_SIZE])
{
    /* The kernel gives the address where it has no name, and that must not be published. */
    if (tracer->libbpf.bpf_map_lookup_elem(tracer->maps[FUNCTIONS], &location, name) || !name[0] ||
        name[0] == '0')
        text_copy(name, FUNCTION_SIZE, "unknown");
    name[FUNCTION_SIZE - 1] = '\0';
    /* Without the compiler's ".constprop.0", and the module. */
    name[strcspn(name, ". ")] = '\0';
}
