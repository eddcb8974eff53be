/*
 * Makes a recording from what a format reads. The format fills in the facts that its file has, and
 * adds each record in turn.
 */
#pragma once

#include "formats/recordings/facts.h"
#include "formats/recordings/recording.h"
#include "protocol/trial.h"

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
