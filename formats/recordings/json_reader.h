/* Reads the formats that are one JSON object with a list of records, as most tuners write. */
#pragma once

#include "formats/recordings/builder.h"
#include "formats/recordings/json_file.h"

/* What differs between them. */
struct json_layout {
	/* Keys come in any order, so the answer for the whole file overrules that for its start. */
	bool (*recognise)(const struct json_file *file);
	bool may_stay_open; /* its tuner writes the end only when it is done */
	/* The member that holds a record's config, or NULL if the record itself does. */
	const char *config_key;

	/* @first is the first record, or NULL. */
	int (*read_facts)(const struct json_file *file, const struct py_node *first,
			  struct recording_facts *facts, struct error *err);
	/* Leaves the objective empty unless @record names one. NULL if the header does that. */
	void (*read_objective)(const struct py_node *record, struct recording_facts *facts);
	/* 1 with the outcome, 0 for a config that was never tried, or ERR_INPUT. */
	int (*read_outcome)(const struct recording_facts *facts, const struct py_node *record,
			    struct outcome *out, struct error *err);
};

int json_recording_read(const struct json_layout *layout, struct json_file *file,
			struct recording_builder *builder);
