/* Putting a new file at a path, for one live writer, without harm to what else may be there. */
#ifndef LIB_PUBLISH_FILE_H
#define LIB_PUBLISH_FILE_H

#include <stdint.h>

/* Makes a locked file beside `path`. The caller frees `*draft`. Returns a descriptor or -errno. */
int publish_file_draft(const char *path, uint64_t token, char **draft);
/* Moves the finished draft to `path`. Returns 0 or -errno. */
int publish_file_path(const char *path, const char *draft);
/* Unlike close(), this unlocks the file even if a forked child still has it open. */
void publish_file_release(int fd);

#endif
