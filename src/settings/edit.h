/* Changing some settings, and leaving every other line and all comments as they are. */
#ifndef SETTINGS_EDIT_H
#define SETTINGS_EDIT_H

#include "settings/file.h"

/* Fails if the value would not read back as it is; the settings must not be written then. */
int settings_set(struct settings *settings, enum section section, const char *name,
                 const char *value, struct error *error);
int settings_write(const struct settings *settings, struct error *error);

#endif
