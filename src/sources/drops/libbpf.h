/* libbpf, loaded on first use: with libelf and zlib, linking it would slow and swell every run. */
#ifndef SOURCES_DROPS_LIBBPF_H
#define SOURCES_DROPS_LIBBPF_H

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "util/error.h"

/* clang-format off */
#define LIBBPF_FUNCTIONS(X) \
    X(libbpf_set_print) X(libbpf_num_possible_cpus) \
    X(btf__parse) X(btf__parse_split) X(btf__free) X(btf__find_by_name_kind) X(btf__type_by_id) \
    X(btf__name_by_offset) \
    X(bpf_object__open_mem) X(bpf_object__load) X(bpf_object__close) \
    X(bpf_object__find_program_by_name) X(bpf_object__find_map_fd_by_name) \
    X(bpf_program__set_autoload) X(bpf_program__attach) X(bpf_program__fd) X(bpf_link__destroy) \
    X(bpf_map_lookup_elem) X(bpf_map_update_elem) X(bpf_map_delete_elem) X(bpf_map_lookup_batch) \
    X(bpf_map_lookup_and_delete_batch) X(bpf_obj_get_info_by_fd)
/* clang-format on */

struct libbpf {
#define POINTER_TO(name) __typeof__(name) *(name);
    LIBBPF_FUNCTIONS(POINTER_TO)
#undef POINTER_TO
};

int libbpf_load(struct libbpf *libbpf, struct error *error);

#endif
