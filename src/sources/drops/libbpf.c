#include "sources/drops/libbpf.h"

#include <dlfcn.h>
#include <string.h>

#include "util/alloc.h"

int libbpf_load(struct libbpf *libbpf, struct error *error)
{
#define ROW(name) {#name, offsetof(struct libbpf, name)},
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {LIBBPF_FUNCTIONS(ROW)};
    void *library = dlopen("libbpf.so.1", RTLD_NOW);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *function = library ? dlsym(library, functions[i].name) : NULL;
        if (!function)
            return FAIL(error, "drop reasons need libbpf 1.0 or later (Debian's libbpf1): %s",
                        dlerror());
        memcpy((char *)libbpf + functions[i].offset, (const void *)&function, sizeof function);
    }
    /* Its messages would spoil the screen, and blame RLIMIT_MEMLOCK for any refusal. */
    libbpf->libbpf_set_print(NULL);
    return 0;
}
