#include "task/target/match.h"

/* What TVM prints as -max_num_threads for a GPU when nobody stated a limit. */
#define TVM_UNSTATED_THREADS "256"

static bool have_same_model(const struct target *a, const struct target *b)
{
	return !streq(a->model, UNKNOWN_MODEL) && streq(a->model, b->model);
}

static bool differ(const char *a, const char *b)
{
	return a && b && !streq(a, b);
}

bool target_conflicts(const struct target *a, const struct target *b)
{
	for (size_t i = 0; i < a->attribute_count; i++)
		if (differ(a->attributes[i].value, target_attribute(b, a->attributes[i].name)))
			return true;
	for (size_t i = 0; i < FACT_COUNT; i++)
		if (a->known_facts & b->known_facts & 1U << i && a->facts[i] != b->facts[i])
			return true;
	return differ(a->device, b->device) || differ(a->architecture, b->architecture);
}

/* A replay is a machine of its own, whatever its model. */
bool target_same_machine(const struct target *a, const struct target *b)
{
	return streq(a->text, b->text) ||
	       (have_same_model(a, b) && streq(a->kind, b->kind) && !target_conflicts(a, b) &&
		!target_attribute(a, "recording") == !target_attribute(b, "recording"));
}

static bool has_tvm_default(const struct target *target, const char *attribute)
{
	const char *value = target_attribute(target, attribute);

	return value && streq(value, TVM_UNSTATED_THREADS);
}

/* Where TVM prints -max_threads_per_block too, it has the same default. */
int64_t target_thread_limit(const struct target *asked, const struct target *origin)
{
	const char *other = target_attribute(asked, "max_threads_per_block");
	int64_t limit;

	if (!has_tvm_default(asked, "max_num_threads") ||
	    !(have_same_model(asked, origin) || has_tvm_default(origin, "max_num_threads")))
		return asked->facts[FACT_MAX_THREADS];
	if (!other || streq(other, TVM_UNSTATED_THREADS) || !parse_integer(other, &limit))
		return NO_LIMIT;
	return limit > 0 ? limit : NO_LIMIT;
}

void target_borrow_facts(struct target *target, const struct target *other)
{
	/* What a device of that very model stated is better than the table. */
	unsigned stated = have_same_model(target, other) ? other->known_facts : 0;
	unsigned own = target->known_facts | (target->listed_facts & ~stated);

	target->facts[FACT_MAX_THREADS] = target_thread_limit(target, other);
	for (size_t i = 0; i < FACT_COUNT; i++)
		if (!(own & 1U << i))
			target->facts[i] = other->facts[i];
}
