/* The directory of saved marks, under XDG_STATE_HOME. Functions return 0 or -1. */
#ifndef MARKS_MARK_STORE_H
#define MARKS_MARK_STORE_H

#include "marks/saved_mark.h"

/* All zeros is empty. */
struct mark_names {
    char (*list)[MARK_NAME_SIZE];
    size_t count, capacity;
};

/* The functions below take only names that pass this. */
int mark_check_name(const char *name, struct error *error);

int mark_store_append_path(struct buffer *path, const char *name, struct error *error);
/* A signal to stop ends the wait for a mount that does not answer. */
int mark_store_save(const char *name, const struct saved_mark *mark, bool *replaced,
                    struct error *error);
int mark_store_load(const char *name, struct saved_mark *mark, struct error *error);
int mark_store_remove(const char *name, struct error *error);
/* In order of name. The caller frees `names->list`. */
int mark_store_list(struct mark_names *names, struct error *error);

#endif
