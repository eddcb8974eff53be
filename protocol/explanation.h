/* How a lookup came to its answer, and which records just missed. */
#pragma once

#include "protocol/answer.h"

#define MAX_LEVELS_EXPLAINED (TARGET_MAX_KEYS + 3)
#define MAX_RECORDS_EXPLAINED 50 /* in one list */
#define MAX_DIFFERENCES_EXPLAINED 64
#define MAX_SKIPS_EXPLAINED 5
#define MAX_DONORS 16

/* A field in which a record is not what was asked for. */
struct difference {
	const char *field, *asked, *stored;
};

struct explained_config {
	json_t *config; /* NULL if there is none */
	struct timing timing;
	const char *reason; /* why it was skipped, or NULL */
};

struct explained_record {
	const char *target, *method;
	const char *package; /* or NULL */
	json_t *shape;
	struct difference differences[MAX_DIFFERENCES_EXPLAINED];
	size_t difference_count;

	/* A record that just missed has none of the rest. */
	const char *verdict;
	struct explained_config skipped[MAX_SKIPS_EXPLAINED], best;
	size_t skipped_count;
};

struct explained_records {
	struct explained_record *items[MAX_RECORDS_EXPLAINED];
	size_t count;
};

struct explained_level {
	enum match match;
	const char *name;
	struct explained_records records;
};

/* A machine that had a say in the answer. */
struct explained_donor {
	const char *target;
	const char *package; /* or NULL */
	double weight;	     /* those of all donors add up to 1 */
	double share;	     /* of its own best speed that the answer has there; 0 if it failed */
	bool is_estimate;    /* that share is */
};

/* Start from a zeroed one. Its strings and records are in "arena", and its values in "held". */
struct explanation {
	struct arena arena;
	json_t *held;

	const char *target;
	struct explained_level levels[MAX_LEVELS_EXPLAINED];
	size_t level_count;
	struct explained_donor donors[MAX_DONORS];
	size_t donor_count;
	struct explained_records near;

	bool has_answer;
	struct answer answer;
	struct error error; /* why there is none */

	/* Only the client knows these, and each may be NULL. */
	const struct answer *locked; /* borrowed */
	const char *advice;
};

void explanation_free(struct explanation *explanation);
#define autoexplanation CLEANUP(explanation_free) struct explanation

/* These keep something for as long as @explanation. The first takes NULL, the second takes over. */
const char *explanation_keep(struct explanation *explanation, const char *string);
json_t *explanation_hold(struct explanation *explanation, json_t *value);

json_t *explanation_to_json(const struct explanation *explanation);
/* The client's form, which has "advice" even if that is null. */
json_t *explanation_to_advised_json(const struct explanation *explanation);
/* What is missing is left empty. */
void explanation_from_json(json_t *json, struct explanation *out);
