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

static char *path_of(const struct reference_output *ref, const char *suffix)
{
	static const char *const outliers[] = { "", ".high", ".low" };

	if (ref->version > 0)
		return format_string("%s.version-%u%s", ref->buffers->reference_path, ref->version,
				     suffix);
	return format_string("%s%s%s", ref->buffers->reference_path, outliers[ref->outlier],
			     suffix);
}

static int map_part(const struct reference_output *ref, const char *suffix,
		    struct reference_part *out, struct error *err)
{
	autofree char *path = path_of(ref, suffix);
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

static int save_part(const struct reference_output *ref, const char *suffix,
		     const struct reference_part *part, struct error *err)
{
	autofree char *path = path_of(ref, suffix);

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

bool reference_takes_limits(const struct reference_output *ref, size_t index)
{
	const struct workload_buffers *buffers = ref->buffers;

	return !buffers->workload->task->verify_entry &&
	       workload_buffers_is_output(buffers, index) &&
	       buffers->args[index].type->class == DTYPE_FLOAT &&
	       !workload_buffers_arg(buffers, index)->states_tolerance;
}

static int map_parts(struct reference_output *ref, struct error *err)
{
	const struct workload_buffers *buffers = ref->buffers;

	for (size_t i = 0; i < workload_buffers_arg_count(buffers); i++) {
		ref->offsets[i] = ref->set_bytes;
		ref->first_limits[i] = ref->limit_count;
		if (workload_buffers_is_output(buffers, i))
			ref->set_bytes += roundup(buffers->args[i].bytes, sizeof(uint64_t));
		if (reference_takes_limits(ref, i))
			ref->limit_count += buffers->args[i].count;
	}
	if (map_part(ref, "", &ref->outputs, err) < 0)
		return failure(err);
	return map_part(ref, LIMITS_SUFFIX, &ref->limits, err);
}

int reference_open(struct reference_output *ref, struct workload_buffers *buffers,
		   enum outlier outlier, struct error *err)
{
	*ref = (struct reference_output){ .buffers = buffers, .outlier = outlier };
	return map_parts(ref, err);
}

int reference_open_version(struct reference_output *ref, struct workload_buffers *buffers,
			   unsigned version, struct error *err)
{
	*ref = (struct reference_output){ .buffers = buffers, .version = version };
	return map_parts(ref, err);
}

void reference_close(struct reference_output *ref)
{
	free_part(&ref->outputs);
	free_part(&ref->limits);
}

int reference_save(const struct reference_output *ref, struct error *err)
{
	if (save_part(ref, "", &ref->outputs, err) < 0)
		return failure(err);
	return save_part(ref, LIMITS_SUFFIX, &ref->limits, err);
}

int reference_reset(struct reference_output *ref, struct error *err)
{
	reference_close(ref);
	ref->outputs.size = sizeof(struct reference_header);
	ref->outputs.bytes = calloc(ref->outputs.size + POISON_COUNT * ref->set_bytes, 1);
	if (!ref->outputs.bytes)
		return fail_memory(err);
	reference_header(ref)->inputs = ref->buffers->inputs;
	return 0;
}

static char *expected_in(const struct reference_output *ref, size_t set, size_t index)
{
	struct reference_header *header = reference_header(ref);

	return (char *)(header + 1) + MIN(set, header->set_count - 1) * ref->set_bytes +
	       ref->offsets[index];
}

const void *reference_expected(const struct reference_output *ref, size_t index)
{
	return expected_in(ref, 0, index);
}

static bool holds_poison(const struct reference_output *ref, size_t set, size_t index,
			 size_t element)
{
	const struct dtype *type = ref->buffers->args[index].type;

	return workload_buffers_arg(ref->buffers, index)->access == ACCESS_WRITE &&
	       dtype_load(type, expected_in(ref, set, index), element) == poison_element(type, set);
}

bool reference_leaves_alone(const struct reference_output *ref, size_t index, size_t element)
{
	return reference_header(ref)->shows_poison && holds_poison(ref, 0, index, element) &&
	       holds_poison(ref, 1, index, element);
}

double *reference_limits(const struct reference_output *ref, size_t index)
{
	double *all = ref->limits.bytes;

	return all && reference_takes_limits(ref, index) ? all + ref->first_limits[index] : NULL;
}

struct comparison reference_comparison(const struct reference_output *ref,
				       const struct candidate *candidate, unsigned poison,
				       size_t index)
{
	return (struct comparison){
		.buffer = &ref->buffers->args[index],
		.spec = workload_buffers_arg(ref->buffers, index),
		.expected = expected_in(ref, poison, index),
		.tolerance = candidate->plan.tolerances[index],
		.typical = reference_header(ref)->typical[index],
		.limits = reference_limits(ref, index),
	};
}

int reference_compare(const struct reference_output *ref, const struct candidate *candidate,
		      unsigned poison, struct error *err)
{
	for (size_t i = 0; i < workload_buffers_arg_count(ref->buffers); i++)
		if (workload_buffers_is_output(ref->buffers, i) &&
		    comparison_run(reference_comparison(ref, candidate, poison, i), poison, err) <
			    0)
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

static int capture_output(struct reference_output *ref, const struct candidate *candidate,
			  unsigned set, size_t index, struct error *err)
{
	struct reference_header *header = reference_header(ref);
	const struct buffer *buffer = &ref->buffers->args[index];
	bool is_given = fixed_data_is_given(&workload_buffers_arg(ref->buffers, index)->expected);
	char *copy = expected_in(ref, set, index);

	if ((is_given ? read_stated_output(candidate, index, copy, err)
		      : buffer_read(buffer, 0, buffer->bytes, copy, err)) < 0)
		return failure(err);
	if (set == 0)
		header->typical[index] = mean_magnitude(buffer, copy);
	if (is_given)
		return comparison_run(reference_comparison(ref, candidate, set, index), set, err);
	for (size_t i = 0; set == 0 && i < buffer->count && !header->shows_poison; i++)
		header->shows_poison = holds_poison(ref, set, index, i);
	return 0;
}

int reference_capture(struct reference_output *ref, const struct candidate *candidate,
		      struct error *err)
{
	unsigned set = reference_header(ref)->set_count++;

	ref->outputs.size += ref->set_bytes;
	for (size_t i = 0; i < workload_buffers_arg_count(ref->buffers); i++)
		if (workload_buffers_is_output(ref->buffers, i) &&
		    capture_output(ref, candidate, set, i, err) < 0)
			return failure(err);
	return 0;
}

static int validate_output(const struct reference_output *ref, const struct candidate *candidate,
			   size_t index, struct error *err)
{
	struct comparison c = reference_comparison(ref, candidate, 0, index);
	const char *second = expected_in(ref, 1, index), *name = c.buffer->name;

	if (memcmp(c.expected, second, c.buffer->bytes) == 0)
		return 0;
	for (size_t i = 0; i < c.buffer->count; i++) {
		bool is_untouched = reference_leaves_alone(ref, index, i);

		if (is_untouched
			    ? !ref->buffers->for_reference
			    : !comparison_accepts(&c, i, dtype_load(c.buffer->type, second, i)))
			return fail(err, ERR_CANDIDATE,
				    "%s[%zu] %s; if the kernel relies on what %s holds, make its "
				    "access \"readwrite\"%s",
				    name, i,
				    is_untouched ? "was not written" : "differs between two calls",
				    name,
				    is_untouched ? ""
						 : "; if not, it reads uninitialised memory, or "
						   "its threads race");
	}
	return 0;
}

int reference_validate(const struct reference_output *ref, const struct candidate *candidate,
		       struct error *err)
{
	for (size_t i = 0; i < workload_buffers_arg_count(ref->buffers); i++)
		if (workload_buffers_is_output(ref->buffers, i) &&
		    validate_output(ref, candidate, i, err) < 0)
			return failure(err);
	return 0;
}
