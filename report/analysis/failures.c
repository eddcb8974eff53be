#include "report/analysis/failures.h"

#include <ctype.h>

#define MAX_CAUSES 12
#define MAX_CAUSE_BYTES 300

/* Of the reason's first line, cut between two characters if it is long. */
static size_t cause_length(const char *reason)
{
	size_t length = MIN(strcspn(reason, "\n"), MAX_CAUSE_BYTES);

	while (length > 0 && (reason[length] & 0xc0) == 0x80)
		length--;
	return length;
}

static void add_without_numbers(struct text *text, const char *at, const char *end)
{
	while (at < end) {
		char *after;

		if (isdigit((unsigned char)at[*at == '-'])) {
			read_real(at, &after);
			at = after;
			text_add(text, "#");
		} else {
			text_add_bytes(text, at++, 1);
		}
	}
}

int failures_add(json_t *causes, const json_t *trial, struct error *err)
{
	const char *status = json_get_string(trial, "status"),
		   *reason = json_get_string(trial, "reason");
	size_t length = cause_length(reason);
	autotext class = { 0 };
	json_t *known;

	text_add_line(&class, status);
	add_without_numbers(&class, reason, reason + length);
	if (text_check(&class, err) < 0)
		return failure(err);
	known = json_object_get(causes, class.data);
	if (known)
		return json_put(known, "count", json_integer(json_get_integer(known, "count") + 1),
				err);
	return json_put(causes, class.data,
			json_pack("{s:s, s:s%, s:i, s:O}", "status", status, "cause", reason,
				  length, "count", 1, "config", json_object_get(trial, "config")),
			err);
}

static const char *commonest(json_t *causes)
{
	const char *class, *found = NULL;
	int64_t most = 0;
	json_t *cause;

	json_object_foreach(causes, class, cause) {
		if (json_get_integer(cause, "count") > most) {
			most = json_get_integer(cause, "count");
			found = class;
		}
	}
	return found;
}

int failures_to_json(json_t *causes, json_t *out, struct error *err)
{
	json_t *list = json_array(), *cause;
	json_int_t left_out = 0;
	const char *class;

	if (json_put(out, "failures", list, err) < 0)
		return failure(err);
	while (json_array_size(list) < MAX_CAUSES && (class = commonest(causes))) {
		if (json_push(list, json_incref(json_object_get(causes, class)), err) < 0)
			return failure(err);
		json_object_del(causes, class);
	}
	json_object_foreach(causes, class, cause)
		left_out += json_get_integer(cause, "count");
	return json_put(out, "failures_left_out", json_integer(left_out), err);
}
