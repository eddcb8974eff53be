#include "graph/ops/kernel.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

#define WORK_GROUP 64
/* Less is done sooner than another thread can be told of it. */
#define CYCLES_PER_THREAD 4000
#define SHARES_PER_THREAD 6

enum level {
	PLANES,
	ROWS,
	COLUMNS,
};

void kernel_free(struct kernel *kernel)
{
	text_free(&kernel->macros);
	text_free(&kernel->parameters);
	text_free(&kernel->arguments);
}

static bool adjoin(size_t outer, size_t inner, const struct extent *extent,
		   const struct strides *strides, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strides[i].of[outer] != strides[i].of[inner] * extent->dims[inner])
			return false;
	return true;
}

void kernel_start(struct kernel *kernel, const char *body, const struct extent *extent,
		  const struct strides *strides, size_t count)
{
	size_t axes[MAX_RANK], axis_count = axes_in_memory_order(extent, strides, axes);

	kernel->body = body;
	kernel->lanes = 1;
	kernel->cost = 1;
	for (size_t i = 0; i < axis_count; i++) {
		struct loop loop = { extent->dims[axes[i]], axes[i] };

		if (i > 0 && adjoin(axes[i - 1], axes[i], extent, strides, count))
			loop.count *= kernel->loops[--kernel->loop_count].count;
		kernel->loops[kernel->loop_count++] = loop;
	}
}

struct strides strides_of_axis(size_t axis)
{
	struct strides strides = { 0 };

	if (axis < MAX_RANK)
		strides.of[axis] = 1;
	return strides;
}

size_t kernel_column_axis(const struct kernel *kernel)
{
	return kernel->loop_count > 0 ? kernel->loops[kernel->loop_count - 1].axis : MAX_RANK;
}

void kernel_define(struct kernel *kernel, const char *format, ...)
{
	autofree char *definition = NULL;
	va_list args;

	va_start(args, format);
	definition = vformat_string(format, args);
	va_end(args);
	text_printf(&kernel->macros, "#define %s\n", definition);
}

void kernel_define_size(struct kernel *kernel, int64_t value, const char *name_format, ...)
{
	char name[32];
	va_list args;

	va_start(args, name_format);
	vsnprintf(name, sizeof(name), name_format, args);
	va_end(args);
	kernel_define(kernel, "%s (%" PRId64 ")", name, value);
}

void kernel_define_index(struct kernel *kernel, const char *name, int64_t start,
			 const struct strides *strides)
{
	struct text *text = &kernel->macros;
	int64_t planes = 1;

	text_printf(text, "#define %s(lane) ((offset)%" PRId64, name, start);
	for (size_t back = 1; back <= kernel->loop_count; back++) {
		const struct loop *loop = &kernel->loops[kernel->loop_count - back];
		int64_t stride = strides->of[loop->axis];

		if (stride != 0 && back <= 2)
			text_printf(text, " + %s * %" PRId64,
				    back == 1 ? "(column + (lane))" : "row", stride);
		else if (stride != 0)
			text_printf(text, " + plane / %" PRId64 " %% %" PRId64 " * %" PRId64,
				    planes, loop->count, stride);
		planes *= back > 2 ? loop->count : 1;
	}
	text_add(text, ")\n");
}

struct literal in_capitals(const char *name)
{
	struct literal capitals = { "" };

	for (size_t i = 0; name[i]; i++)
		capitals.string[i] = (char)toupper(name[i]);
	return capitals;
}

void kernel_add_operand(struct kernel *kernel, const char *name, const struct dtype *type,
			const struct layout *layout, bool is_written)
{
	const char *comma = kernel->operand_count > 0 ? ", " : "";
	/* With the offset in the pointer, layers that differ only in that share one kernel. */
	int64_t in_pointer = kernel->is_for_host ? layout->offset : 0;
	const struct literal capitals = in_capitals(name);
	char index[sizeof(capitals) + 3];

	snprintf(index, sizeof(index), "%s_AT", capitals.string);
	kernel_define(kernel, "%s_TYPE %s", capitals.string, type->device_type);
	kernel_define_index(kernel, index, layout->offset - in_pointer, &layout->strides);
	text_printf(&kernel->parameters, "%sIN_MEMORY %s%s *restrict %s", comma,
		    is_written ? "" : "const ", type->device_type, name);
	text_printf(&kernel->arguments, "%s%s", comma, name);
	kernel->operands[kernel->operand_count++] =
		(struct kernel_operand){ layout->root, in_pointer, type, is_written };
}

void kernel_read(struct kernel *kernel, const char *name, const struct tensor *tensor,
		 const struct strides *strides)
{
	kernel_add_operand(kernel, name, tensor->array.type,
			   &(struct layout){ tensor->layout.root, tensor->layout.offset, *strides },
			   false);
}

void kernel_write(struct kernel *kernel, const char *name, const struct tensor *tensor)
{
	kernel_add_operand(kernel, name, tensor->array.type, &tensor->layout, true);
}

struct literal literal_of_float(float value)
{
	struct literal literal;

	if (isfinite(value))
		snprintf(literal.string, sizeof(literal.string), "(%aF)", (double)value);
	else
		snprintf(literal.string, sizeof(literal.string), "(%s)",
			 isnan(value) ? "NAN"
			 : value > 0  ? "INFINITY"
				      : "-INFINITY");
	return literal;
}

struct literal literal_of_array(const struct array *scalar)
{
	struct literal literal;

	if (scalar->type == FLOAT32 ||
	    (scalar->type == FLOAT64 && !isfinite(array_real(scalar, 0))))
		return literal_of_float((float)array_real(scalar, 0));
	if (scalar->type == FLOAT64)
		snprintf(literal.string, sizeof(literal.string), "(%a)", array_real(scalar, 0));
	else
		snprintf(literal.string, sizeof(literal.string), "((%s)%#" PRIx64 ")",
			 scalar->type->device_type, dtype_load(scalar->type, scalar->data, 0));
	return literal;
}

static int64_t count_at(const struct kernel *kernel, enum level level)
{
	int64_t count = 1;

	for (size_t back = 1; back <= kernel->loop_count; back++)
		if (level == (back == 1 ? COLUMNS : back == 2 ? ROWS : PLANES))
			count *= kernel->loops[kernel->loop_count - back].count;
	return count;
}

/* The outermost that divides well, since the built-in tasks divide their pixels too. */
static enum level level_to_share(const int64_t *counts, int64_t threads)
{
	enum level most = PLANES;

	for (enum level level = PLANES; level <= COLUMNS; level++) {
		if (counts[level] % threads == 0 || counts[level] >= SHARES_PER_THREAD * threads)
			return level;
		most = counts[level] > counts[most] ? level : most;
	}
	return most;
}

static bool needs_wide_offsets(const struct kernel *kernel)
{
	for (size_t i = 0; i < kernel->operand_count; i++)
		if (kernel->operands[i].root &&
		    tensor_elements(kernel->operands[i].root) > INT32_MAX / 2)
			return true;
	return kernel->is_for_host;
}

void kernel_finish(const struct kernel *kernel, struct text *source, struct launch *launch)
{
	int64_t planes = count_at(kernel, PLANES), rows = count_at(kernel, ROWS);
	int64_t columns = count_at(kernel, COLUMNS), elements = planes * rows * columns;
	/* Bodies have arrays of so many, so that must not vary. */
	int64_t lanes = !kernel->is_for_host			? 1
			: kernel->has_open_sizes && columns > 1 ? kernel->lanes
								: MIN(kernel->lanes, columns);
	double worth = (double)elements * kernel->cost / CYCLES_PER_THREAD;
	int64_t threads = (int64_t)MAX(MIN(worth, (double)kernel->threads), 1);

	text_printf(source, "#define OFFSET_TYPE %s\n",
		    needs_wide_offsets(kernel) ? "int64" : "int");
	text_printf(source,
		    "#define PLANES %" PRId64 "\n#define ROWS %" PRId64 "\n#define COLUMNS %" PRId64
		    "\n#define LANES %" PRId64 "\n#define THREADS %" PRId64
		    "\n#define SHARED_LEVEL %d\n",
		    planes, rows, columns, lanes, threads,
		    level_to_share((int64_t[]){ planes, rows, columns / lanes }, threads));
	text_printf(source, "#define PARAMETERS %s\n#define ARGUMENTS %s\n#define UNPACKED(list) ",
		    text_string(&kernel->parameters), text_string(&kernel->arguments));
	for (size_t i = 0; i < kernel->operand_count; i++)
		text_printf(source, "%slist[%zu]", i > 0 ? ", " : "", i);
	text_printf(source, "\n%s", text_string(&kernel->macros));

	*launch = (struct launch){ .entry = KERNEL_ENTRY };
	if (!kernel->is_for_host) {
		launch->dims = 1;
		launch->global[0] = roundup((size_t)elements, WORK_GROUP);
		launch->local[0] = WORK_GROUP;
	}
}
