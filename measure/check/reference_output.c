#include "measure/check/reference_output.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"

#define LIMITS_SUFFIX ".limits"

enum input_set reference_inputs(const struct workload_buffers *buffers)
{
	autoclose int fd = open(buffers->reference_path, O_RDONLY | O_CLOEXEC);
	struct reference_header header;

	return fd >= 0 && read(fd, &header, sizeof(header)) == sizeof(header) ? header.inputs
									      : INPUTS_USUAL;
}

static char *path_of(const struct reference_output *reference, const char *suffix)
{
	static const char *const outliers[] = { "", ".high", ".low" };

	return format_string("%s%s%s", reference->buffers->reference_path,
			     outliers[reference->outlier], suffix);
}

static int map_part(const struct reference_output *reference, const char *suffix,
		    struct reference_part *out, struct error *err)
{
	autofree char *path = path_of(reference, suffix);
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	void *map;

	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno(err, "cannot read %s", path);
	map = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (map == MAP_FAILED)
		return fail_errno(err, "cannot map %s", path);
	*out = (struct reference_part){ map, (size_t)status.st_size, true };
	return 0;
}

static int save_part(const struct reference_output *reference, const char *suffix,
		     const struct reference_part *part, struct error *err)
{
	autofree char *path = path_of(reference, suffix);

	if (!part->bytes || part->is_saved)
		return 0;
	return file_update(path, &(struct text){ .data = part->bytes, .length = part->size }, err);
}

static void free_part(struct reference_part *part)
{
	if (part->is_saved)
		munmap(part->bytes, part->size);
	else
		free(part->bytes);
	*part = (struct reference_part){ 0 };
}

bool reference_takes_limits(const struct reference_output *reference, size_t index)
{
	const struct workload_buffers *buffers = reference->buffers;

	return workload_buffers_is_output(buffers, index) &&
	       buffers->args[index].type->class == DTYPE_FLOAT &&
	       !workload_buffers_arg(buffers, index)->states_tolerance;
}

int reference_open(struct reference_output *reference, struct workload_buffers *buffers,
		   enum outlier outlier, struct error *err)
{
	*reference = (struct reference_output){ .buffers = buffers, .outlier = outlier };
	for (size_t i = 0; i < workload_buffers_arg_count(buffers); i++) {
		reference->offsets[i] = reference->set_bytes;
		reference->first_limits[i] = reference->limit_count;
		if (workload_buffers_is_output(buffers, i))
			reference->set_bytes += roundup(buffers->args[i].bytes, sizeof(uint64_t));
		if (reference_takes_limits(reference, i))
			reference->limit_count += buffers->args[i].count;
	}
	if (map_part(reference, "", &reference->outputs, err) < 0)
		return failure(err);
	return map_part(reference, LIMITS_SUFFIX, &reference->limits, err);
}

void reference_close(struct reference_output *reference)
{
	free_part(&reference->outputs);
	free_part(&reference->limits);
}

int reference_save(const struct reference_output *reference, struct error *err)
{
	if (save_part(reference, "", &reference->outputs, err) < 0)
		return failure(err);
	return save_part(reference, LIMITS_SUFFIX, &reference->limits, err);
}

int reference_reset(struct reference_output *reference, struct error *err)
{
	reference_close(reference);
	reference->outputs.size = sizeof(struct reference_header);
	reference->outputs.bytes =
		calloc(reference->outputs.size + POISON_COUNT * reference->set_bytes, 1);
	if (!reference->outputs.bytes)
		return fail_memory(err);
	reference_header(reference)->inputs = reference->buffers->inputs;
	return 0;
}

static char *expected_in(const struct reference_output *reference, size_t set, size_t index)
{
	struct reference_header *header = reference_header(reference);

	return (char *)(header + 1) + MIN(set, header->set_count - 1) * reference->set_bytes +
	       reference->offsets[index];
}

const void *reference_expected(const struct reference_output *reference, size_t index)
{
	return expected_in(reference, 0, index);
}

static bool holds_poison(const struct reference_output *reference, size_t set, size_t index,
			 size_t element)
{
	const struct dtype *type = reference->buffers->args[index].type;

	return workload_buffers_arg(reference->buffers, index)->access == ACCESS_WRITE &&
	       dtype_load(type, expected_in(reference, set, index), element) ==
		       poison_element(type, set);
}

bool reference_leaves_alone(const struct reference_output *reference, size_t index, size_t element)
{
	return reference_header(reference)->shows_poison &&
	       holds_poison(reference, 0, index, element) &&
	       holds_poison(reference, 1, index, element);
}

double *reference_limits(const struct reference_output *reference, size_t index)
{
	double *all = reference->limits.bytes;

	return all && reference_takes_limits(reference, index)
		       ? all + reference->first_limits[index]
		       : NULL;
}

struct comparison reference_comparison(const struct reference_output *reference,
				       const struct candidate *candidate, unsigned poison,
				       size_t index)
{
	return (struct comparison){
		.buffer = &reference->buffers->args[index],
		.spec = workload_buffers_arg(reference->buffers, index),
		.expected = expected_in(reference, poison, index),
		.tolerance = candidate->plan.tolerances[index],
		.typical = reference_header(reference)->typical[index],
		.limits = reference_limits(reference, index),
	};
}

int reference_compare(const struct reference_output *reference, const struct candidate *candidate,
		      unsigned poison, struct error *err)
{
	for (size_t i = 0; i < workload_buffers_arg_count(reference->buffers); i++)
		if (workload_buffers_is_output(reference->buffers, i) &&
		    comparison_run(reference_comparison(reference, candidate, poison, i), poison,
				   err) < 0)
			return failure(err);
	return 0;
}

static int read_stated_output(const struct candidate *candidate, size_t index, void *bytes,
			      struct error *err)
{
	const struct argument *argument = &candidate->plan.arguments[index];
	struct value slots[SLOT_COUNT];

	workload_bind(candidate->buffers->workload, NULL, slots);
	return argument_fixed_data(argument, &argument->spec->expected, slots, bytes, err);
}

static int capture_output(struct reference_output *reference, const struct candidate *candidate,
			  unsigned set, size_t index, struct error *err)
{
	struct reference_header *header = reference_header(reference);
	const struct buffer *buffer = &reference->buffers->args[index];
	bool is_given =
		fixed_data_is_given(&workload_buffers_arg(reference->buffers, index)->expected);
	char *copy = expected_in(reference, set, index);

	if ((is_given ? read_stated_output(candidate, index, copy, err)
		      : buffer_read(buffer, 0, buffer->bytes, copy, err)) < 0)
		return failure(err);
	if (set == 0)
		header->typical[index] = mean_magnitude(buffer, copy);
	if (is_given)
		return comparison_run(reference_comparison(reference, candidate, set, index), set,
				      err);
	for (size_t i = 0; set == 0 && i < buffer->count && !header->shows_poison; i++)
		header->shows_poison = holds_poison(reference, set, index, i);
	return 0;
}

int reference_capture(struct reference_output *reference, const struct candidate *candidate,
		      struct error *err)
{
	unsigned set = reference_header(reference)->set_count++;

	reference->outputs.size += reference->set_bytes;
	for (size_t i = 0; i < workload_buffers_arg_count(reference->buffers); i++)
		if (workload_buffers_is_output(reference->buffers, i) &&
		    capture_output(reference, candidate, set, i, err) < 0)
			return failure(err);
	return 0;
}

static int validate_output(const struct reference_output *reference,
			   const struct candidate *candidate, size_t index, struct error *err)
{
	struct comparison c = reference_comparison(reference, candidate, 0, index);
	const char *second = expected_in(reference, 1, index), *name = c.buffer->name;

	if (memcmp(c.expected, second, c.buffer->bytes) == 0)
		return 0;
	for (size_t i = 0; i < c.buffer->count; i++) {
		bool is_untouched = reference_leaves_alone(reference, index, i);

		if (is_untouched
			    ? !reference->buffers->for_reference
			    : !comparison_accepts(&c, i, dtype_load(c.buffer->type, second, i)))
			return fail(err, ERR_CANDIDATE,
				    "%s[%zu] %s; if the kernel relies on what %s holds, make its "
				    "access \"readwrite\"",
				    name, i,
				    is_untouched ? "was not written" : "differs between two calls",
				    name);
	}
	return 0;
}

int reference_validate(const struct reference_output *reference, const struct candidate *candidate,
		       struct error *err)
{
	for (size_t i = 0; i < workload_buffers_arg_count(reference->buffers); i++)
		if (workload_buffers_is_output(reference->buffers, i) &&
		    validate_output(reference, candidate, i, err) < 0)
			return failure(err);
	return 0;
}
