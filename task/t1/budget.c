#include "task/t1/budget.h"

#include <math.h>

static int read_entry(json_t *entry, struct t1_budget *budget, struct error *err)
{
	const char *type = "";
	double value = 0, *limit;
	const struct field fields[] = {
		{ "Type", FIELD_STRING, &type, REQUIRED },
		{ "BudgetValue", FIELD_NUMBER, &value, REQUIRED },
	};

	if (json_pick_fields(entry, fields, ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	if (streq(type, "TuningDuration"))
		limit = &budget->seconds;
	else if (streq(type, "ConfigurationCount"))
		limit = &budget->count;
	else if (streq(type, "ConfigurationFraction"))
		limit = &budget->fraction;
	else
		return fail_input(err,
				  "Type: '%s' is none of TuningDuration, ConfigurationCount and "
				  "ConfigurationFraction",
				  type);
	if (value <= 0 || (limit == &budget->fraction && value > 1))
		return fail_input(err, "BudgetValue: %g cannot be a %s", value, type);
	*limit = fmin(*limit, value);
	return 0;
}

int t1_read_budget(const json_t *definition, struct t1_budget *out, struct error *err)
{
	json_t *entries = json_object_get(definition, T1_BUDGET_FIELD), *entry;
	size_t i;

	*out = (struct t1_budget){ INFINITY, INFINITY, INFINITY };
	json_array_foreach(entries, i, entry)
		if (read_entry(entry, out, err) < 0)
			return fail_at(err, "Budget[%zu]", i);
	return json_array_size(entries) > 0;
}
