/* Words, numbers and outcomes, as all formats of recordings spell them. */
#pragma once

#include "base/pyjson.h"
#include "formats/recordings/builder.h"
#include "formats/recordings/objective.h"

#define MILLISECONDS 1e3

/* Those that read a node take NULL too. */
void add_string(struct text *text, const struct py_node *node);
json_t *py_string_to_json(const struct py_node *string);
/* In any case, and with any spaces around it. */
bool is_word(const struct py_node *node, const char *word);
/* A number, in quotes or not. NaN for all else. */
double number_in(const struct py_node *node);
/* A list's first item, or else @node itself. Of several objectives, the first ranks. */
const struct py_node *first_of(const struct py_node *node);
/* The goal that Kernel Tuner or our own export states, or NULL. */
const char *read_goal(const struct py_node *header);

bool is_size(double number);
void add_dim(struct recording_facts *facts, const char *name, double value, bool may_vary);

/* A word in place of a result. Text such as "1,5" or "12 ms" is a faulty number, and no failure. */
bool names_failure(const struct py_node *node);
/* That, or the huge number that stands for one. */
bool tells_failure(const struct py_node *result);
/* For T4's "invalidity". */
bool is_invalid(const struct py_node *word);

/* These return what a format's read_outcome() does. */
int read_failure(const struct py_node *word, struct outcome *out);
/* @value is the objective's. The single @run_times count only if that is the run time. */
int read_result(const struct recording_facts *facts, const struct py_node *value,
		const struct py_node *run_times, double per_second, struct outcome *out,
		struct error *err);
