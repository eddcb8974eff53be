#include "store/lookup/trace.h"

#include "store/lookup/describe.h"

#define MAX_NOTES 50
#define MAX_SKIPS_NOTED 5

static const char *const preference_names[PREFERENCE_COUNT] = {
	[BY_STALENESS] = "another is less stale",
	[BY_VERSION] = "another has a nearer compiler or driver",
	[BY_CACHE] = "another was timed cold",
	[BY_KIND] = "another is of the target's own kind",
	[BY_ORIGIN] = "another was measured or imported here",
	[BY_PACKAGE] = "another is in the package that the target selects",
	[BY_ATTRIBUTES] = "another is from a more similar machine",
};

void note_level(struct lookup *lookup)
{
	if (!lookup->trace)
		return;
	lookup->notes = json_array();
	json_array_append_new(lookup->trace,
			      json_pack("{s:s, s:o, s:o}", "match",
					match_name(lookup->level->match), "name",
					json_text(lookup->level->name), "records", lookup->notes));
}

static bool wants_note(const struct lookup *lookup)
{
	return lookup->trace && json_array_size(lookup->notes) < MAX_NOTES;
}

bool wants_skipped_rank(const struct lookup *lookup)
{
	return wants_note(lookup) && json_array_size(lookup->skipped) < MAX_SKIPS_NOTED;
}

void note_skipped_rank(struct lookup *lookup, const struct rank *rank, const char *reason)
{
	json_t *json;

	if (!wants_skipped_rank(lookup))
		return;
	if (!lookup->skipped)
		lookup->skipped = json_array();
	json = describe_rank(rank);
	json_object_set_new(json, "reason", json_text(reason));
	json_array_append_new(lookup->skipped, json);
}

int note_candidate(struct lookup *lookup, const struct candidate *candidate, const char *verdict)
{
	autojson *skipped = STEAL(lookup->skipped);
	json_t *note;

	if (!wants_note(lookup))
		return 0;
	if (describe_record(lookup->query, candidate->machine, &candidate->batch, candidate->shape,
			    &note, lookup->txn->err) < 0)
		return failure(lookup->txn->err);
	json_object_set_new(note, "verdict", json_string(verdict));
	json_object_set_new(note, "skipped", skipped ? STEAL(skipped) : json_array());
	if (candidate->rank.config)
		json_object_set_new(note, "best", describe_rank(&candidate->rank));
	json_array_append_new(lookup->notes, note);
	return 0;
}

int note_outranked(struct lookup *lookup, const struct candidate *loser,
		   const struct candidate *winner)
{
	size_t decisive = 0;

	while (decisive + 1 < PREFERENCE_COUNT &&
	       loser->preferences[decisive] == winner->preferences[decisive])
		decisive++;
	return note_candidate(lookup, loser, preference_names[decisive]);
}
