/* What a query gets: a config, and how far it can be trusted. */
#pragma once

#include "task/filter.h"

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
};

/* The strings are borrowed, and all but the config's are NULL or empty for a default. */
struct answer {
	const char *config; /* as JSON */
	enum match match;
	bool exact_shape;
	unsigned stale;
	const char *timing;  /* from text_add_timing() */
	const char *traits;  /* from text_add_traits(), or NULL */
	bool adapted;	     /* a default that was changed to fit the filter */
	const char *skipped; /* why a better config was unusable, or NULL */
	const char *shape;   /* as JSON: the one that was measured */
	const char *target;
	const char *package, *version;
	const char *method;
	const char *compiler;
	const char *driver;
};

const char *match_name(enum match match);
/* Reads the level of --require. */
int match_parse(const char *name, enum match *out, struct error *err);
/* ERR_NO_ANSWER, saying what falls short, unless @answer is as good as @required. */
int answer_require(const struct answer *answer, enum match required, struct error *err);

/* The same for an answer in JSON. */
int answer_json_require(const json_t *answer, enum match required, struct error *err);
/* Its "stale", as bits of enum staleness. A default is never stale, and stays so. */
unsigned answer_json_staleness(const json_t *answer);
int answer_json_set_staleness(json_t *answer, unsigned stale, struct error *err);

void text_add_answer(struct text *text, const struct answer *answer);
/* Printing a double takes as long as a lookup, so this part is stored printed. */
void text_add_timing(struct text *text, const struct timing *timing);
/* Adds the answer that gives the task's default, or the nearest config that fits @filter. */
int text_add_default_answer(struct text *text, const struct workload *workload,
			    const struct filter *filter, const char *skipped, struct error *err);
