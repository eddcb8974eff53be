#include "measure/check/reference_output.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"

#define LIMITS_SUFFIX ".limits"

enum input_set truth_inputs(const struct workload_buffers *buffers)
{
	autoclose int fd = open(buffers->truth_path, O_RDONLY | O_CLOEXEC);
	struct truth_header header;

	return fd >= 0 && read(fd, &header, sizeof(header)) == sizeof(header) ? header.inputs
									      : INPUTS_USUAL;
}

static char *path_of(const struct truth *truth, const char *suffix)
{
	static const char *const outliers[] = { "", ".high", ".low" };

	return format_string("%s%s%s", truth->buffers->truth_path, outliers[truth->outlier],
			     suffix);
}

static int map_part(const struct truth *truth, const char *suffix, struct truth_part *out,
		    struct error *err)
{
	autofree char *path = path_of(truth, suffix);
	autoclose int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	struct stat status;
	void *map;

	if (!path)
		return fail_memory(err);
	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno(err, "cannot read %s", path);
	map = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (map == MAP_FAILED)
		return fail_errno(err, "cannot map %s", path);
	*out = (struct truth_part){ map, (size_t)status.st_size, true };
	return 0;
}

static int save_part(const struct truth *truth, const char *suffix, const struct truth_part *part,
		     struct error *err)
{
	autofree char *path = path_of(truth, suffix);

	if (!path)
		return fail_memory(err);
	if (!part->bytes || part->is_saved)
		return 0;
	return file_update(path, &(struct text){ .data = part->bytes, .length = part->size }, err);
}

static void free_part(struct truth_part *part)
{
	if (part->is_saved)
		munmap(part->bytes, part->size);
	else
		free(part->bytes);
	*part = (struct truth_part){ 0 };
}

bool truth_takes_limits(const struct truth *truth, size_t index)
{
	const struct workload_buffers *buffers = truth->buffers;

	return workload_buffers_is_output(buffers, index) &&
	       buffers->buffers[index].type->class == DTYPE_FLOAT &&
	       !workload_buffers_arg(buffers, index)->states_tolerance;
}

int truth_open(struct truth *truth, struct workload_buffers *buffers, enum outlier outlier,
	       struct error *err)
{
	*truth = (struct truth){ .buffers = buffers, .outlier = outlier };
	for (size_t i = 0; i < workload_buffers_arg_count(buffers); i++) {
		truth->offsets[i] = truth->set_bytes;
		truth->first_limits[i] = truth->limit_count;
		if (workload_buffers_is_output(buffers, i))
			truth->set_bytes += roundup(buffers->buffers[i].bytes, sizeof(uint64_t));
		if (truth_takes_limits(truth, i))
			truth->limit_count += buffers->buffers[i].count;
	}
	if (map_part(truth, "", &truth->outputs, err) < 0)
		return failure(err);
	return map_part(truth, LIMITS_SUFFIX, &truth->limits, err);
}

void truth_close(struct truth *truth)
{
	free_part(&truth->outputs);
	free_part(&truth->limits);
}

int truth_save(const struct truth *truth, struct error *err)
{
	if (save_part(truth, "", &truth->outputs, err) < 0)
		return failure(err);
	return save_part(truth, LIMITS_SUFFIX, &truth->limits, err);
}

int truth_reset(struct truth *truth, struct error *err)
{
	truth_close(truth);
	truth->outputs.size = sizeof(struct truth_header);
	truth->outputs.bytes = calloc(truth->outputs.size + POISON_COUNT * truth->set_bytes, 1);
	if (!truth->outputs.bytes)
		return fail_memory(err);
	truth_header(truth)->inputs = truth->buffers->inputs;
	return 0;
}

static char *expected_in(const struct truth *truth, size_t set, size_t index)
{
	struct truth_header *header = truth_header(truth);

	return (char *)(header + 1) + MIN(set, header->set_count - 1) * truth->set_bytes +
	       truth->offsets[index];
}

const void *truth_expected(const struct truth *truth, size_t index)
{
	return expected_in(truth, 0, index);
}

static bool holds_poison(const struct truth *truth, size_t set, size_t index, size_t element)
{
	const struct dtype *type = truth->buffers->buffers[index].type;

	return workload_buffers_arg(truth->buffers, index)->access == ACCESS_WRITE &&
	       dtype_load(type, expected_in(truth, set, index), element) ==
		       poison_element(type, set);
}

bool truth_leaves_alone(const struct truth *truth, size_t index, size_t element)
{
	return truth_header(truth)->shows_poison && holds_poison(truth, 0, index, element) &&
	       holds_poison(truth, 1, index, element);
}

double *truth_limits(const struct truth *truth, size_t index)
{
	double *all = truth->limits.bytes;

	return all && truth_takes_limits(truth, index) ? all + truth->first_limits[index] : NULL;
}

struct comparison truth_comparison(const struct truth *truth, const struct entrant *entrant,
				   unsigned poison, size_t index)
{
	return (struct comparison){
		.buffer = &truth->buffers->buffers[index],
		.spec = workload_buffers_arg(truth->buffers, index),
		.expected = expected_in(truth, poison, index),
		.tolerance = entrant->plan.tolerances[index],
		.typical = truth_header(truth)->typical[index],
		.limits = truth_limits(truth, index),
	};
}

int truth_compare(const struct truth *truth, const struct entrant *entrant, unsigned poison,
		  struct error *err)
{
	for (size_t i = 0; i < workload_buffers_arg_count(truth->buffers); i++)
		if (workload_buffers_is_output(truth->buffers, i) &&
		    comparison_run(truth_comparison(truth, entrant, poison, i), poison, err) < 0)
			return failure(err);
	return 0;
}

static int spell_out(const struct entrant *entrant, size_t index, void *bytes, struct error *err)
{
	const struct argument *argument = &entrant->plan.arguments[index];
	struct value slots[SLOT_COUNT];

	workload_bind(entrant->buffers->workload, NULL, slots);
	return argument_fixed_data(argument, &argument->spec->expected, slots, bytes, err);
}

static int capture_output(struct truth *truth, const struct entrant *entrant, unsigned set,
			  size_t index, struct error *err)
{
	struct truth_header *header = truth_header(truth);
	const struct buffer *buffer = &truth->buffers->buffers[index];
	bool is_given = fixed_data_is_given(&workload_buffers_arg(truth->buffers, index)->expected);
	char *copy = expected_in(truth, set, index);

	if ((is_given ? spell_out(entrant, index, copy, err)
		      : buffer_read(buffer, 0, buffer->bytes, copy, err)) < 0)
		return failure(err);
	if (set == 0)
		header->typical[index] = mean_magnitude(buffer, copy);
	if (is_given)
		return comparison_run(truth_comparison(truth, entrant, set, index), set, err);
	for (size_t i = 0; set == 0 && i < buffer->count && !header->shows_poison; i++)
		header->shows_poison = holds_poison(truth, set, index, i);
	return 0;
}

int truth_capture(struct truth *truth, const struct entrant *entrant, struct error *err)
{
	unsigned set = truth_header(truth)->set_count++;

	truth->outputs.size += truth->set_bytes;
	for (size_t i = 0; i < workload_buffers_arg_count(truth->buffers); i++)
		if (workload_buffers_is_output(truth->buffers, i) &&
		    capture_output(truth, entrant, set, i, err) < 0)
			return failure(err);
	return 0;
}

static int validate_output(const struct truth *truth, const struct entrant *entrant, size_t index,
			   struct error *err)
{
	struct comparison c = truth_comparison(truth, entrant, 0, index);
	const char *second = expected_in(truth, 1, index), *name = c.buffer->name;

	if (memcmp(c.expected, second, c.buffer->bytes) == 0)
		return 0;
	for (size_t i = 0; i < c.buffer->count; i++) {
		bool is_untouched = truth_leaves_alone(truth, index, i);

		if (is_untouched
			    ? !truth->buffers->for_reference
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

int truth_validate(const struct truth *truth, const struct entrant *entrant, struct error *err)
{
	for (size_t i = 0; i < workload_buffers_arg_count(truth->buffers); i++)
		if (workload_buffers_is_output(truth->buffers, i) &&
		    validate_output(truth, entrant, i, err) < 0)
			return failure(err);
	return 0;
}
