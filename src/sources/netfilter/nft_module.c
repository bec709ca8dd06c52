#include "sources/netfilter/nft_module.h"

#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sources/kernel/procfs.h"

bool has_net_admin(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) || sets[0].effective & CAP_TO_MASK(CAP_NET_ADMIN);
}

static bool exists(const char *root, const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", root, folder, name);
    return access(path, F_OK) == 0;
}

bool module_is_loaded(const struct source_paths *paths, const char *name)
{
    return exists(paths->sys, "module/", name);
}

/* The kernel's own socket of each protocol is listed, and the second column is the protocol. */
static bool may_have_nfnetlink(const struct source_paths *paths)
{
    struct buffer text = {0};
    bool found = procfs_read(&text, paths->proc, "net/netlink") != 0;
    for (struct span line, word, rest = span_of(&text); !found && span_next_line(&rest, &line);) {
        (void)span_next_word(&line, &word);
        found = span_next_word(&line, &word) && span_is(word, "12");
    }
    buffer_free(&text);
    return found;
}

/* Slow, but nothing else shows code that is built in and has no parameters. */
static enum nft_module search_symbols(const struct source_paths *paths)
{
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/kallsyms", paths->proc);
    FILE *symbols = fopen(text, "re");
    if (!symbols)
        return NFT_MODULE_UNKNOWN;
    enum nft_module answer = NFT_MODULE_UNKNOWN;
    while (answer != NFT_MODULE_FIXED && fgets(text, sizeof text, symbols))
        answer = strstr(text, " nft_do_chain") ? NFT_MODULE_FIXED : NFT_MODULE_NOT_LOADED;
    fclose(symbols);
    return answer;
}

enum nft_module nft_module_check(enum nft_module previous, const struct source_paths *paths)
{
    if (previous == NFT_MODULE_FIXED)
        return previous;
    if (module_is_loaded(paths, "nf_tables"))
        return NFT_MODULE_LOADED;
    if (previous != NFT_MODULE_UNCHECKED)
        return previous == NFT_MODULE_LOADED ? NFT_MODULE_NOT_LOADED : previous;
    if (!exists(paths->proc, "", "modules"))
        return NFT_MODULE_FIXED;
    /* It can be built in only if nfnetlink is. */
    bool is_not_built_in = module_is_loaded(paths, "nfnetlink") || !may_have_nfnetlink(paths);
    enum nft_module answer = is_not_built_in ? NFT_MODULE_NOT_LOADED : search_symbols(paths);
    bool would_miss_load = answer == NFT_MODULE_NOT_LOADED && !exists(paths->sys, "", "module");
    return would_miss_load ? NFT_MODULE_UNKNOWN : answer;
}
