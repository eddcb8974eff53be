/* Parses the names that a task declares: its shape, its parameters and its shorthands. */
#pragma once

#include "task/parse/parser.h"

int task_parse_shape(struct task_parser *p, json_t *shape, json_t *sizes);
int task_parse_params(struct task_parser *p, json_t *params, json_t *shorthands, json_t *defaults);
/* Comes after the shape, to which it adds a dimension. NULL changes nothing. */
int task_parse_open(struct task_parser *p, json_t *open);
