/* How the spellings of a target become one, private to the target*.c files. */
#pragma once

#include "core/target.h"

/* Set the kind and each option, in any order, then finish. */
int target_set_kind(struct target *target, const char *name, struct error *err);
int target_set_option(struct target *target, const char *name, const char *value,
		      struct error *err);
int target_finish(struct target *target, struct error *err);

/* target_facts.c */
int target_derive_facts(struct target *target, struct error *err);
const char *target_derive_architecture(const struct target *target);
bool target_implies_arm_keys(const struct target *target);
