/* The main loop without a screen. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "run/run.h"

/* Returns the COMMAND's exit status, or 0. */
int batch_loop(struct run *run);

#endif
