/* Running an instance's steps. Each function returns once its work is done. */
#pragma once

#include "graph/exec/instance.h"

int instance_record(struct instance *instance, struct error *err);
int instance_run(struct instance *instance, struct error *err);
/* With @guards, it fails if the step writes past the end of a buffer. */
int instance_run_step(struct instance *instance, size_t index, bool guards, struct error *err);
int instance_time_step(struct instance *instance, size_t index, double *seconds, struct error *err);
/* ERR_INPUT if some kernel has met a bad index. */
int instance_check_faults(struct instance *instance, struct error *err);
