/* What a compiled model tells its callers: its header, and the tables that the header declares. */
#pragma once

#include "graph/compile/model.h"

/* Safe in a comment too. */
void text_add_c_string(struct text *text, const char *string);

/* ERR_INPUT unless a library can have that name, and each output has one type at all sizes. */
int model_check_name(const char *name, struct error *err);
int model_check_types(const struct compiled_model *model, struct error *err);

/* With -1 for the sizes that vary. */
struct extent model_port_extent(const struct compiled_model *model, size_t index);
int text_add_model_header(struct text *text, const struct compiled_model *model, struct error *err);
/* The definitions of net_inputs, net_outputs and net_sizes. */
void text_add_descriptions(struct text *text, const struct compiled_model *model);
