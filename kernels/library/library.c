/* What all compiled models have in common. The code for one model follows this, and defines it. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "checksum.h"
#include "pool.h"

#pragma GCC visibility push(default)
#include "net.h"
#pragma GCC visibility pop

#define HIDDEN __attribute__((visibility("hidden")))
#define PAGE ((size_t)4096)
#define MARK_BYTES 64

typedef void kernel_entry(void **arguments);

struct net {
	char *weights;
	char *memory, *arena, *scratch; /* the last two lie in the first, a page from all else */
	struct pool pool;
};

/* An input or an output in the arena. */
struct port {
	size_t address;
	int rank;
	int64_t shape[12];
};

/* The code for all the sizes at which the model runs the same kernels. */
struct form {
	const char *(*run)(struct net *net, const int64_t *numbers); /* returns an error, or NULL */
	struct port (*port)(size_t index, const int64_t *numbers);
};

struct model {
	char mark[MARK_BYTES]; /* at the start of the weights */
	uint64_t checksum;
	size_t weight_bytes, arena_bytes, scratch_bytes;
	size_t input_count, output_count;
	int most_threads;
	const struct form *forms;
	/* A row for each combination of sizes: its form, and then the numbers that the form reads.
	 */
	const int64_t *numbers;
	size_t row_length;
	const char *const *range_errors;
};

static const struct model model;

/* Keys, since thread-local variables would tie the library to the dynamic loader. */
static pthread_key_t error_key, running_key;
static int key_count;

static void create_keys(void)
{
	key_count += pthread_key_create(&error_key, NULL) == 0;
	key_count += key_count == 1 && pthread_key_create(&running_key, NULL) == 0;
}

__attribute__((destructor)) static void delete_keys(void)
{
	if (key_count > 0)
		pthread_key_delete(error_key);
	if (key_count > 1)
		pthread_key_delete(running_key);
}

static int has_keys(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, create_keys);
	return key_count == 2;
}

static int fail(const char *message)
{
	if (has_keys())
		pthread_setspecific(error_key, message);
	return -1;
}

const char *net_error(void)
{
	const char *message =
		has_keys() ? pthread_getspecific(error_key) : "no thread-specific key is left";

	return message ? message : "";
}

/* Kernels call this. */
HIDDEN void autotune_run_parts(part_function *function, void *context, int count)
{
	struct net *net = pthread_getspecific(running_key);

	if (net && net->pool.count > 0)
		pool_run(&net->pool, function, context, count);
	else
		for (int part = 0; part < count; part++)
			function(context, part);
}

static size_t in_pages(size_t bytes)
{
	return (bytes + PAGE - 1) / PAGE * PAGE;
}

static size_t memory_bytes(void)
{
	return in_pages(model.arena_bytes) + in_pages(model.scratch_bytes) + 3 * PAGE;
}

static int has_mark(int fd)
{
	char mark[MARK_BYTES];

	return pread(fd, mark, sizeof(mark), 0) == sizeof(mark) &&
	       memcmp(mark, model.mark, sizeof(mark)) == 0;
}

static int map_weights(struct net *net, int fd)
{
	struct stat status;
	char *start;

	if (!has_mark(fd))
		return fail("the weights file is not the one that was compiled with this library");
	if (fstat(fd, &status) < 0 || (size_t)status.st_size != model.weight_bytes ||
	    checksum_of_file(fd, model.weight_bytes) != model.checksum)
		return fail("the weights file is cut short or damaged");
	start = mmap(NULL, model.weight_bytes, PROT_READ, MAP_PRIVATE, fd, 0);
	if (start == MAP_FAILED)
		return fail("the weights file cannot be mapped into memory");
	net->weights = start;
	return 0;
}

static int open_weights(struct net *net, const char *path)
{
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1, status;

	if (fd < 0)
		return fail(!path || errno == ENOENT ? "there is no such weights file"
						     : "the weights file cannot be opened");
	status = map_weights(net, fd);
	close(fd);
	return status;
}

/* There is room for the largest sizes, but only the pages that runs have touched take memory. */
static int allocate(struct net *net)
{
	char *start = mmap(NULL, memory_bytes(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		return fail("out of memory");
	madvise(start, memory_bytes(), MADV_HUGEPAGE);
	net->memory = start;
	net->arena = start + PAGE;
	net->scratch = net->arena + in_pages(model.arena_bytes) + PAGE;
	return 0;
}

__attribute__((noinline)) static struct net *new_handle(const char *weights, int threads)
{
	struct net *net = calloc(1, sizeof(*net));
	cpu_set_t cores;

	if (!net || threads < 0) {
		fail(net ? "the number of threads is negative" : "out of memory");
	} else if (has_keys() && open_weights(net, weights) == 0 && allocate(net) == 0) {
		if (threads == 0)
			threads =
				sched_getaffinity(0, sizeof(cores), &cores) ? 1 : CPU_COUNT(&cores);
		pool_start(&net->pool,
			   (threads < model.most_threads ? threads : model.most_threads) - 1);
		return net;
	}
	net_close(net);
	return NULL;
}

#ifdef __x86_64__

#define SPELLED(macro) #macro
#define IS_ONE(macro) (sizeof(SPELLED(macro)) == sizeof("1"))
#define LACKS(macro, feature) (IS_ONE(macro) && !__builtin_cpu_supports(feature))

/* Other compilers cannot test for these. */
#if __GNUC__ >= 12
#define LACKS_NEWER                                                  \
	(LACKS(__F16C__, "f16c") || LACKS(__AVXVNNI__, "avxvnni") || \
	 LACKS(__AVX512FP16__, "avx512fp16"))
#else
#define LACKS_NEWER 0
#endif

/* This much runs on any CPU, so that an older one gets an error, and no illegal instruction. */
__attribute__((target("arch=x86-64"))) struct net *net_open(const char *weights, int threads)
{
	__builtin_cpu_init();
	if (LACKS(__SSE4_2__, "sse4.2") || LACKS(__AVX__, "avx") || LACKS(__AVX2__, "avx2") ||
	    LACKS(__FMA__, "fma") || LACKS(__BMI2__, "bmi2") || LACKS(__AVX512F__, "avx512f") ||
	    LACKS(__AVX512VL__, "avx512vl") || LACKS(__AVX512BW__, "avx512bw") ||
	    LACKS(__AVX512DQ__, "avx512dq") || LACKS(__AVX512VBMI__, "avx512vbmi") ||
	    LACKS(__AVX512VBMI2__, "avx512vbmi2") || LACKS(__AVX512VNNI__, "avx512vnni") ||
	    LACKS(__AVX512BF16__, "avx512bf16") || LACKS_NEWER) {
		fail("this CPU lacks instructions that the model was compiled for; see --target");
		return NULL;
	}
	return new_handle(weights, threads);
}

#else

struct net *net_open(const char *weights, int threads)
{
	return new_handle(weights, threads);
}

#endif

void net_close(struct net *net)
{
	if (!net)
		return;
	pool_stop(&net->pool);
	if (net->memory)
		munmap(net->memory, memory_bytes());
	if (net->weights)
		munmap(net->weights, model.weight_bytes);
	free(net);
}

/* NULL if a size is out of range. */
static const int64_t *numbers_at(const int64_t *sizes)
{
	size_t row = 0;

	for (size_t i = 0; net_sizes[i].name; i++) {
		const struct net_size *size = &net_sizes[i];

		if (!sizes || sizes[i] < size->least || sizes[i] > size->most) {
			fail(model.range_errors[i]);
			return NULL;
		}
		row = row * (size_t)(size->most - size->least + 1) +
		      (size_t)(sizes[i] - size->least);
	}
	return model.numbers + row * model.row_length;
}

static int give_shape(const int64_t *sizes, size_t index, int64_t *shape)
{
	const int64_t *numbers = numbers_at(sizes);
	struct port port;

	if (!numbers)
		return -1;
	port = model.forms[numbers[0]].port(index, numbers);
	for (int axis = 0; axis < port.rank; axis++)
		shape[axis] = port.shape[axis];
	return port.rank;
}

int net_input_shape(const int64_t *sizes, size_t index, int64_t *shape)
{
	return index < model.input_count ? give_shape(sizes, index, shape)
					 : fail("there is no such input");
}

int net_output_shape(const int64_t *sizes, size_t index, int64_t *shape)
{
	return index < model.output_count ? give_shape(sizes, model.input_count + index, shape)
					  : fail("there is no such output");
}

struct buffer {
	char *start;
	size_t bytes;
};

static struct buffer buffer_of(const struct net *net, size_t index, const int64_t *numbers)
{
	const struct port port = model.forms[numbers[0]].port(index, numbers);
	size_t bytes = index < model.input_count
			       ? net_inputs[index].element_bytes
			       : net_outputs[index - model.input_count].element_bytes;

	for (int axis = 0; axis < port.rank; axis++)
		bytes *= (size_t)port.shape[axis];
	return (struct buffer){ net->arena + port.address, bytes };
}

int net_run(struct net *net, const int64_t *sizes, const void *const *inputs, void *const *outputs)
{
	const int64_t *numbers = numbers_at(sizes);
	const char *error;

	if (!numbers)
		return -1;
	if (!net)
		return fail("the handle is NULL");
	for (size_t i = 0; i < model.output_count; i++)
		if (buffer_of(net, model.input_count + i, numbers).bytes &&
		    !(outputs && outputs[i]))
			return fail("an output is NULL");
	for (size_t i = 0; i < model.input_count; i++) {
		const struct buffer buffer = buffer_of(net, i, numbers);

		if (buffer.bytes && !(inputs && inputs[i]))
			return fail("an input is NULL");
		if (buffer.bytes)
			memcpy(buffer.start, inputs[i], buffer.bytes);
	}
	pthread_setspecific(running_key, net);
	error = model.forms[numbers[0]].run(net, numbers);
	pthread_setspecific(running_key, NULL);
	if (error)
		return fail(error);
	for (size_t i = 0; i < model.output_count; i++) {
		const struct buffer buffer = buffer_of(net, model.input_count + i, numbers);

		if (buffer.bytes)
			memcpy(outputs[i], buffer.start, buffer.bytes);
	}
	return 0;
}
