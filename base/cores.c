#include "base/cores.h"

#include "base/memory.h"

static bool parse_range(char *range, int64_t *first, int64_t *last)
{
	const char *start = strsep(&range, "-");

	return parse_integer(start, first) && parse_integer(range ? range : start, last) &&
	       *first <= *last && *last < CPU_SETSIZE;
}

int cores_parse(const char *list, cpu_set_t *out, struct error *err)
{
	autofree char *copy = xstrdup(list);
	char *rest = copy, *range;
	int64_t first, last;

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

size_t cores_usable(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

void cores_leave(const cpu_set_t *reserved)
{
	cpu_set_t present, shared;

	if (sched_getaffinity(0, sizeof(present), &present) < 0)
		return;
	CPU_AND(&shared, &present, reserved);
	CPU_XOR(&present, &present, &shared);
	if (CPU_COUNT(&shared) > 0 && CPU_COUNT(&present) > 0)
		sched_setaffinity(0, sizeof(present), &present);
}

int cores_enter(const cpu_set_t *reserved, size_t wanted, struct error *err)
{
	cpu_set_t present, granted;
	autotext list = { 0 };

	if (CPU_COUNT(reserved) == 0)
		return 0;
	text_add_cores(&list, reserved);
	/* The kernel silently leaves out the CPUs that we may not have. */
	if (sched_getaffinity(0, sizeof(present), &present) < 0 ||
	    sched_setaffinity(0, sizeof(*reserved), reserved) < 0 ||
	    sched_getaffinity(0, sizeof(granted), &granted) < 0 || !CPU_EQUAL(&granted, reserved))
		return fail(
			err, ERR_FAILED,
			"reserved_cores is %s, but this host lacks some of those CPUs, or keeps "
			"them from the daemon",
			text_string(&list));
	CPU_OR(&present, &present, reserved);
	if ((size_t)CPU_COUNT(reserved) < wanted)
		sched_setaffinity(0, sizeof(present), &present);
	return 0;
}
