/* How the spellings of a target become one, private to the target*.c files. */
#pragma once

#include "task/target/target.h"

/* Set the kind and each option, in any order, then finish. */
int target_set_kind(struct target *target, const char *name, struct error *err);
int target_set_option(struct target *target, const char *name, const char *value,
		      struct error *err);
int target_finish(struct target *target, struct error *err);

/* target_facts.c */
int target_derive_facts(struct target *target, struct error *err);

/* target_cpu.c */
struct vector_unit {
	int bytes; /* 0 if the target does not tell */
	int registers;
};

bool target_implies_arm_keys(const struct target *target, bool has_given_keys);
/* These need the keys, and the vector unit needs the architecture. */
int target_derive_architecture(struct target *target, struct error *err);
struct vector_unit target_vector_unit(const struct target *target);

/* target_tags.c: each target that @tag stands for, the most specific first. Start *@row at 0. */
const char *tag_next_meaning(const char *tag, size_t *row);
