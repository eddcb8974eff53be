/* The forms in which `autotune get` prints an answer. None has a timestamp. */
#pragma once

#include "base/clock.h"
#include "task/source.h"

/* How the "header" and "source" formats begin, before the task's name. */
#define HEADER_START "/* A config for "

struct printable {
	json_t *answer;
	const char *tvm_text;	   /* an AutoTVM answer as it came, or NULL */
	const struct shape *shape; /* NULL unless the format needs the task */
	const json_t *options;	   /* from task_options_list(), if there is a shape */
};

struct format {
	const char *name;
	macro_writer *write_macro; /* NULL if it has no macros, and so needs no task */
	void (*print)(struct text *text, const struct printable *printable);
};

/* NULL, with ERR_INPUT set, for an unknown name. */
const struct format *format_find(const char *name, struct error *err);
/* Adds the values of @config as @format spells them. */
void format_add_config(struct text *text, const struct format *format, json_t *config);

/* "A=1 B=2", for our configs and for AutoTVM's. */
void text_add_config(struct text *text, json_t *config);
/* The "text" format. With @operations above zero it has a rate too. */
void text_add_answer_for_people(struct text *text, json_t *answer, double operations);
/* These take an answer or a trial, and give its time or its figure. */
struct duration_text result_format(const json_t *result);
/* Such as "41.2 us, 12.7 GFLOP/s, 1.31x the default's speed". Zeros leave their part out. */
void text_add_speed(struct text *text, const json_t *result, double operations);
