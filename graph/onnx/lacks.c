#include "graph/onnx/lacks.h"

#include <stdarg.h>
#include <stdio.h>

#include "graph/ir/names.h"
#include "graph/onnx/tensor.h"

#define MAX_NAME_SHOWN 64
/* With more, the names are left out so that the list fits a message. */
#define MAX_LACKS_IN_FULL 25

static const char *keep_utf8(struct graph *graph, const char *string)
{
	autotext text = { 0 };

	text_add_utf8(&text, string);
	return xarena_strdup(&graph->arena, text_string(&text));
}

/* The first of a list is its newest, so that adding is quick. Gathering turns it round. */
void lack_add(struct graph *graph, struct lack **list, const char *user, enum lack_kind kind,
	      const char *name, const char *format, ...)
{
	struct lack *lack = graph_alloc(graph, 1, sizeof(*lack));
	char what[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	*lack = (struct lack){
		*list, kind, keep_utf8(graph, name), keep_utf8(graph, what), user, 1
	};
	*list = lack;
}

bool lack_of_type(struct graph *graph, struct lack **list, const char *user, int64_t code)
{
	if (!onnx_element(code))
		lack_add(graph, list, user, LACK_TYPE, onnx_type_name(code), "the type %s",
			 onnx_type_name(code));
	return !onnx_element(code);
}

bool lack_of_rank(struct graph *graph, struct lack **list, const char *user, size_t rank)
{
	if (rank > MAX_RANK)
		lack_add(graph, list, user, LACK_TYPE, "rank", "tensors with over %d axes",
			 MAX_RANK);
	return rank > MAX_RANK;
}

void lack_of_containers(struct graph *graph, struct lack **list, const char *user)
{
	lack_add(graph, list, user, LACK_TYPE, "container",
		 "sequences, maps, optional values and sparse tensors as inputs or outputs");
}

struct entry {
	struct digest what;
	struct lack *lack;
};

/* From the last user to the first. */
static void gather(struct graph *graph, struct hash_table *entries, const struct lack *list)
{
	for (; list; list = list->next) {
		struct entry *entry =
			list->kind != NODE_FAULT ? name_add(entries, list->what) : NULL;

		if (entry && entry->lack) {
			entry->lack->count++;
			entry->lack->user = list->user;
		} else if (entry) {
			entry->lack = graph_alloc(graph, 1, sizeof(*list));
			*entry->lack = *list;
			entry->lack->next = graph->missing;
			graph->missing = entry->lack;
		}
	}
}

void lacks_gather(struct graph *graph)
{
	autotable entries = NAME_TABLE(struct entry);

	graph->missing = NULL;
	FOR_EACH_NODE_BACKWARDS(node, graph)
		gather(graph, &entries, node->lacks);
	gather(graph, &entries, graph->lacks);
}

/* The end of a long name is what tells it from others. */
static void add_user(struct text *text, const char *user)
{
	const char *shown = user + MAX(strlen(user), MAX_NAME_SHOWN) - MAX_NAME_SHOWN;

	while ((*shown & 0xc0) == 0x80)
		shown++;
	text_printf(text, ", at '%s%s'", shown > user ? "..." : "", shown);
}

void text_add_lacks(struct text *text, const struct lack *missing)
{
	size_t count = 0;

	for (const struct lack *lack = missing; lack; lack = lack->next)
		count++;
	for (const struct lack *lack = missing; lack; lack = lack->next) {
		text_printf(text, "\n  %s", lack->what);
		if (!*lack->user || count > MAX_LACKS_IN_FULL)
			continue;
		add_user(text, lack->user);
		if (lack->count > 1)
			text_printf(text, " and %zu more", lack->count - 1);
	}
}
