#include "task/workload/filter.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

/* K and KiB are 1024 bytes, and KB is 1000. Zero for what is no unit. */
static double bytes_in(const char *unit)
{
	static const char prefixes[] = "KMGT";
	const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));

	if (!*unit || strcasecmp(unit, "B") == 0)
		return 1;
	if (prefix && (!unit[1] || strcasecmp(unit + 1, "iB") == 0))
		return pow(1024, (double)(prefix - prefixes + 1));
	if (prefix && strcasecmp(unit + 1, "B") == 0)
		return pow(1000, (double)(prefix - prefixes + 1));
	return 0;
}

int byte_size_parse(const char *what, const char *word, int64_t *out, struct error *err)
{
	size_t digits = strspn(word, "0123456789.");
	double unit = bytes_in(word + digits + (word[digits] == ' ')), number;
	char *end;

	if (parse_integer(word, out) && *out >= 0)
		return 0;
	number = read_real(word, &end);
	if (digits == 0 || end != word + digits || unit == 0 || number * unit >= 0x1p63)
		return fail_input(err, "%s must be a size such as 0, 64K or 1MiB, not '%s'", what,
				  word);
	*out = (int64_t)(number * unit);
	return 0;
}

int filter_parse(const char *workspace_limit, const char *reproducible, struct filter *out,
		 struct error *err)
{
	static const char *const booleans[] = { "false", "true", "0", "1" };
	int flag = reproducible ? name_index(booleans, ARRAY_SIZE(booleans), reproducible) : 0;
	int64_t limit = 0;

	if (flag < 0)
		return fail_input(err, "reproducible must be true or false, not '%s'",
				  reproducible);
	if (workspace_limit &&
	    byte_size_parse("the workspace limit", workspace_limit, &limit, err) < 0)
		return failure(err);
	*out = (struct filter){ workspace_limit != NULL, limit, flag % 2 };
	return 0;
}

/* NULL if the field is absent or null. */
static const char *word_of(const json_t *object, const char *field, struct text *storage)
{
	const json_t *json = json_get_present(object, field);

	if (!json || json_is_string(json))
		return json_string_value(json);
	text_add_json(storage, json, JSON_COMPACT);
	return text_string(storage);
}

int filter_from_json(const json_t *object, struct filter *out, struct error *err)
{
	autotext limit = { 0 };
	autotext flag = { 0 };
	int status = filter_parse(word_of(object, "workspace_limit", &limit),
				  word_of(object, "reproducible", &flag), out, err);

	return limit.failed || flag.failed ? fail_memory(err) : status;
}

int filter_to_json(const struct filter *filter, json_t *object, struct error *err)
{
	if (filter->limits_workspace &&
	    json_put(object, "workspace_limit", json_integer(filter->workspace_limit), err) < 0)
		return failure(err);
	return filter->reproducible ? json_put(object, "reproducible", json_true(), err) : 0;
}

void text_add_filter(struct text *text, const struct filter *filter)
{
	if (filter->limits_workspace)
		text_printf(text, " --workspace-limit %" PRId64, filter->workspace_limit);
	if (filter->reproducible)
		text_add(text, " --reproducible");
}

int filter_check_task(const struct filter *filter, const struct task *task, struct error *err)
{
	if (!filter_is_set(filter) || (task && !task->is_external))
		return 0;
	return fail_input(err,
			  "%s cannot be filtered: it declares neither its workspace nor whether "
			  "it is reproducible",
			  task ? "an external task" : "an AutoTVM workload");
}

int filter_check_properties(const struct filter *filter, struct config_properties properties,
			    struct error *err)
{
	if (filter->reproducible && !properties.reproducible)
		return fail(err, ERR_NO_ANSWER, "it is not reproducible");
	if (filter->limits_workspace && properties.workspace_bytes > filter->workspace_limit)
		return fail(err, ERR_NO_ANSWER,
			    "it needs %" PRId64 " bytes of workspace, and the limit is %" PRId64,
			    properties.workspace_bytes, filter->workspace_limit);
	return 0;
}

int filter_check(const struct filter *filter, const struct workload *workload,
		 const struct config *config, struct error *err)
{
	struct config_properties properties;

	if (!filter_is_set(filter))
		return 0;
	if (properties_of(workload, config, &properties, err) < 0)
		return failure(err);
	return filter_check_properties(filter, properties, err);
}
