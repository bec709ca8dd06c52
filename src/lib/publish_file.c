#include "lib/publish_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/format.h"

enum { PUBLISH_TRIES = 8 };

/* It ends with the process however that ends, and a viewer can test it without taking it. */
static int lock(int fd)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(fd, F_OFD_SETLK, &whole) == 0)
        return 0;
    return errno == EAGAIN || errno == EACCES ? -EBUSY : -errno;
}

void publish_file_release(int fd)
{
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_whence = SEEK_SET});
}

int publish_file_draft(const char *path, uint64_t token, char **draft)
{
    if (asprintf(draft, "%s.%016" PRIx64, path, token) < 0)
        return -ENOMEM;
    int fd = open(*draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    int error = fd < 0 ? -errno : lock(fd);
    if (!error)
        return fd;
    if (fd >= 0) {
        unlink(*draft);
        close(fd);
    }
    free(*draft);
    return error;
}

static bool is_ours(int fd)
{
    unsigned char header[BLOCK_HEADER_SIZE];
    char magic[sizeof(uint64_t)];
    uint16_t name_size;
    uint16_t slots;
    if (pread(fd, header, sizeof header, 0) != sizeof header)
        return false;
    memcpy(&name_size, header + BLOCK_NAME_SIZE, sizeof name_size);
    memcpy(&slots, header + BLOCK_SLOTS, sizeof slots);
    off_t end = BLOCK_HEADER_SIZE + (off_t)slots * (name_size + header[BLOCK_VALUE_SIZE]);
    return pread(fd, magic, sizeof magic, end) == sizeof magic &&
           memcmp(magic, TRAILER_MAGIC_TEXT, sizeof magic) == 0;
}

/* As mkstemp() leaves it. Replacing it loses nothing. */
static bool is_empty(int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0;
}

static bool is_at(int fd, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

/* Holding the old file's lock keeps two new writers from both replacing it. */
static int replace(const char *path, const char *draft)
{
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? -EAGAIN : -errno;
    int error = is_ours(fd) || is_empty(fd) ? lock(fd) : -EEXIST;
    if (!error && !is_at(fd, path))
        error = -EAGAIN;
    if (!error && rename(draft, path))
        error = -errno;
    close(fd);
    return error;
}

static int try_path(const char *path, const char *draft)
{
    struct stat old;
    if (lstat(path, &old) == 0) {
        if (S_ISREG(old.st_mode))
            return replace(path, draft);
        return S_ISLNK(old.st_mode) ? -ELOOP : -EEXIST;
    }
    /* Unlike rename(), this replaces nothing that has appeared meanwhile. */
    if (link(draft, path))
        return errno == EEXIST ? -EAGAIN : -errno;
    unlink(draft);
    return 0;
}

int publish_file_path(const char *path, const char *draft)
{
    int error = -EAGAIN;
    for (int try = 0; error == -EAGAIN && try < PUBLISH_TRIES; try++)
        error = try_path(path, draft);
    return error == -EAGAIN ? -EBUSY : error;
}
