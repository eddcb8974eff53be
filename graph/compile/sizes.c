#include "graph/compile/sizes.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/memory.h"

static int add_range(struct open_sizes *sizes, const char *dots, struct error *err)
{
	struct open_size *size = &sizes->items[sizes->count];
	const char *start = dots;
	char *end;

	if (sizes->count == MAX_OPEN_SIZES)
		return fail_input(err, "at most %d sizes can stay open", MAX_OPEN_SIZES);
	while (start > sizes->words && isdigit((unsigned char)start[-1]))
		start--;
	size->least = strtoll(start, NULL, 10);
	size->most = strtoll(dots + 2, &end, 10);
	size->start = (size_t)(start - sizes->words);
	size->end = (size_t)(end - sizes->words);
	if (sizes->count++ > 0 && size->start < size[-1].end)
		return fail_input(err, "a range has only two ends, as in 1..512");
	if (size->least > size->most || size->most > MAX_COUNT)
		return fail_input(err, "%.*s is no range of sizes", (int)(end - start), start);
	sizes->combinations *= (size_t)(size->most - size->least + 1);
	if (sizes->combinations > MAX_COMBINATIONS)
		return fail_input(err, "the ranges allow over %d combinations of sizes",
				  MAX_COMBINATIONS);
	return 0;
}

int open_sizes_parse(struct open_sizes *sizes, const char *words, struct error *err)
{
	sizes->words = xstrdup(words);
	sizes->combinations = 1;
	for (const char *dots = sizes->words; (dots = strstr(dots, "..")); dots++)
		if (dots > sizes->words && isdigit((unsigned char)dots[-1]) &&
		    isdigit((unsigned char)dots[2]) && add_range(sizes, dots, err) < 0)
			return fail_at(err, "--shape %s", words);
	return 0;
}

void open_sizes_free(struct open_sizes *sizes)
{
	for (size_t i = 0; i < sizes->count; i++)
		free(sizes->items[i].name);
	free(sizes->words);
}

void open_sizes_at(const struct open_sizes *sizes, size_t combination, int64_t *values)
{
	for (size_t i = sizes->count; i-- > 0;) {
		size_t length = (size_t)(sizes->items[i].most - sizes->items[i].least + 1);

		values[i] = sizes->items[i].least + (int64_t)(combination % length);
		combination /= length;
	}
}

char *open_sizes_spell(const struct open_sizes *sizes, const int64_t *values)
{
	autotext words = { 0 };

	for (size_t at = 0; sizes->words[at];) {
		size_t i = 0;

		while (i < sizes->count && sizes->items[i].start != at)
			i++;
		if (i < sizes->count) {
			text_printf(&words, "%" PRId64, values[i]);
			at = sizes->items[i].end;
		} else {
			text_add_bytes(&words, &sizes->words[at++], 1);
		}
	}
	return xstrdup(text_string(&words));
}

void text_add_open_sizes(struct text *text, const struct open_sizes *sizes, const int64_t *values)
{
	for (size_t i = 0; i < sizes->count; i++)
		text_printf(text, "%s%s=%" PRId64, i > 0 ? ", " : "", sizes->items[i].name,
			    values[i]);
}

void open_size_locate(struct open_size *size, const struct graph *a, const struct graph *b)
{
	for (size_t i = 0; i < a->input_count; i++) {
		const struct graph_input *input = &a->inputs[i];
		const struct extent *extent = &input->tensor->array.extent;

		for (size->axis = 0; size->axis < extent->rank; size->axis++) {
			const char *symbol = input->symbols[size->axis];

			if (extent->dims[size->axis] ==
			    b->inputs[i].tensor->array.extent.dims[size->axis])
				continue;
			size->name =
				symbol ? xstrdup(symbol)
				       : format_string("%s[%zu]", input->tensor->name, size->axis);
			return;
		}
		size->input += input->tensor->role == INPUT;
	}
}

static int by_place(const void *left, const void *right)
{
	const struct open_size *a = left, *b = right;

	if (a->input != b->input)
		return a->input < b->input ? -1 : 1;
	return (a->axis > b->axis) - (a->axis < b->axis);
}

void open_sizes_sort(struct open_sizes *sizes)
{
	qsort(sizes->items, sizes->count, sizeof(*sizes->items), by_place);
}
