/*
 * Makes a recording from what a format reads. The format fills in the facts that its file has, and
 * adds each record in turn.
 */
#pragma once

#include "formats/recordings/recording.h"
#include "protocol/trial.h"

/* What a recording says of itself. Any of it may stay empty. */
struct recording_facts {
	struct text kernel, device, target;
	struct text objective, unit; /* of what ranks the configs, if that is not their run time */
	const char *stated_goal;     /* NULL if the file does not tell */
	enum goal goal;		     /* set by recording_choose_goal() */
	const char *api; /* the target's kind, if the device's maker does not decide it */
	bool is_cpu;
	json_t *shape, *sizes; /* to add to: the dimensions, and the names of those that vary */

	/* Only for formats that are read by json_reader.c. */
	json_t *param_names;
	double per_second; /* of the unit of its times */
	bool quotes_numbers;
};

struct recording_builder {
	struct recording_facts facts;
	struct error *err; /* where every call reports */

	/* The rest is the builder's own. */
	const struct recording_hints *hints;
	bool has_goal;
	json_t *first_config;
	json_t *by_config; /* the trials, under one spelling of their configs */
	size_t values;
	struct recording made;
};

typedef int recording_reader(int fd, struct recording_builder *builder);

/* Runs a format's reader on @fd. On failure *@out is left alone. */
int recording_build(recording_reader *read, int fd, const struct recording_hints *hints,
		    struct recording *out, struct error *err);

/* For a format that may have other objectives than time: call it before the first record. */
int recording_choose_goal(struct recording_builder *builder);
/*
 * Adds record @number, counted from 1. @config is an object of numbers and strings, and stays the
 * caller's. One that cannot be used is skipped.
 */
int recording_add(struct recording_builder *builder, size_t number, json_t *config,
		  const struct outcome *outcome);
/* Leaves record @number out, for the reason in builder->err. Fails unless that is ERR_INPUT. */
int recording_skip(struct recording_builder *builder, size_t number);
