/* Text to syntax tree, by recursive descent. */
#pragma once

#include "expr/node.h"

/* Names are left unresolved. */
int expr_parse_tree(struct arena *arena, const char *text, struct expr_node **out,
		    struct error *err);
