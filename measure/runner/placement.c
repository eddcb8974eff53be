#include "measure/runner/placement.h"

#include "base/clock.h"

#define ADDRESS_SHARE 0.1
#define OWN_MEMORY_SHARE 0.2
#define SHARED_MEMORY_SHARE 0.05
/* Losers drop out early, so this much of the wanted time counts as passed from the start. */
#define HEAD_START 0.25
/* Memory is renewed ever more rarely, as long as none serves for over one round in so many. */
#define FEWEST_RENEWALS 8
#define FRESH_BYTES_PER_SECOND 1e9

void placement_start(struct placement *p, double load_seconds)
{
	p->start = clock_now() - HEAD_START * p->stats->race->wanted_seconds;
	/* A race's own memory is new, but the shared is that of the race before. */
	p->own_memory = (struct move_budget){ .next_cost = load_seconds, .next_round = 1 };
	for (size_t i = 0; i < workload_buffers_arg_count(p->buffers); i++)
		p->shared_memory.next_cost +=
			(double)p->buffers->args[i].bytes / FRESH_BYTES_PER_SECOND;
}

static bool is_running(const struct placement *p, size_t index)
{
	return !p->stats->times[index].is_eliminated;
}

static int move_addresses(struct placement *p, struct error *err)
{
	const struct device_handle *handle = &p->buffers->handle;

	(void)err;
	handle->backend->move_stack(handle->context);
	if (p->buffers->keeps_addresses)
		return 0;
	for (size_t i = 0; i < workload_buffers_arg_count(p->buffers); i++) {
		/* What is prepared may hold pointers, into itself or into its input. */
		if (workload_buffers_arg(p->buffers, i)->prepare.entry)
			continue;
		buffer_move(&p->buffers->args[i]);
		for (size_t j = 0; j < p->stats->race->count; j++)
			if (is_running(p, j))
				buffer_move(&p->candidates[j].own[i]);
	}
	return 0;
}

/* The untimed calls come last, since each renewal displaces the heap of all. */
static int renew_own_memory(struct placement *p, struct error *err)
{
	size_t count = p->stats->race->count;
	double seconds;

	for (p->failed = 0; p->failed < count; p->failed++)
		if (is_running(p, p->failed) && candidate_renew(&p->candidates[p->failed], err) < 0)
			return failure(err);
	for (p->failed = 0; p->failed < count; p->failed++)
		if (is_running(p, p->failed) &&
		    candidate_call(&p->candidates[p->failed], 0, &seconds, err) < 0)
			return failure(err);
	return 0;
}

static int renew_shared_memory(struct placement *p, struct error *err)
{
	if (p->buffers->keeps_addresses)
		return 0;
	for (size_t i = 0; i < workload_buffers_arg_count(p->buffers); i++)
		if (!workload_buffers_arg(p->buffers, i)->prepare.entry &&
		    buffer_renew(&p->buffers->args[i], err) < 0)
			return failure(err);
	return 0;
}

static int move_if_due(struct placement *p, struct move_budget *budget, double share,
		       int (*move)(struct placement *, struct error *), struct error *err)
{
	size_t round = p->stats->rounds;
	double start = clock_now();

	if (round < budget->next_round ||
	    budget->spent + budget->next_cost > share * (start - p->start))
		return 0;
	if (move(p, err) < 0)
		return failure(err);
	budget->next_cost = clock_now() - start;
	budget->spent += budget->next_cost;
	budget->next_round = round + 1 + (budget == &p->addresses ? 0 : round / FEWEST_RENEWALS);
	return 0;
}

/* A new address is cheap. New memory must be copied, but caches also go by the physical address. */
int placement_vary(struct placement *p, struct error *err)
{
	p->failed = 0;
	if ((p->buffers->handle.backend->move &&
	     move_if_due(p, &p->addresses, ADDRESS_SHARE, move_addresses, err) < 0) ||
	    move_if_due(p, &p->shared_memory, SHARED_MEMORY_SHARE, renew_shared_memory, err) < 0)
		return failure(err);
	return move_if_due(p, &p->own_memory, OWN_MEMORY_SHARE, renew_own_memory, err);
}
