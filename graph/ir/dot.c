#include "graph/ir/dot.h"

#include "base/file.h"

/* Graphviz cannot read a string of over 16 KiB. */
#define MAX_SHOWN_BYTES 200

/* Within quotes. Graphviz gives a meaning to backslashes and to entities. */
static void add_escaped(struct text *text, const char *string)
{
	for (const char *at = string; *at; at++) {
		if (at - string >= MAX_SHOWN_BYTES && (*at & 0xc0) != 0x80) {
			text_add(text, "...");
			return;
		}
		if (*at == '"' || *at == '\\')
			text_add(text, "\\");
		if (*at == '&')
			text_add(text, "&amp;");
		else
			text_add_bytes(text, (unsigned char)*at < ' ' ? " " : at, 1);
	}
}

static void add_box(struct text *text, char kind, size_t id, const char *title, const char *name,
		    const char *style)
{
	text_printf(text, "\t%c%zu [label=\"", kind, id);
	add_escaped(text, title);
	text_add(text, "\\n");
	add_escaped(text, name);
	text_printf(text, "\"%s];\n", style);
}

/* A node goes by its first output. */
static size_t id_of(const struct node *node)
{
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			return node->outputs[i]->id;
	return SIZE_MAX;
}

static void add_edge(struct text *text, const struct tensor *tensor, char kind, size_t id)
{
	text_printf(text, "\tn%zu -> %c%zu [label=\"%s\"];\n",
		    tensor->producer ? id_of(tensor->producer) : tensor->id, kind, id,
		    tensor->has_extent ? tensor_format(tensor).string : "");
}

/* Constants are left out: they would outnumber the nodes. */
int graph_write_dot(const struct graph *graph, const char *path, struct error *err)
{
	autotext text = { 0 };

	text_add(&text, "digraph model {\n\tnode [shape=box];\n");
	for (size_t i = 0; i < graph->input_count; i++) {
		const struct tensor *input = graph->inputs[i].tensor;

		if (input->role == INPUT)
			add_box(&text, 'n', input->id, "input", input->name, ", shape=ellipse");
	}
	FOR_EACH_NODE(node, graph) {
		add_box(&text, 'n', id_of(node), node->type, node->name,
			node->is_view ? ", style=dashed" : "");
		for (size_t i = 0; i < node->input_count; i++)
			if (node->inputs[i] && node->inputs[i]->role != CONSTANT)
				add_edge(&text, node->inputs[i], 'n', id_of(node));
	}
	for (size_t i = 0; i < graph->output_count; i++) {
		add_box(&text, 'o', i, "output", graph->outputs[i].name, ", shape=ellipse");
		if (graph->outputs[i].tensor->role != CONSTANT)
			add_edge(&text, graph->outputs[i].tensor, 'o', i);
	}
	text_add(&text, "}\n");
	return file_update(path, &text, err);
}
