#include "daemon/jobs/kinds/table.h"

extern const struct job_kind tune_job, external_job, replay_job, bench_job, pull_job;

/* The first is the default. Kinds of one name stand together. */
static const struct job_kind *const kinds[] = {
	&tune_job, &external_job, &replay_job, &bench_job, &pull_job,
};

int job_kind_of_request(const json_t *request, const struct job_kind **out, struct error *err)
{
	const char *name = json_string_value(json_object_get(request, "kind"));
	autotext others = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		*out = kinds[i];
		if (!name || streq(name, kinds[i]->name))
			return 0;
		if (i > 0 && !streq(kinds[i - 1]->name, kinds[i]->name))
			text_add_item(&others, kinds[i - 1]->name);
	}
	return fail_input(err, "kind must be %s or %s, not '%s'", text_string(&others),
			  (*out)->name, name);
}

const struct job_kind *job_kind_find(const char *name, enum method method)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (streq(name, kinds[i]->name) &&
		    (kinds[i]->methods == 0 || kinds[i]->methods & METHOD_BIT(method)))
			return kinds[i];
	return NULL;
}
