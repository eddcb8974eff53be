/* Expressions come from users, so their size and their cost are bounded. */
#pragma once

#define EXPR_MAX_BYTES ((size_t)1 << 20)
#define EXPR_MAX_DEPTH 200
/* Nodes visited, plus list items and characters made or read: some milliseconds' worth. */
#define EXPR_MAX_WORK 2000000
