/* A CPU's architecture and vector unit, from LLVM's triples, CPU names and features. */
#pragma once

#include "task/target/target.h"

struct vector_unit {
	int bytes; /* 0 if the target does not tell */
	int registers;
};

bool target_implies_arm_keys(const struct target *target, bool has_given_keys);
/* These need the keys, and the vector unit needs the architecture. */
int target_derive_architecture(struct target *target, struct error *err);
struct vector_unit target_vector_unit(const struct target *target);
