/* Random inputs, for every type, on every back end. */
#include <math.h>

#include "tests/support/dialect.h"
#include "tests/support/in_process.h"

#define COUNT 20001

struct filling {
	const char *type;
	const char *range; /* "null" for the type's own */
	double low, high;  /* what that comes to */
};

static const struct filling fillings[] = {
	{ "bool", "null", 0, 2 },
	{ "int4", "null", -8, 8 },
	{ "uint4", "null", 0, 16 },
	{ "int4", "[-2, 3]", -2, 3 },
	{ "int8", "null", -128, 128 },
	{ "uint8", "null", 0, 256 },
	{ "uint8", "[250, 256]", 250, 256 },
	{ "int16", "null", -1024, 1024 },
	{ "uint16", "null", 0, 65536 },
	{ "int32", "[-2147483648, 2147483648]", -0x1p31, 0x1p31 },
	{ "uint32", "null", 0, 0x1p32 },
	{ "int64", "['-2**62', '2**62']", -0x1p62, 0x1p62 },
	{ "uint64", "null", 0, 0x1p64 },
	{ "float16", "null", -1, 1 },
	{ "float16", "[1000, 60000]", 1000, 60000 },
	{ "bfloat16", "null", -1, 1 },
	{ "bfloat16", "[-3e38, 0]", -3e38, 0 },
	{ "float32", "null", -1, 1 },
	{ "float32", "[0.1, 0.3]", 0.1, 0.3 },
	{ "float32", "[0, 1e-30]", 0, 1e-30 },
	{ "float64", "null", -1, 1 },
	{ "float64", "[-1e300, 5e299]", -1e300, 5e299 },
};

static struct workload_buffers *filled_buffers(const char *backend, const char *settings)
{
	const char *args = "";
	struct session *session;

	for (size_t i = 0; i < ARRAY_SIZE(fillings); i++)
		args = format("%s%s{'name': 'x%zu', 'type': '%s', 'size': %d, 'access': 'read', "
			      "'range': %s}",
			      args, i > 0 ? "," : "", i, fillings[i].type, COUNT,
			      fillings[i].range);
	session = open_session(task_of(format("'args': [%s]", args)), first_device(backend),
			       settings);
	assert_ok(workload_buffers_fill(&session->buffers, &(struct config){ 0 }, INPUTS_USUAL,
					&test_error));
	return &session->buffers;
}

static void *content_of(const struct buffer *buffer)
{
	void *bytes = keep_until_end(malloc(buffer->bytes), free);

	assert_ok(buffer_read(buffer, 0, buffer->bytes, bytes, &test_error));
	return bytes;
}

static void values_are_uniform_over_their_range(STATE)
{
	struct workload_buffers *buffers = filled_buffers(current_backend(), "");

	for (size_t i = 0; i < ARRAY_SIZE(fillings); i++) {
		const struct buffer *buffer = &buffers->args[i];
		double low = fillings[i].low, high = fillings[i].high, least = 1, most = 0,
		       mean = 0;
		bool is_float = buffer->type->class == DTYPE_FLOAT;
		void *bytes = content_of(buffer);

		for (size_t j = 0; j < COUNT; j++) {
			double value =
				dtype_decode(buffer->type, dtype_load(buffer->type, bytes, j));
			double place = (value - low) / (high - low - !is_float);

			expect(value >= low && value < high && !(is_float && value == 0),
			       "%s has %g", fillings[i].type, value);
			least = fmin(least, place);
			most = fmax(most, place);
			mean += place / COUNT;
		}
		expect(least < 0.01 && most > 0.99 && fabs(mean - 0.5) < 0.02,
		       "%s %s: from %g to %g, with mean %g", fillings[i].type, fillings[i].range,
		       least, most, mean);
		assert_ok(buffer_check(buffer, &test_error));
	}
}

static void a_seed_gives_the_cpus_bits_and_another_does_not(STATE)
{
	struct workload_buffers *buffers = filled_buffers(current_backend(), ""),
				*host = filled_buffers("cpu", "'role': 'reference'");
	struct workload_buffers *other = filled_buffers(current_backend(), "'seed': 8");
	/* An OpenCL device on the host's cores is then filled by the host. */
	struct workload_buffers *warm = filled_buffers(current_backend(), "'cache': 'warm'");

	for (size_t i = 0; i < ARRAY_SIZE(fillings); i++) {
		assert_memory_equal(content_of(&warm->args[i]), content_of(&host->args[i]),
				    buffers->args[i].bytes);
		assert_memory_equal(content_of(&buffers->args[i]), content_of(&host->args[i]),
				    buffers->args[i].bytes);
		assert_memory_not_equal(content_of(&buffers->args[i]), content_of(&other->args[i]),
					buffers->args[i].bytes);
	}
}

static void a_fill_of_1025_nibbles_writes_513_bytes(STATE)
{
	struct device_handle *handle = &filled_buffers(current_backend(), "")->handle;
	const struct backend *backend = handle->backend;
	const struct fill fill = fill_of(dtype_find("uint4", &test_error),
					 (struct value_grid){ .first = 1, .count = 9 }, 1025, 1);
	uint8_t bytes[3 * GUARD_BYTES];
	struct memory *memory;

	assert_ok(backend->allocate(handle->context, sizeof(bytes), &memory, &test_error));
	assert_ok(backend->set(handle->context, memory, 0, sizeof(bytes), 0xee, &test_error));
	assert_ok(backend->fill(handle->context, memory, GUARD_BYTES, &fill, &test_error));
	assert_ok(backend->download(handle->context, memory, 0, sizeof(bytes), bytes, &test_error));
	backend->release(memory);
	for (size_t i = 0; i < sizeof(bytes); i++)
		assert_int_equal(bytes[i] != 0xee, i >= GUARD_BYTES && i < GUARD_BYTES + 513);
}

/* Known encodings, and then every finite value there and back. */
static void half_floats_are_encoded_as_ieee_says(STATE)
{
	const struct dtype *half = dtype_find("float16", &test_error),
			   *brain = dtype_find("bfloat16", &test_error);

	assert_int_equal(dtype_encode_float(half, -2), 0xc000);
	assert_int_equal(dtype_encode_float(half, 1.0 / 3), 0x3555);
	assert_int_equal(dtype_encode_float(half, 65520), 0x7c00);
	assert_int_equal(dtype_encode_float(half, 0x1p-24), 0x0001);
	assert_int_equal(dtype_encode_float(brain, 3.140625), 0x4049);
	assert_int_equal(dtype_encode_float(dtype_find("float32", &test_error), 0.1), 0x3dcccccd);
	for (uint64_t bits = 0; bits < 0x7c00; bits++) {
		assert_int_equal(dtype_encode_float(half, dtype_decode(half, bits)), bits);
		assert_int_equal(dtype_encode_float(brain, dtype_decode(brain, bits)), bits);
	}
}

int main(void)
{
	const struct CMUnitTest portable[] = {
		TEST(values_are_uniform_over_their_range),
		TEST(a_seed_gives_the_cpus_bits_and_another_does_not),
		TEST(a_fill_of_1025_nibbles_writes_513_bytes),
	};
	const struct CMUnitTest tests[] = { TEST(half_floats_are_encoded_as_ieee_says) };

	return run_on_every_backend(portable, ARRAY_SIZE(portable)) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
