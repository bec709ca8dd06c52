/* Packets that one device lost and another, or the host, counted again. */
#ifndef ANALYSIS_LOSS_LOSS_ECHOES_H
#define ANALYSIS_LOSS_LOSS_ECHOES_H

#include "analysis/loss/finding.h"

/* Takes them off the findings that only repeat them, which may leave those at 0. */
void loss_remove_echoes(struct findings *all, const struct device_list *links);

#endif
