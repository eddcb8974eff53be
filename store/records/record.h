/* A result with its series, as it comes in from a log, a package or a fleet. */
#pragma once

#include "store/records/index.h"
#include "store/records/ranks.h"

#define MAX_NAME_BYTES 512

struct record {
	const char *line;
	bool is_verdict;	   /* and then the line is all that it has */
	struct series_info series; /* without its id, setup and batch */
	struct setup setup;
	const struct target *target;
	struct timing timing; /* of one of our own lines */
	struct rank rank;     /* has no config if the trial failed, or is of no use as an answer */
};

/* Zero it first. Records point into it, until it is emptied. */
struct record_reader {
	struct arena arena;
	struct known_target *targets;
	size_t target_count, target_capacity;
};

void record_reader_free(struct record_reader *reader);
/* Also frees the parsed targets, once there are many. */
void record_reader_empty(struct record_reader *reader);
/* Frees all the parsed targets but the first @kept. */
void record_reader_trim_targets(struct record_reader *reader, size_t kept);
/* Parses a target, unless it has that one already. */
int record_reader_find_target(struct record_reader *reader, const char *text,
			      const struct target **out, struct error *err);
const char *record_reader_keep_timing(struct record_reader *reader, const struct timing *timing);

/* A record's JSON has two halves. The result is read second. */
int record_read_series(struct record_reader *reader, json_t *json, struct record *out,
		       struct error *err);
int record_read_result(struct record_reader *reader, json_t *json, struct record *out,
		       struct error *err);
/* A new object with only the second half. */
json_t *record_copy_result(const json_t *json);
/* The first half, without the shape. */
json_t *series_to_json(const struct series_info *info, const struct setup *setup);
