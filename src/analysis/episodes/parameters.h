/* The settings of a device, or of the namespace, as names and values. */
#ifndef ANALYSIS_EPISODES_PARAMETERS_H
#define ANALYSIS_EPISODES_PARAMETERS_H

#include "monitor/device_state.h"

enum { PARAMETER_SIZE = 64 };

struct parameter {
    char name[PARAMETER_SIZE], value[PARAMETER_SIZE];
    bool is_announced; /* its source has an event of its own for a change */
};

/* All zeros is empty. */
struct parameters {
    struct parameter *list;
    size_t count, capacity;
};

/* Replaces what `parameters` held. What is not known is left out. */
void parameters_find(struct parameters *parameters, const struct device_state *device_state);
/* NULL if there is none. */
const struct parameter *parameter_named(const struct parameters *parameters, const char *name);
bool stat_is_parameter(const struct source_track *track, const struct stat_decl *decl);

#endif
