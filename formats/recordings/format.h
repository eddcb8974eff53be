/* What differs between the formats of recordings. */
#pragma once

#include "formats/recordings/file.h"
#include "formats/recordings/objective.h"
#include "formats/recordings/recording.h"
#include "protocol/trial.h"

/* What a file says of itself. Any of it may stay empty. */
struct recording_facts {
	struct text kernel, device, target;
	struct text objective, unit; /* of what ranks the configs */
	const char *stated_goal;     /* NULL if the file does not tell */
	enum goal goal;
	const char *api; /* the target's kind, if the device's maker does not decide it */
	bool is_cpu;
	json_t *shape, *sizes, *param_names;
	double per_second; /* of the unit of its times */
	bool quotes_numbers;
};

struct recording_format {
	bool may_stay_open; /* its tuner writes the end only when it is done */
	/* @first is the first record, or NULL. */
	int (*read_facts)(const struct recording_file *file, const struct py_node *first,
			  struct recording_facts *facts, struct error *err);
	/* Leaves the objective empty unless @record names one. NULL if the header does that. */
	void (*read_objective)(const struct py_node *record, struct recording_facts *facts);
	/*
	 * The member of a record that holds its config, or NULL if that lies in the record itself.
	 */
	const char *config_key;
	/* 1 with the outcome, 0 for a config that was never tried, or ERR_INPUT. */
	int (*read_outcome)(const struct recording_facts *facts, const struct py_node *record,
			    struct outcome *out, struct error *err);
};

extern const struct recording_format t4_format;

/* NULL if it is none of them. */
const struct recording_format *recording_format_of(const struct recording_file *file);

/* A string's content as valid UTF-8, or NULL if memory ran out. */
json_t *py_string_to_json(const struct py_node *string);

/* recording_names.c: these make do with what the file and the hints say. */
int recording_choose_name(const struct recording_facts *facts, const struct recording_hints *hints,
			  struct text *name, struct error *err);
int recording_choose_target(const struct recording_facts *facts,
			    const struct recording_hints *hints, char **out, struct error *err);
