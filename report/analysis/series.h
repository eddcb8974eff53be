/* The analysis of one series. Its trials pass by once, and only their numbers are kept. */
#pragma once

#include "store/records/selection.h"

struct analysis_input {
	struct store *store;
	const struct selected *series;
	const struct cancel_token *cancel;
	json_t *places;		/* of its play-off; the analysis changes them */
	json_t *default_config; /* may be NULL */
};

/* Adds its findings to the object @out. */
int series_analyse(const struct analysis_input *input, json_t *out, struct error *err);
