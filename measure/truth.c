#include "measure/truth.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/file.h"

/* Near zero no relative error can be met, so one below this is let pass. */
#define NEGLIGIBLE_ERROR 1e-4

/* One output against one set. */
struct comparison {
	const struct buffer *buffer;
	const char *expected;
	double tolerance;
	enum error_measure measure;
	double typical; /* magnitude; negative until it is needed */
	double total_error;
};

static size_t arg_count(const struct truth *truth)
{
	return truth->rig->workload->task->arg_count;
}

int truth_open(struct truth *truth, struct rig *rig, struct error *err)
{
	autoclose int fd = open(rig->truth_path, O_RDONLY | O_CLOEXEC);
	int open_errno = errno;
	struct stat status;
	void *map;

	*truth = (struct truth){ .rig = rig, .set_bytes = sizeof(uint64_t) };
	for (size_t i = 0; i < arg_count(truth); i++) {
		truth->offsets[i] = truth->set_bytes;
		if (rig_is_output(rig, i))
			truth->set_bytes += roundup(rig->buffers[i].bytes, sizeof(uint64_t));
	}
	if (fd < 0 && open_errno == ENOENT)
		return 0;
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno(err, "cannot read %s", rig->truth_path);
	truth->set_count = (size_t)status.st_size / truth->set_bytes;
	map = mmap(NULL, truth->set_count * truth->set_bytes, PROT_READ, MAP_PRIVATE, fd, 0);
	if (map == MAP_FAILED)
		return fail_errno(err, "cannot map %s", rig->truth_path);
	truth->sets = map;
	truth->from_file = true;
	return 0;
}

void truth_close(struct truth *truth)
{
	if (truth->from_file)
		munmap(truth->sets, truth->set_count * truth->set_bytes);
	else
		free(truth->sets);
	truth->sets = NULL;
}

static char *expected_of(const struct truth *truth, size_t set, size_t index)
{
	return truth->sets + MIN(set, truth->set_count - 1) * truth->set_bytes +
	       truth->offsets[index];
}

static uint64_t poison_element(const struct dtype *type, size_t poison)
{
	return poison_bytes[poison] * 0x0101010101010101U >> (64 - type->bits);
}

static bool is_poisoned(const struct truth *truth, size_t index)
{
	return truth->rig->workload->task->args[index].access == ACCESS_WRITE;
}

int truth_save(const struct truth *truth, struct error *err)
{
	const struct text content = { .data = truth->sets,
				      .length = truth->set_count * truth->set_bytes };

	return file_update(truth->rig->truth_path, &content, err);
}

static struct comparison compare_with(const struct truth *truth, size_t set, size_t index)
{
	const struct buffer *buffer = &truth->rig->buffers[index];
	const struct task_arg *spec = &truth->rig->workload->task->args[index];

	return (struct comparison){
		.buffer = buffer,
		.expected = expected_of(truth, set, index),
		.tolerance = truth->tolerances[index],
		.measure = spec->measure,
		.typical = -1,
	};
}

/* Elements that the reference left alone do not count: poison would dwarf the rest. */
static double mean_magnitude(const struct comparison *c)
{
	const struct dtype *type = c->buffer->type;
	const double poisons[] = { dtype_decode(type, poison_element(type, 0)),
				   dtype_decode(type, poison_element(type, 1)) };
	double values[DTYPE_RUN], share = 1 / (double)c->buffer->count, sum = 0;
	size_t counted = 0;

	for (size_t first = 0; first < c->buffer->count; first += DTYPE_RUN) {
		size_t count = MIN(c->buffer->count - first, DTYPE_RUN);

		if (count == DTYPE_RUN)
			dtype_decode_run(type, c->expected, first, values);
		for (size_t i = 0; i < count; i++) {
			double value = count == DTYPE_RUN
					       ? values[i]
					       : dtype_decode(type, dtype_load(type, c->expected,
									       first + i));

			if (isfinite(value) && value != poisons[0] && value != poisons[1]) {
				sum += fabs(value) * share;
				counted++;
			}
		}
	}
	return counted > 0 ? sum * ((double)c->buffer->count / (double)counted) : 0;
}

/* Where terms cancel, a right answer is near zero but its error is not. */
static double typical_magnitude(struct comparison *c)
{
	if (c->typical < 0)
		c->typical = mean_magnitude(c);
	return c->typical;
}

static bool is_tolerable(struct comparison *c, double error, double expected)
{
	switch (c->measure) {
	case ERROR_ABSOLUTE:
		return error <= c->tolerance;
	case ERROR_RELATIVE:
		return error <= fmax(c->tolerance * fabs(expected), NEGLIGIBLE_ERROR);
	case ERROR_TOTAL:
		c->total_error += error;
		return c->total_error <= c->tolerance;
	default:
		return error <= c->tolerance * (fabs(expected) + typical_magnitude(c));
	}
}

static bool agrees(struct comparison *c, size_t element, uint64_t bits)
{
	const struct dtype *type = c->buffer->type;
	uint64_t expected_bits = dtype_load(type, c->expected, element);
	double expected, got;

	if (bits == expected_bits)
		return true;
	if (type->class != DTYPE_FLOAT && c->tolerance == 0)
		return false;
	expected = dtype_decode(type, expected_bits);
	got = dtype_decode(type, bits);
	if (!isfinite(expected) || !isfinite(got))
		return isnan(expected) && isnan(got);
	return is_tolerable(c, fabs(got - expected), expected);
}

/* A shortcut: a GPU makes millions of results in less time than agrees() takes for hundreds. */
static bool run_plainly_agrees(struct comparison *c, const void *piece, size_t at, size_t element)
{
	double got[DTYPE_RUN], expected[DTYPE_RUN], slope, least;
	unsigned within = 0;

	if (c->buffer->type->class != DTYPE_FLOAT || c->measure == ERROR_TOTAL)
		return false;
	slope = c->measure == ERROR_ABSOLUTE ? 0 : 1;
	least = c->measure == ERROR_SCALED ? typical_magnitude(c) : 1 - slope;
	dtype_decode_run(c->buffer->type, piece, at, got);
	dtype_decode_run(c->buffer->type, c->expected, element, expected);
	for (size_t i = 0; i < DTYPE_RUN; i++)
		within += fabs(got[i] - expected[i]) <
			  c->tolerance * (slope * fabs(expected[i]) + least);
	return within == DTYPE_RUN;
}

static int fail_element(const struct comparison *c, size_t element, uint64_t bits, bool untouched,
			struct error *err)
{
	const struct dtype *type = c->buffer->type;
	int digits = type->bits == 64 ? 17 : 10;

	if (untouched)
		return fail(err, ERR_CANDIDATE,
			    "%s[%zu] was not written, or was read before it was", c->buffer->name,
			    element);
	return fail(err, ERR_CANDIDATE, "%s[%zu] is %.*g, but should be %.*g%s", c->buffer->name,
		    element, digits, dtype_decode(type, bits), digits,
		    dtype_decode(type, dtype_load(type, c->expected, element)),
		    c->total_error > c->tolerance
			    ? ", and the errors up to there sum to over the tolerance"
			    : "");
}

static int compare_output(const struct truth *truth, unsigned poison, size_t index,
			  struct error *err)
{
	struct comparison c = compare_with(truth, poison, index);
	const struct dtype *type = c.buffer->type;
	void *piece = truth->rig->station.staging;

	for (size_t done = 0; done < c.buffer->bytes; done += STAGING_BYTES) {
		size_t bytes = MIN(c.buffer->bytes - done, STAGING_BYTES),
		       first = done * 8 / type->bits;
		size_t count = MIN(bytes * 8 / type->bits, c.buffer->count - first);

		if (buffer_read(c.buffer, done, bytes, piece, err) < 0)
			return failure(err);
		if (memcmp(piece, c.expected + done, bytes) == 0)
			continue;
		for (size_t i = 0; i < count; i++) {
			uint64_t bits = dtype_load(type, piece, i);

			if (i % DTYPE_RUN == 0 && count - i >= DTYPE_RUN &&
			    run_plainly_agrees(&c, piece, i, first + i))
				i += DTYPE_RUN - 1;
			else if (!agrees(&c, first + i, bits))
				return fail_element(&c, first + i, bits,
						    is_poisoned(truth, index) &&
							    bits == poison_element(type, poison),
						    err);
		}
	}
	return 0;
}

int truth_compare(const struct truth *truth, unsigned poison, struct error *err)
{
	for (size_t i = 0; i < arg_count(truth); i++)
		if (rig_is_output(truth->rig, i) && compare_output(truth, poison, i, err) < 0)
			return failure(err);
	return 0;
}

static int hold_to_expectation(struct truth *truth, size_t set, size_t index, struct error *err)
{
	const struct workload *workload = truth->rig->workload;
	char *expected = expected_of(truth, set, index);
	struct value slots[SLOT_COUNT];
	struct argument argument;

	workload_bind(workload, NULL, slots);
	if (set > 0)
		memcpy(expected, expected_of(truth, 0, index), truth->rig->buffers[index].bytes);
	else if (argument_evaluate(workload, index, slots, &argument, err) < 0 ||
		 argument_fixed_data(&argument, &argument.spec->expected, slots, expected, err) < 0)
		return failure(err);
	return compare_output(truth, (unsigned)set, index, err);
}

int truth_capture(struct truth *truth, struct error *err)
{
	size_t set = truth->set_count++;
	bool poison_shows = false;

	if (!truth->sets)
		truth->sets = calloc(POISON_COUNT, truth->set_bytes);
	if (!truth->sets)
		return fail_memory(err);
	for (size_t i = 0; i < arg_count(truth); i++) {
		const struct buffer *buffer = &truth->rig->buffers[i];
		char *copy = expected_of(truth, set, i);

		if (fixed_data_is_given(&truth->rig->workload->task->args[i].expected)) {
			if (hold_to_expectation(truth, set, i, err) < 0)
				return failure(err);
			continue;
		}
		if (rig_is_output(truth->rig, i) &&
		    buffer_read(buffer, 0, buffer->bytes, copy, err) < 0)
			return failure(err);
		for (size_t j = 0; is_poisoned(truth, i) && j < buffer->count && !poison_shows; j++)
			poison_shows = dtype_load(buffer->type, copy, j) ==
				       poison_element(buffer->type, set);
	}
	return poison_shows;
}

static int validate_output(const struct truth *truth, size_t index, struct error *err)
{
	struct comparison c = compare_with(truth, 0, index);
	const struct dtype *type = c.buffer->type;

	for (size_t i = 0; i < c.buffer->count; i++) {
		uint64_t second = dtype_load(type, expected_of(truth, 1, index), i);
		bool untouched = is_poisoned(truth, index) && second == poison_element(type, 1) &&
				 dtype_load(type, c.expected, i) == poison_element(type, 0);

		if (untouched ? !truth->rig->for_reference : !agrees(&c, i, second))
			return fail(err, ERR_CANDIDATE,
				    "%s[%zu] %s; if the kernel relies on what %s holds, make its "
				    "access \"readwrite\"",
				    c.buffer->name, i,
				    untouched ? "was not written" : "differs between two calls",
				    c.buffer->name);
	}
	return 0;
}

int truth_validate(const struct truth *truth, struct error *err)
{
	for (size_t i = 0; i < arg_count(truth) && truth->set_count > 1; i++)
		if (rig_is_output(truth->rig, i) && validate_output(truth, i, err) < 0)
			return failure(err);
	return 0;
}
