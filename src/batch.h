/* The main loop without a screen. */
#ifndef BATCH_H
#define BATCH_H

#include "run.h"

/* Returns the COMMAND's exit status, or 0. */
int batch_loop(struct run *run);

#endif
