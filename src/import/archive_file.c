#include "import/archive_file.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"

#define LIBRARY "libarchive.so.13"

enum { MAX_EXPANDED_GIB = 32, CHUNK_SIZE = 65536, TAR_MAGIC_AT = 257 };

#define FUNCTIONS(X)                                                                               \
    X(read_new)                                                                                    \
    X(read_free)                                                                                   \
    X(read_support_filter_gzip)                                                                    \
    X(read_support_filter_bzip2)                                                                   \
    X(read_support_filter_xz)                                                                      \
    X(read_support_filter_zstd)                                                                    \
    X(read_support_format_tar)                                                                     \
    X(read_support_format_zip)                                                                     \
    X(read_support_format_raw)                                                                     \
    X(read_open_filename)                                                                          \
    X(read_next_header)                                                                            \
    X(read_data)                                                                                   \
    X(filter_bytes)                                                                                \
    X(format)                                                                                      \
    X(error_string)                                                                                \
    X(entry_pathname)                                                                              \
    X(entry_filetype)                                                                              \
    X(entry_size)

struct library {
#define DECLARE(name) __typeof__(archive_##name) *(name);
    FUNCTIONS(DECLARE)
};

struct archive_reader {
    struct library call;
    struct archive *archive;
    struct members *members;
    const char *path;
    uint64_t listed; /* the sizes that its entries declare */
};

bool archive_file_is_one(const char *path)
{
    static const struct {
        size_t at;
        const char *bytes;
    } magics[] = {{0, "\x1f\x8b"},         {0, "BZh91AY"},    {0, "\xfd\x37zXZ"},
                  {0, "\x28\xb5\x2f\xfd"}, {0, "PK\x03\x04"}, {TAR_MAGIC_AT, "ustar"}};
    char start[TAR_MAGIC_AT + 8] = "";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    (void)!read(descriptor, start, sizeof start);
    close(descriptor);
    /* Text may hold any word at any place, but a tar header is padded with zeros. */
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (memcmp(start + magics[i].at, magics[i].bytes, strlen(magics[i].bytes)) == 0)
            return !magics[i].at || memchr(start, 0, TAR_MAGIC_AT);
    return false;
}

/* It stays loaded. */
static int load(struct library *library, const char *path, struct error *error)
{
    void *handle = dlopen(LIBRARY, RTLD_NOW);
    bool is_whole = handle != NULL;
#define LOAD(name)                                                                                 \
    is_whole =                                                                                     \
        is_whole && (library->name = (__typeof__(library->name))dlsym(handle, "archive_" #name));
    FUNCTIONS(LOAD)
    return is_whole ? 0
                    : FAIL(error, "%s needs libarchive (%s); install it, or unpack the archive",
                           path, dlerror());
}

static int fail(const struct archive_reader *reader, struct error *error)
{
    const char *why = reader->call.error_string(reader->archive);
    return FAIL(error, "cannot read %s: %s", reader->path, why ? why : "it is damaged");
}

static int read_entry(struct archive_reader *reader, struct archive_entry *entry,
                      struct error *error)
{
    const struct library *call = &reader->call;
    const uint64_t most = (uint64_t)MAX_EXPANDED_GIB << 30;
    uint64_t size = (uint64_t)call->entry_size(entry);
    if (size > most || (reader->listed += size) > most ||
        (uint64_t)call->filter_bytes(reader->archive, 0) > most)
        return FAIL(error, "%s expands to over %d GiB", reader->path, MAX_EXPANDED_GIB);
    const char *name = call->entry_pathname(entry);
    /* One file that was compressed has no name but the archive's. */
    const char *slash = strrchr(reader->path, '/');
    if (call->format(reader->archive) == ARCHIVE_FORMAT_RAW)
        name = slash ? slash + 1 : reader->path;
    if (!name || call->entry_filetype(entry) == AE_IFDIR)
        return 0;
    struct member *member;
    if (members_offer(reader->members, name, call->entry_filetype(entry) == AE_IFREG, &member,
                      error))
        return -1;
    char chunk[CHUNK_SIZE];
    la_ssize_t length = 0;
    while (member && !member->unread &&
           (length = call->read_data(reader->archive, chunk, sizeof chunk)) > 0)
        if (members_append(reader->members, member, chunk, (size_t)length, error))
            return -1;
    return length < 0 ? fail(reader, error) : 0;
}

int archive_file_read(struct members *members, const char *path, struct error *error)
{
    struct archive_reader reader = {.members = members, .path = path};
    const struct library *call = &reader.call;
    if (load(&reader.call, path, error))
        return -1;
    struct archive *archive = reader.archive = must_have(call->read_new());
    call->read_support_filter_gzip(archive);
    call->read_support_filter_bzip2(archive);
    call->read_support_filter_xz(archive);
    call->read_support_filter_zstd(archive);
    call->read_support_format_tar(archive);
    call->read_support_format_zip(archive);
    call->read_support_format_raw(archive);
    int result = call->read_open_filename(archive, path, CHUNK_SIZE) ? fail(&reader, error) : 0;
    while (result == 0) {
        struct archive_entry *entry;
        int status = call->read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF)
            break;
        result = status == ARCHIVE_OK || status == ARCHIVE_WARN ? read_entry(&reader, entry, error)
                                                                : fail(&reader, error);
    }
    call->read_free(archive);
    return result;
}
