/* One lookup under way, private to store/. */
#pragma once

#include "store/lookup/lookup.h"
#include "store/records/batches.h"
#include "store/records/index.h"
#include "store/records/setups.h"
#include "store/records/verdicts.h"

/* What candidates of one shape are ordered by, before their scores. Lower is better. */
enum preference {
	BY_STALENESS,
	BY_VERSION,
	BY_CACHE,
	BY_KIND,
	BY_ORIGIN,
	BY_PACKAGE,
	BY_ATTRIBUTES,
	PREFERENCE_COUNT,
};

/* A series that might answer. */
struct candidate {
	struct index_header header;
	const struct machine *machine;
	const struct machine *timed_on; /* that, or another spelling of it */
	struct batch batch;
	const char *shape;
	const uint8_t *sizes; /* as in a key */
	double distance;      /* the product of the sizes' ratios, each at least 1 */

	double preferences[PREFERENCE_COUNT];
	unsigned stale;

	double best_score; /* of its first rank, usable or not */
	struct rank rank; /* its first usable one; no config if there is none, or none was sought */
	bool varies;	  /* that rank's config does */
};

struct search {
	struct txn *txn;
	const struct query *query;
	struct place place;
	const struct level *levels, *level;

	double reach;  /* candidates further off are of no interest */
	bool narrows;  /* that, to the nearest candidate so far */
	double passed; /* shapes this near have been tried */
	struct candidate *candidates;
	size_t count, capacity;

	/* Of the very machine, source and shape that are asked for; one for each method. */
	struct digest own_series[4];
	size_t own_count;

	struct target seen_as; /* the asker's target, with facts borrowed from a record's */
	struct workload
		*workload; /* on that; made when first needed, as most queries can do without */
	void *reviews;	   /* a tsearch() tree of what was found of each config on that workload */
	struct nearby_list checks; /* of the candidate that is being examined */
	struct pyjson scanner;
	struct error first_skip; /* why the first unusable config was; kind 0 if none was */
	json_t *notes;		 /* when explaining: the level's records */
	json_t *skipped;	 /* and the unusable configs of the one being examined */
};

void search_free(struct search *search);
/* 1 with the winner among the candidates and search->level set, or 0. @trace may be NULL. */
int search_run(struct search *search, struct level levels[MAX_LEVELS], json_t *trace,
	       const struct candidate **winner);

/* nearest.c: makes the candidates those of the nearest shape, or all beyond search->passed. */
int gather_nearest(struct search *search);
int gather_rest(struct search *search);

/* candidate.c: adds the series of an index entry, unless the query rules it out. */
int candidate_consider(struct search *search, const struct scan *scan, double distance);
int candidate_compare(const struct candidate *a, const struct candidate *b);

/* same_machine.c: makes peers of the candidates that are of one machine. Reorders them. */
void candidates_join_machines(const struct query *query, struct candidate *all, size_t count);

/* usable.c: looks for its first usable rank. */
int candidate_examine(struct search *search, struct candidate *candidate);
/* Its config as the task spells it, such as 1 for an imported 1.0, and its traits here. */
int candidate_spell(struct search *search, const struct candidate *candidate, struct text *spelling,
		    struct text *traits);

/* default_answer.c */
int text_add_checked_default(const struct search *search, struct text *text);

/* explain.c. The first sets search->notes, and without that the others do nothing. */
int note_level(struct search *search, json_t *trace);
int note_outranked(struct search *search, const struct candidate *loser,
		   const struct candidate *winner);
int note_candidate(struct search *search, const struct candidate *candidate, const char *verdict);
bool wants_skipped_rank(const struct search *search);
int note_skipped_rank(struct search *search, const struct rank *rank, const char *reason);
