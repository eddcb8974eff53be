#include "tuner/search.h"

#define DRAWS_PER_CONFIG 200000
#define REPEATS_BEFORE_WALKING 200
#define STEPS_BEFORE_DRAWING 1000000

void search_release(struct search *search)
{
	if (search->state)
		search->free_state(STEAL(search->state));
}

/* It also gives 0 when *@steps run out. */
static int walk_to_untried(struct search *search, struct config *config, size_t *steps)
{
	int found = space_seek_within(&search->space, config, steps);

	while (found > 0 && history_find(search->history, config))
		found = space_step(&search->space, config)
				? space_seek_within(&search->space, config, steps)
				: 0;
	return found;
}

static int draw_untried(struct search *search, struct config *out)
{
	int found = 1;

	for (size_t i = 0; i < REPEATS_BEFORE_WALKING && found > 0; i++) {
		found = space_draw(&search->space, &search->random, DRAWS_PER_CONFIG, out);
		if (found > 0 && !history_find(search->history, out))
			return 1;
	}
	return MIN(found, 0);
}

/* The walk can take hours to cross an illegal stretch, and trials need not wait for that. */
int propose_in_order(struct search *search, struct config *out)
{
	for (;;) {
		size_t steps = STEPS_BEFORE_DRAWING;
		int found = walk_to_untried(search, &search->cursor, &steps);

		*out = search->cursor;
		if (steps > 0)
			return found;
		found = draw_untried(search, out);
		if (found != 0)
			return found;
	}
}

int propose_random(struct search *search, struct config *out)
{
	size_t steps = STEPS_BEFORE_DRAWING;
	int found = draw_untried(search, out);

	/* Few are left, or few are legal. Only a walk finds the last, or proves there is none. */
	if (found == 0)
		found = walk_to_untried(search, out, &steps);
	return found == 0 ? propose_in_order(search, out) : found;
}
