/* What a query gets: a config, and how far it can be trusted. */
#pragma once

#include "protocol/regions.h"
#include "task/workload/filter.h"

/* From worst to best. */
enum match {
	MATCH_DEFAULT,
	MATCH_KIND,
	MATCH_KEY,
	MATCH_DEVICE,
	MATCH_MODEL,
	MATCH_EXACT, /* only ever required: this model, this shape, not stale */
};

enum staleness {
	STALE_SOURCE = 1 << 0,
	STALE_COMPILER = 1 << 1,
	STALE_DRIVER = 1 << 2,
};

/* As in struct outcome. */
struct timing {
	double seconds;
	double speedup; /* 0 for none */
	bool reported, has_figure;
	double figure;
	struct interval speedup_interval;
};

/* Where a config was measured. A string that is not known is NULL or empty. */
struct answer_origin {
	const char *target;
	const char *package, *version;
	json_t *shape;
	const char *method;
	const char *compiler;
	const char *driver;
};

/* Start from a zeroed one. What it does not own, it borrows from "json" or from a transaction. */
struct answer {
	json_t *config; /* owned */
	enum match match;
	bool exact_shape;
	unsigned stale;	      /* bits of enum staleness; a default has none */
	struct timing timing; /* a default has none */
	bool has_properties;
	struct config_properties properties;
	bool adapted;  /* a default that was changed to fit the filter */
	char *skipped; /* owned: why a better config was unusable, or NULL */
	struct answer_origin origin;
	/* Owned. Of a range, whose first has the config; or the one that a shape's config is from.
	 */
	struct regions regions;

	/*
	 * Printing one double takes as long as a whole lookup, so the store keeps these parts as
	 * the codec printed them. Each that is set takes the place of the field of its name.
	 */
	struct {
		const char *config, *timing, *properties, *shape;
	} printed;

	json_t *json; /* owned: what answer_from_json() read */
};

void answer_free(struct answer *answer);
#define autoanswer CLEANUP(answer_free) struct answer

const char *match_name(enum match match);
/* Reads the level of --require. */
int match_parse(const char *name, enum match *out, struct error *err);
/* The name of the lowest bit in @stale. */
const char *staleness_name(unsigned stale);

static inline bool answer_is_exact(const struct answer *answer)
{
	return answer->match == MATCH_MODEL && answer->exact_shape && !answer->stale;
}

/* ERR_NO_ANSWER, saying what falls short, unless @answer is as good as @required. */
int answer_require(const struct answer *answer, enum match required, struct error *err);
/* Sets the config, and its properties if the task can tell them. */
int answer_set_config(struct answer *answer, const struct workload *workload,
		      const struct config *config, struct error *err);
/* The task's default, or the nearest config to it that fits @filter. */
int answer_set_default(struct answer *answer, const struct workload *workload,
		       const struct filter *filter, struct error *err);

void text_add_answer(struct text *text, const struct answer *answer);
/*
 * Leaves the origin's strings empty, never NULL, where @json has none. ERR_INPUT if it has no
 * config, and every other field may be missing.
 */
int answer_from_json(json_t *json, struct answer *out, struct error *err);
/* One that was read keeps its fields, even those of a later release, but gets its new "stale". */
json_t *answer_to_json(const struct answer *answer);
/* One that borrows nothing, and has none of the printed parts. */
int answer_copy(const struct answer *answer, struct answer *out, struct error *err);

/* The printed parts, for the store. The second adds nothing if the task has no properties. */
void text_add_timing(struct text *text, const struct timing *timing);
void text_add_config_properties(struct text *text, const struct workload *workload,
				const struct config *config);
/* An object with the fields that text_add_timing() printed. */
json_t *printed_timing_to_json(const char *printed);
/* Reads those fields, from an answer or from any other result. */
struct timing timing_from_json(const json_t *json);
