/* Parses what a task's kernel is built from: its sources, options, libraries and compiler. */
#pragma once

#include "task/parse/parser.h"

struct build_fields {
	json_t *sources, *reference, *init, *verify, *packages, *package_flags;
};

int task_parse_build(struct task_parser *p, const struct build_fields *fields);
/* Once the parameters are known: finds those in "options", and which of them are macros too. */
int task_parse_option_params(struct task_parser *p);
