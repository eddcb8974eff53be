/* --input and --shape, and the inputs of a test_data_set. */
#include <ctype.h>
#include <inttypes.h>

#include "base/memory.h"
#include "graph/io/io.h"
#include "graph/ir/names.h"
#include "graph/run/run.h"

struct symbol {
	struct digest name;
	int64_t size;
};

struct binder {
	struct graph *graph;
	struct hash_table *symbols;
	bool *is_given; /* for each input; NULL where none can be given */
};

const char *value_after_name(const char *word, const char *name)
{
	const char *rest = after_prefix(word, name);

	return rest && (*rest == '=' || *rest == ':') ? rest + 1 : NULL;
}

/* Names and paths may both have colons, so the longest name that fits is the one that is meant. */
static struct graph_input *input_named_in(const struct graph *graph, const char *word,
					  const char **value)
{
	struct graph_input *found = NULL;

	for (size_t i = 0; i < graph->input_count; i++) {
		const char *rest = value_after_name(word, graph->inputs[i].tensor->name);

		if (rest && (!found || rest > *value)) {
			found = &graph->inputs[i];
			*value = rest;
		}
	}
	return found;
}

static void add_declared(struct text *text, const struct graph_input *input)
{
	text_printf(text, "%s[%s", input->tensor->array.type->name, input->has_rank ? "" : "...");
	for (size_t axis = 0; axis < input->declared.rank; axis++) {
		text_add(text, axis > 0 ? "," : "");
		if (input->declared.dims[axis] >= 0)
			text_printf(text, "%" PRId64, input->declared.dims[axis]);
		else
			text_add(text, input->symbols[axis] ? input->symbols[axis] : "?");
	}
	text_add(text, "]");
}

static int fail_unknown(const struct graph *graph, const char *option, const char *word,
			struct error *err)
{
	autotext inputs = { 0 };

	for (size_t i = 0; i < graph->input_count; i++) {
		if (graph->inputs[i].tensor->role != INPUT)
			continue;
		text_add_item(&inputs, graph->inputs[i].tensor->name);
		text_add(&inputs, " ");
		add_declared(&inputs, &graph->inputs[i]);
	}
	return fail_input(err, "%s %s names nothing in the model, whose inputs are: %s", option,
			  word, inputs.length > 0 ? inputs.data : "none");
}

static int bind_symbol(struct binder *binder, const char *symbol, int64_t size, struct error *err)
{
	const struct symbol *bound = name_find(binder->symbols, symbol);

	if (bound && bound->size != size)
		return fail_input(err, "that makes %s %" PRId64 ", and it is already %" PRId64,
				  symbol, size, bound->size);
	((struct symbol *)name_add(binder->symbols, symbol))->size = size;
	return 0;
}

static int bind_extent(struct binder *binder, struct graph_input *input,
		       const struct extent *extent, struct error *err)
{
	struct tensor *tensor = input->tensor;
	bool fits = !input->has_rank || input->declared.rank == extent->rank;
	autotext declared = { 0 };

	for (size_t axis = 0; fits && axis < input->declared.rank; axis++)
		fits = input->declared.dims[axis] < 0 ||
		       input->declared.dims[axis] == extent->dims[axis];
	add_declared(&declared, input);
	if (!fits)
		return fail_input(err, "its shape is %s, and the model takes %s",
				  extent_format(extent).string, text_string(&declared));
	if (tensor->role == INPUT && tensor->has_extent &&
	    !extent_equal(extent, &tensor->array.extent))
		return fail_input(err, "its shape is given as both %s and %s",
				  extent_format(&tensor->array.extent).string,
				  extent_format(extent).string);
	for (size_t axis = 0; axis < input->declared.rank; axis++)
		if (input->symbols[axis] &&
		    bind_symbol(binder, input->symbols[axis], extent->dims[axis], err) < 0)
			return failure(err);
	tensor->array.extent = *extent;
	tensor->has_extent = true;
	return extent_check(extent, err);
}

/* From @file, if that is what @value names and it has been read already. */
static int bind_value(struct binder *binder, struct graph_input *input, const char *value,
		      const struct text *file, struct error *err)
{
	const struct expectation expected = { input->tensor->array.type, input->has_rank,
					      input->declared, input->tensor->name };
	bool *is_given = &binder->is_given[input - binder->graph->inputs];
	struct array array;

	if (*is_given)
		return fail_input(err, "the input '%s' is given twice", input->tensor->name);
	*is_given = true;
	if (file && array_parse(file, &expected, &binder->graph->arena, &array, err) < 0)
		return fail_at(err, "input '%s': %s", input->tensor->name, value);
	if ((!file && array_read(value, &expected, &binder->graph->arena, &array, err) < 0) ||
	    bind_extent(binder, input, &array.extent, err) < 0)
		return fail_at(err, "input '%s'", input->tensor->name);
	input->tensor->array = array;
	return 0;
}

/* Counting only those that have no value in the model. */
static struct graph_input *nth_input(const struct graph *graph, size_t number)
{
	for (size_t i = 0; i < graph->input_count; i++)
		if (graph->inputs[i].tensor->role == INPUT && number-- == 0)
			return &graph->inputs[i];
	return NULL;
}

/* A JSON file may have several, each under its name. Any other is for the model's only input. */
static int read_unnamed_file(struct binder *binder, const char *path, struct error *err)
{
	struct graph *graph = binder->graph;
	bool has_one_input = nth_input(graph, 0) && !nth_input(graph, 1);
	autotext names = { 0 };
	autotext file = { 0 };

	if (array_file_read(path, &file, err) < 0)
		return failure(err);
	text_add_array_names(&names, &file);
	if (has_one_input && names.length <= strlen(text_string(&names)) + 1)
		return bind_value(binder, nth_input(graph, 0), path, &file, err);
	if (names.length == 0)
		return fail_unknown(graph, "--input", path, err);
	for (const char *name = names.data; name < names.data + names.length;
	     name += strlen(name) + 1) {
		struct graph_input *input = graph->inputs;

		while (input < graph->inputs + graph->input_count &&
		       !streq(input->tensor->name, name))
			input++;
		if (input == graph->inputs + graph->input_count)
			return fail_unknown(graph, "the JSON key", name, err);
		if (bind_value(binder, input, path, &file, err) < 0)
			return failure(err);
	}
	return 0;
}

/* A semicolon ends a value only before another input's name. One input needs no name. */
static int read_input_option(struct binder *binder, const char *word, struct error *err)
{
	struct graph *graph = binder->graph;
	const char *value = word, *end, *unused = NULL;
	struct graph_input *input = input_named_in(graph, word, &value);
	autofree char *own = NULL;

	if (!input && access(word, F_OK) == 0 && !is_literal(word))
		return read_unnamed_file(binder, word, err);
	if (!input && !nth_input(graph, 1) && !strpbrk(word, "=:"))
		input = nth_input(graph, 0);
	if (!input)
		return fail_unknown(graph, "--input", word, err);
	for (end = value; *end && !(*end == ';' && input_named_in(graph, end + 1, &unused));)
		end++;
	own = xstrndup(value, (size_t)(end - value));
	if (bind_value(binder, input, own, NULL, err) < 0)
		return failure(err);
	return *end ? read_input_option(binder, end + 1, err) : 0;
}

static int read_data_set(struct binder *binder, const char *dir, struct error *err)
{
	struct graph_input *input;

	for (size_t i = 0; (input = nth_input(binder->graph, i)); i++) {
		autofree char *path = format_string("%s/input_%zu.pb", dir, i);

		if (!binder->is_given[input - binder->graph->inputs] && access(path, F_OK) == 0 &&
		    bind_value(binder, input, path, NULL, err) < 0)
			return failure(err);
	}
	return 0;
}

/* Reads "1,3,32" or "1x3x32", perhaps in brackets. Returns what follows, or NULL if neither. */
static const char *read_sizes(const char *at, struct extent *out)
{
	bool has_brackets = *at && strchr("[{(", *at);
	char *end;

	*out = (struct extent){ 0 };
	for (at += has_brackets; isdigit((unsigned char)*at) && out->rank < MAX_RANK;) {
		out->dims[out->rank++] = strtoll(at, &end, 10);
		at = end + (*end && strchr(",x", *end) ? 1 + strspn(end + 1, " ") : 0);
		if (at == end || !isdigit((unsigned char)*at)) {
			at = end;
			break;
		}
	}
	if (has_brackets ? !*at || !strchr("]})", *at++) : out->rank == 0)
		return NULL;
	return !*at || strchr(",; ", *at) ? at + strspn(at, ",; ") : NULL;
}

/* The same for the name of a symbolic size that is already set. */
static const char *read_earlier_size(const struct binder *binder, const char *at,
				     struct extent *out)
{
	size_t length = strcspn(at, ",;");
	autofree char *name = xstrndup(at, length);
	const struct symbol *earlier = name_find(binder->symbols, name);

	if (!earlier)
		return NULL;
	*out = (struct extent){ .rank = 1, .dims = { earlier->size } };
	return at + length + strspn(at + length, ",; ");
}

static const char *symbol_named_in(const struct graph *graph, const char *word, const char **value)
{
	for (const struct graph_input *input = graph->inputs;
	     input < graph->inputs + graph->input_count; input++)
		for (size_t axis = 0; axis < input->declared.rank; axis++)
			if (input->symbols[axis] && value_after_name(word, input->symbols[axis])) {
				*value = value_after_name(word, input->symbols[axis]);
				return input->symbols[axis];
			}
	return NULL;
}

static int read_shape_option(struct binder *binder, const char *word, struct error *err)
{
	const char *value = word, *rest;
	struct graph_input *input = input_named_in(binder->graph, word, &value);
	const char *symbol = input ? NULL : symbol_named_in(binder->graph, word, &value);
	struct extent extent;

	if (!input && !symbol && !nth_input(binder->graph, 1) && !strpbrk(word, "=:"))
		input = nth_input(binder->graph, 0);
	if (!symbol && (!input || input->tensor->role != INPUT))
		return fail_unknown(binder->graph, "--shape", word, err);
	rest = read_sizes(value, &extent);
	if (!rest && symbol)
		rest = read_earlier_size(binder, value, &extent);
	if (!rest && binder->is_given && strstr(value, ".."))
		return fail_input(err, "--shape %s: only `autotune compile` takes a range", word);
	if (!rest || (symbol && extent.rank != 1))
		return fail_input(err, "--shape %s: expected %s", word,
				  symbol ? "one whole number, or the name of an earlier size"
					 : "sizes such as 1,3,224,224");
	if ((symbol ? bind_symbol(binder, symbol, extent.dims[0], err)
		    : bind_extent(binder, input, &extent, err)) < 0)
		return fail_at(err, "--shape %s", word);
	return *rest ? read_shape_option(binder, rest, err) : 0;
}

static int bind_declared(struct binder *binder, struct graph_input *input, struct error *err)
{
	struct extent extent = input->declared;
	bool needs_whole_shape = !input->has_rank;
	autotext declared = { 0 };
	autotext hint = { 0 };

	for (size_t axis = 0; axis < extent.rank; axis++) {
		const char *symbol = input->symbols[axis];
		const struct symbol *bound = symbol ? name_find(binder->symbols, symbol) : NULL;

		if (bound)
			extent.dims[axis] = bound->size;
		else if (symbol)
			text_printf(&hint, " --shape %s=SIZE", symbol);
		else
			needs_whole_shape |= extent.dims[axis] < 0;
	}
	if (needs_whole_shape) {
		text_free(&hint);
		text_printf(&hint, " --shape %s=SIZES", input->tensor->name);
	}
	if (hint.length == 0)
		return bind_extent(binder, input, &extent, err);
	add_declared(&declared, input);
	return fail_input(err, "it is %s; %sadd%s", text_string(&declared),
			  binder->is_given ? "give it with --input, or " : "", hint.data);
}

static int bind_remaining(struct binder *binder, struct error *err)
{
	for (size_t i = 0; i < binder->graph->input_count; i++) {
		struct graph_input *input = &binder->graph->inputs[i];

		if (!input->tensor->has_extent && bind_declared(binder, input, err) < 0)
			return fail_at(err, "input '%s'", input->tensor->name);
	}
	return 0;
}

int graph_bind_shapes(struct graph *graph, const char *words, struct error *err)
{
	autotable symbols = NAME_TABLE(struct symbol);
	struct binder binder = { graph, &symbols, NULL };

	if (*words && read_shape_option(&binder, words, err) < 0)
		return failure(err);
	return bind_remaining(&binder, err);
}

int run_bind_inputs(struct run *run, struct error *err)
{
	autofree bool *is_given = xcalloc(run->graph.input_count, sizeof(*is_given));
	autotable symbols = NAME_TABLE(struct symbol);
	struct binder binder = { &run->graph, &symbols, is_given };
	const char *word;

	for (size_t next = 0; (word = run_option_next(run->invocation, RUN_SHAPE, &next));)
		if (read_shape_option(&binder, word, err) < 0)
			return failure(err);
	for (size_t next = 0; (word = run_option_next(run->invocation, RUN_INPUT, &next));)
		if (read_input_option(&binder, word, err) < 0)
			return failure(err);
	for (size_t next = 0; (word = run_option_next(run->invocation, RUN_EXPECT, &next));)
		if (read_data_set(&binder, word, err) < 0)
			return failure(err);
	return bind_remaining(&binder, err);
}
