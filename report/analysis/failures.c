#include "report/analysis/failures.h"

#include <ctype.h>

#include "base/digest.h"
#include "base/memory.h"

#define MAX_CAUSES 12
#define MAX_CAUSE_BYTES 300

struct cause_item {
	struct digest key; /* of the status, and of the cause without its numbers */
	size_t position;   /* in order of appearance */
	struct failure_cause cause;
};

struct hash_table failures_new(void)
{
	return HASH_TABLE(struct digest, struct cause_item);
}

/* Of the reason's first line, cut between two characters if it is long. */
static size_t cause_length(const char *reason)
{
	size_t length = MIN(strcspn(reason, "\n"), MAX_CAUSE_BYTES);

	while (length > 0 && (reason[length] & 0xc0) == 0x80)
		length--;
	return length;
}

static void add_without_numbers(struct text *text, const char *at)
{
	while (*at) {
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

void failures_add(struct hash_table *failures, struct report *report, enum trial_status status,
		  const char *reason, json_t *config)
{
	autofree char *cause = xstrndup(reason, cause_length(reason));
	autotext pattern = { 0 };
	struct cause_item *item;
	struct digest key;

	text_add_line(&pattern, trial_status_name(status));
	add_without_numbers(&pattern, cause);
	key = digest_of(pattern.data, pattern.length);
	item = hash_table_add(failures, &key);
	if (item->cause.count++ > 0)
		return;
	item->position = failures->count;
	item->cause = (struct failure_cause){ status, report_string(report, cause), 1,
					      report_keep(report, config) };
}

static int commonest_first(const void *first, const void *second)
{
	const struct cause_item *a = first, *b = second;

	if (a->cause.count != b->cause.count)
		return a->cause.count > b->cause.count ? -1 : 1;
	return a->position < b->position ? -1 : 1;
}

void failures_finish(struct hash_table *failures, struct report *report,
		     struct series_analysis *out)
{
	struct cause_item *items = failures->items;

	if (failures->count == 0)
		return;
	qsort(items, failures->count, sizeof(*items), commonest_first);
	out->failures = report_alloc(report, MAX_CAUSES, sizeof(*out->failures));
	for (size_t i = 0; i < failures->count; i++)
		if (i < MAX_CAUSES)
			out->failures[out->failure_count++] = items[i].cause;
		else
			out->failures_left_out += items[i].cause.count;
}
