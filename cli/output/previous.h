/*
 * The file of `get -o` holds the previous answer. While no engine answers, that is better than the
 * default.
 */
#pragma once

#include "cli/output/format.h"
#include "lib/ask.h"

/* Records in the user's cache which query @content answers, since the file itself may not say. */
void previous_output_record(const char *path, const struct text *content,
			    const struct query_request *request, const struct reply *reply);
/* For a file with several configs, which can only be kept whole. @origin is all that it is made of.
 */
void previous_output_record_origin(const char *path, const struct text *content,
				   const char *origin);
bool previous_output_has_origin(const char *path, const char *origin);
/*
 * The config in the file, if it is for this query and still fits the task. Otherwise NULL. Adds the
 * @target that it was timed on, if that is known.
 */
json_t *previous_output_config(const char *path, const struct output_format *format,
			       const struct query_request *request, const struct task *task,
			       struct text *target);
