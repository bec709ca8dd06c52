/* Stats that older recordings and saved baselines hold under another name. */
#ifndef NAMES_RENAMED_H
#define NAMES_RENAMED_H

/* Returns `name` itself, NULL included, unless it is a former name. */
const char *renamed_current_name(const char *name);

#endif
