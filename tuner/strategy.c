#include "tuner/strategy.h"

#include "tuner/model_search.h"
#include "tuner/screening.h"

/* Screening makes up its own configs, and so cannot keep to a list. */
static int propose_auto(struct search *search, struct config *out)
{
	return has_many_params(search->space.workload) && !search->space.listed
		       ? propose_by_screening(search, out)
		       : propose_by_model(search, out);
}

static const struct strategy strategies[] = {
	{ "auto", propose_auto, true },
	{ "random", propose_random, false },
	{ "exhaustive", propose_in_order, false },
};

const struct strategy *strategy_find(const char *name, struct error *err)
{
	autotext known = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(strategies); i++) {
		if (streq(strategies[i].name, name))
			return &strategies[i];
		text_add_item(&known, strategies[i].name);
	}
	error_set(err, ERR_INPUT, "unknown strategy '%s'; the strategies are %s", name,
		  text_string(&known));
	return NULL;
}
