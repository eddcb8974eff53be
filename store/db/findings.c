#include "store/db/findings.h"

#include <stdarg.h>
#include <stdio.h>

void findings_free(struct findings *findings)
{
	text_free(&findings->faults);
}

int findings_add(struct findings *findings, const char *format, ...)
{
	char line[512];
	va_list args;

	if (++findings->fault_count > MAX_NAMED_FAULTS)
		return 0;
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	text_add_line(&findings->faults, line);
	return 0;
}

int findings_refuse(const struct findings *findings, const char *dir, struct error *err)
{
	const char *first = text_string(&findings->faults);
	int length = (int)strcspn(first, "\n");

	if (findings->fault_count == 0)
		return 0;
	if (findings->is_foreign)
		return fail(err, ERR_FAILED, "cannot use the store %s: %.*s", dir, length, first);
	return fail(
		err, ERR_FAILED,
		"the store %s is damaged, and is left as it is: %.*s; `autotune check %s` lists "
		"the faults. Move it aside, and restore a backup or start afresh",
		dir, length, first, dir);
}

json_t *findings_to_json(const struct findings *findings)
{
	autojson *faults = json_array();

	for (const char *line = text_string(&findings->faults), *end; (end = strchr(line, '\n'));
	     line = end + 1)
		json_array_append_new(faults, json_stringn(line, (size_t)(end - line)));
	return json_pack("{s:b, s:I, s:I, s:I, s:O}", "sound", findings->fault_count == 0, "pages",
			 (json_int_t)findings->pages, "records", (json_int_t)findings->records,
			 "fault_count", (json_int_t)findings->fault_count, "faults", faults);
}
