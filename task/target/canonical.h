/* Builds a target, so that all ways to write it give one text. Private to task/target/. */
#pragma once

#include "task/target/target.h"

/* Set the kind and each option, in any order, then finish. */
int target_set_kind(struct target *target, const char *name, struct error *err);
int target_set_option(struct target *target, const char *name, const char *value,
		      struct error *err);
int target_finish(struct target *target, struct error *err);
