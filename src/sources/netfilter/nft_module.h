/* Tells whether the kernel may be asked for its rules, without making it load a module. */
#ifndef SOURCES_NETFILTER_NFT_MODULE_H
#define SOURCES_NETFILTER_NFT_MODULE_H

#include "sources/api/source.h"

enum nft_module {
    NFT_MODULE_UNCHECKED,
    NFT_MODULE_FIXED, /* built in, or the kernel loads no modules */
    NFT_MODULE_LOADED,
    NFT_MODULE_NOT_LOADED,
    NFT_MODULE_UNKNOWN,
};

/* Takes its previous answer. */
enum nft_module nft_module_check(enum nft_module previous, const struct source_paths *paths);
bool has_net_admin(void);
bool module_is_loaded(const struct source_paths *paths, const char *name);

#endif
