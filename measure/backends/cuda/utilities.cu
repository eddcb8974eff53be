/* The back end's own kernels. They are compiled after fill_element.h and sample.h. */

/* A launch may wait for the device to be idle, as under a debugger, and must not wait for good. */
#define GATE_NANOSECONDS 20000000

static __device__ fill_word thread_number(void)
{
	return (fill_word)blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void fill_buffer(unsigned char *array, struct fill fill)
{
	for (fill_word unit = thread_number(); unit < fill_units(fill);
	     unit += (fill_word)gridDim.x * blockDim.x)
		fill_unit(fill, array, unit);
}

/* Reading leaves clean lines. The buffer is all ones, so the write only keeps the read alive. */
extern "C" __global__ void evict(uint4 *eviction_buffer)
{
	uint4 words = eviction_buffer[thread_number()];

	if ((words.x | words.y | words.z | words.w) == 0)
		eviction_buffer[thread_number()].x = 1;
}

static __device__ struct stamp now(void)
{
	struct stamp stamp;
	unsigned multiprocessor;

	asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(stamp.nanoseconds));
	stamp.cycles = clock64();
	stamp.multiprocessor = multiprocessor;
	return stamp;
}

/* Holds the stream up until the timed call is queued behind it. */
extern "C" __global__ void gate(struct sample *sample)
{
	struct stamp before = now();

	while (!*(volatile unsigned *)&sample->is_queued) {
		if (now().nanoseconds - before.nanoseconds > GATE_NANOSECONDS) {
			sample->was_late = 1;
			break;
		}
	}
	sample->before = before;
}

/* It is launched on every multiprocessor, so as to meet the one that the gate ran on. */
extern "C" __global__ void stamp_end(struct sample *sample)
{
	struct stamp after = now();

	if (after.multiprocessor == sample->before.multiprocessor)
		sample->after = after;
}
