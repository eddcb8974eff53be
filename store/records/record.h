/* One line of a log or a package, read and checked. */
#pragma once

#include "store/records/index.h"
#include "task/autotvm.h"

#define PACKAGE_FORMAT 2

struct record {
	const char *line;
	bool is_verdict;	   /* and then the line is all that it has */
	struct series_info series; /* without its id, setup and batch */
	struct setup setup;
	const struct target *target;
	struct timing timing; /* of one of our own lines */
	struct rank rank;     /* has no config if the trial failed, or is of no use as an answer */
};

/* What reading lines needs. Zero it first. Records point into its arena, which the caller may
 * empty. */
struct record_reader {
	struct arena arena;
	struct pyjson json;
	struct tvm_workload workload;
	struct known_target *targets;
	size_t target_count, target_capacity;
};

void record_reader_free(struct record_reader *reader);
/* Also frees the parsed targets, once there are many. */
void record_reader_empty(struct record_reader *reader);
/* @line must already be parsed into reader->json. ERR_INPUT says what is wrong with it. */
int record_read_line(struct record_reader *reader, const char *line, struct record *out,
		     struct error *err);

/* The two halves of one of our own lines. The result is read second. */
int record_read_series(struct record_reader *reader, json_t *json, struct record *out,
		       struct error *err);
int record_read_result(struct record_reader *reader, json_t *json, struct record *out,
		       struct error *err);
/* Copies those fields that make the second half. */
void record_copy_result(const json_t *from, json_t *to);
/* The first half, without the shape. NULL if memory ran out. */
json_t *series_to_json(const struct series_info *info, const struct setup *setup);

/* A line of one of our own packages, for a rank of one of our own tasks. */
int text_add_package_line(struct text *text, const struct series_info *info,
			  const struct setup *setup, const struct rank *rank, struct error *err);
