#include "store/lookup/same_machine.h"

#include "store/lookup/candidate.h"
#include "task/target/match.h"

static int by_model(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;
	int order = strcmp(a->machine->target->model, b->machine->target->model);

	if (order == 0)
		order = strcmp(a->shape, b->shape);
	if (order == 0)
		order = candidate_compare(a, b);
	return order != 0 ? order : strcmp(a->machine->setup.target, b->machine->setup.target);
}

static bool differ_only_in_target(const struct candidate *a, const struct candidate *b)
{
	const struct setup *x = &a->machine->setup, *y = &b->machine->setup;
	struct candidate level = *b;

	level.preferences[BY_ATTRIBUTES] = a->preferences[BY_ATTRIBUTES];
	return candidate_compare(a, &level) == 0 && streq(a->shape, b->shape) &&
	       digest_equal(&x->source, &y->source) && streq(x->method, y->method);
}

/* One that contradicts the asker does not get ahead by joining one that does not. */
static bool joins(const struct target *asked, const struct candidate *group,
		  const struct candidate *next)
{
	const struct target *target = next->machine->target;

	if (!differ_only_in_target(group, next))
		return false;
	if (next->machine == next[-1].machine)
		return true;
	for (const struct candidate *member = group; member < next; member++)
		if (!target_same_machine(member->machine->target, target))
			return false;
	return target_conflicts(asked, group->machine->target) == target_conflicts(asked, target);
}

/* A measured score is a ratio within its own series, so only reported ones are joined. */
void candidates_join_machines(const struct query *query, struct candidate *all, size_t count)
{
	const struct candidate *group = all;

	if (count < 2 || (query->shape && !query->shape->task->is_external))
		return;
	qsort(all, count, sizeof(*all), by_model);
	for (struct candidate *next = all + 1; next < all + count; next++) {
		if (!joins(query->target, group, next))
			group = next;
		next->timed_on = group->machine;
		next->preferences[BY_ATTRIBUTES] = group->preferences[BY_ATTRIBUTES];
	}
}
