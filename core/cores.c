#include "core/cores.h"

static bool parse_range(char *range, int64_t *first, int64_t *last)
{
	const char *start = strsep(&range, "-");

	return parse_integer(start, first) && parse_integer(range ? range : start, last) &&
	       *first <= *last && *last < CPU_SETSIZE;
}

int cores_parse(const char *list, cpu_set_t *out, struct error *err)
{
	autofree char *copy = strdup(list);
	char *rest = copy, *range;
	int64_t first, last;

	if (!copy)
		return fail_memory(err);
	CPU_ZERO(out);
	while ((range = strsep(&rest, ", \n"))) {
		if (!*range)
			continue;
		if (!parse_range(range, &first, &last))
			return fail_input(err, "'%s' is no list of CPUs, such as 2-3,8", list);
		for (; first <= last; first++)
			CPU_SET((size_t)first, out);
	}
	return 0;
}

void text_add_cores(struct text *text, const cpu_set_t *cores)
{
	const char *separator = "";

	for (size_t first = 0, end; first < CPU_SETSIZE; first = end + 1) {
		for (end = first; end < CPU_SETSIZE && CPU_ISSET(end, cores); end++)
			continue;
		if (end == first)
			continue;
		text_printf(text, "%s%zu", separator, first);
		if (end > first + 1)
			text_printf(text, "-%zu", end - 1);
		separator = ",";
	}
}
