#include "formats/vllm/borrow.h"

#include <inttypes.h>

/* vLLM takes the nearest batch size at any distance, and its heuristic beats a far one's config. */
#define HIGHEST_FIRST_SIZE 2
#define LOWEST_LAST_SIZE 2048
#define WIDEST_GAP 8 /* as a ratio */

/* A relative fills in only where the nearer ones have no size within this ratio. */
#define COVERED_RATIO 2

struct entry {
	int64_t size;
	json_t *config;
	size_t relative;
};

struct entries {
	struct entry *items;
	size_t count, capacity;
};

static void entries_free(struct entries *entries)
{
	free(entries->items);
}

/* By the first @count entries. */
static bool is_covered(const struct entries *entries, size_t count, int64_t size)
{
	bool has_below = false, has_above = false, has_near = false;

	for (size_t i = 0; i < count; i++) {
		int64_t other = entries->items[i].size;

		has_below |= other <= size;
		has_above |= other >= size;
		has_near |= MAX(other, size) < COVERED_RATIO * MIN(other, size);
	}
	return has_below && has_above && has_near;
}

static void take_from(struct entries *entries, const struct recipient *recipient,
		      const struct stored_table *relatives, size_t which)
{
	const struct stored_table *relative = &relatives[which];
	const size_t from_nearer = entries->count;
	const char *key;
	json_t *config;

	json_object_foreach(relative->table.content, key, config) {
		int64_t size = batch_size_of(key);

		if (size == 0 || is_covered(entries, from_nearer, size) ||
		    !recipient_can_run(recipient, &relative->gpu, &relative->table.name, config))
			continue;
		array_grow(&entries->items, &entries->capacity, entries->count,
			   sizeof(*entries->items));
		entries->items[entries->count++] = (struct entry){ size, config, which };
	}
}

static int by_size(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	return (a->size > b->size) - (a->size < b->size);
}

static bool spans_the_sizes(const struct entries *entries)
{
	const struct entry *items = entries->items;

	for (size_t i = 1; i < entries->count && items[i - 1].size < LOWEST_LAST_SIZE; i++)
		if (items[i].size > WIDEST_GAP * items[i - 1].size)
			return false;
	return items[0].size <= HIGHEST_FIRST_SIZE &&
	       items[entries->count - 1].size >= LOWEST_LAST_SIZE;
}

static void add_table(struct text *text, const struct entries *entries)
{
	autojson *table = json_object();

	for (size_t i = 0; i < entries->count; i++) {
		autofree char *key = format_string("%" PRId64, entries->items[i].size);

		json_object_set(table, key, entries->items[i].config);
	}
	text_add_json(text, table, JSON_INDENT(4));
	text_add(text, "\n");
}

static void add_source(json_t *sources, const struct entries *entries,
		       const struct stored_table *relatives, size_t which)
{
	autojson *sizes = json_array();

	for (size_t i = 0; i < entries->count; i++)
		if (entries->items[i].relative == which)
			json_array_append_new(sizes, json_integer(entries->items[i].size));
	if (json_array_size(sizes) > 0)
		json_array_append_new(
			sources, json_pack("{s:s, s:o, s:O}", "table", relatives[which].table.file,
					   "package", json_text_or_null(relatives[which].package),
					   "sizes", sizes));
}

bool borrow_table(const struct recipient *recipient, const struct stored_table *relatives,
		  size_t count, struct text *text, json_t *sources)
{
	CLEANUP(entries_free) struct entries entries = { 0 };

	for (size_t i = 0; i < count; i++)
		if (relatives[i].gpu.vendor == recipient->gpu.vendor)
			take_from(&entries, recipient, relatives, i);
	if (entries.count == 0)
		return false;
	qsort(entries.items, entries.count, sizeof(*entries.items), by_size);
	if (!spans_the_sizes(&entries))
		return false;
	add_table(text, &entries);
	for (size_t i = 0; i < count; i++)
		add_source(sources, &entries, relatives, i);
	return true;
}
