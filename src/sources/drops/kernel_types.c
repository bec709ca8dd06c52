#include "sources/drops/kernel_types.h"

#include <errno.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

#define BTF_FOLDER "/sys/kernel/btf/"

static const struct reason_enum {
    const char *name;
    const char *module; /* the file that describes it unless it is built in */
    const char *prefix; /* which is left out */
} reason_enums[] = {
    {"skb_drop_reason", NULL, "SKB_DROP_REASON_"},
    {"qdisc_drop_reason", NULL, ""},
    {"ovs_drop_reason", BTF_FOLDER "openvswitch", ""},
    {"mac80211_drop_reason", BTF_FOLDER "mac80211", ""},
};

static const struct btf_type *find(const struct libbpf *libbpf, const struct btf *btf,
                                   const char *name, uint32_t kind)
{
    int id = libbpf->btf__find_by_name_kind(btf, name, kind);
    return id > 0 ? libbpf->btf__type_by_id(btf, (uint32_t)id) : NULL;
}

/* The type is a pointer to a function, whose first argument is not the tracepoint's own. */
static int count_arguments(const struct libbpf *libbpf, const struct btf *btf)
{
    const struct btf_type *type = find(libbpf, btf, "btf_trace_kfree_skb", BTF_KIND_TYPEDEF);
    while (type && (btf_is_typedef(type) || btf_is_ptr(type)))
        type = libbpf->btf__type_by_id(btf, type->type);
    return type && btf_is_func_proto(type) ? btf_vlen(type) - 1 : 0;
}

static void add_names(struct kernel_types *types, const struct libbpf *libbpf,
                      const struct btf *btf, const struct reason_enum *wanted)
{
    const struct btf_type *type = find(libbpf, btf, wanted->name, BTF_KIND_ENUM);
    for (int i = 0; type && i < btf_vlen(type); i++) {
        const struct btf_enum *value = btf_enum(type) + i;
        const char *name = libbpf->btf__name_by_offset(btf, value->name_off);
        size_t skipped = strlen(wanted->prefix);
        if (!name || name[0] == '_' || strncmp(name, wanted->prefix, skipped) != 0)
            continue;
        struct reason_name *reason = APPEND(types->reasons, types->count, types->capacity);
        reason->number = (uint32_t)value->val;
        text_copy(reason->name, sizeof reason->name, name + skipped);
    }
}

int kernel_types_read(struct kernel_types *types, const struct libbpf *libbpf, struct error *error)
{
    struct btf *kernel = libbpf->btf__parse(BTF_FOLDER "vmlinux", NULL);
    if (!kernel)
        return FAIL(error,
                    "drop reasons need /sys mounted, and a kernel built with "
                    "CONFIG_DEBUG_INFO_BTF: " BTF_FOLDER "vmlinux: %s",
                    strerror(errno));
    types->count = 0;
    for (const struct reason_enum *one = reason_enums; one < reason_enums + COUNT_OF(reason_enums);
         one++) {
        struct btf *module = one->module ? libbpf->btf__parse_split(one->module, kernel) : NULL;
        add_names(types, libbpf, module ? module : kernel, one);
        libbpf->btf__free(module);
    }
    int arguments = count_arguments(libbpf, kernel);
    libbpf->btf__free(kernel);
    types->tells_receiver = arguments > 3;
    if (arguments < 3)
        return FAIL(error, "this kernel does not tell why it drops: that needs Linux 5.17 or "
                           "later, built with CONFIG_BPF_EVENTS");
    return 0;
}

const char *kernel_types_reason(const struct kernel_types *types, uint32_t number)
{
    for (size_t i = 0; i < types->count; i++)
        if (types->reasons[i].number == number)
            return types->reasons[i].name;
    return NULL;
}
