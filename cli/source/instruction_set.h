/* The x86 instruction sets that a dispatcher tells apart at run time. */
#pragma once

#include "task/target/target.h"

struct instruction_set {
	const char *name;
	int vector_bytes;
	const char *features[8]; /* as GCC and Clang name them, up to a NULL */
};

/* The widest first. The last needs no feature. */
#define INSTRUCTION_SET_COUNT 3
extern const struct instruction_set instruction_sets[INSTRUCTION_SET_COUNT];

/* ERR_INPUT unless @target is an x86-64 CPU. */
int instruction_set_of(const struct target *target, const struct instruction_set **out,
		       struct error *err);
/* A C condition that holds on a CPU that has it. */
void text_add_instruction_set_test(struct text *text, const struct instruction_set *set);
/* Puts -mFEATURE for each at the start of a list of options. */
void instruction_set_add_options(const struct instruction_set *set, json_t *options);
/* What makes Clang compile the functions in between for it. GCC goes by a pragma for each option.
 */
void text_add_instruction_set_start(struct text *text, const struct instruction_set *set);
void text_add_instruction_set_end(struct text *text, const struct instruction_set *set);
