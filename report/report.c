#include "report/report.h"

void report_free(struct report *report)
{
	arena_free(&report->arena);
	json_decref(report->references);
}

void *report_alloc(struct report *report, size_t count, size_t size)
{
	return xarena_alloc(&report->arena, count, size);
}

json_t *report_keep(struct report *report, json_t *json)
{
	if (!report->references)
		report->references = json_array();
	json_array_append(report->references, json);
	return json;
}

const char *report_string(struct report *report, const char *string)
{
	autojson *copy = json_text_or_null(string);

	return json_string_value(report_keep(report, copy));
}
