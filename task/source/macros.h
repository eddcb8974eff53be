/* How a shape and a config reach the source: as macros, the same when measured and when printed. */
#pragma once

#include "task/workload/shape.h"

typedef void macro_writer(struct text *text, const char *name, const char *value);

/* "#define NAME VALUE" */
void write_define(struct text *text, const char *name, const char *value);
/* SHAPE_N and so on. */
void macros_of_shape(struct text *text, const struct shape *shape, macro_writer *write);
/* False only if neither the source, nor an option, nor a header outside it can use those. */
bool task_may_use_shape_macros(const struct task *task);
/* Only the values of @config that @task's sources get as macros: not those that are flags. */
void macros_of_params(struct text *text, const struct task *task, const json_t *config,
		      macro_writer *write);
bool param_is_macro(const struct task_param *param, const json_t *value);
void macros_of_config(struct text *text, json_t *config, macro_writer *write);
