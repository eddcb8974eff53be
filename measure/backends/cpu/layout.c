#include "measure/backends/cpu/layout.h"

#include <malloc.h>
#include <signal.h>
#include <sodium.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "measure/device/backend.h"
#include "protocol/race.h"

/* A gap is one to two times this. */
#define LEAST_GAP_BYTES ((size_t)16 << 20)
#define MOST_SPACER_PAGES 64
/* malloc() keeps the blocks that were last freed by size, in these steps and up to this size. */
#define CACHED_STEP 16
#define LARGEST_CACHED 1024
/* Twice this, and malloc() would map the block rather than take it from the heap. */
#define LARGEST_PADDING ((size_t)64 << 10)
#define POISONED_STACK_BYTES ((size_t)256 << 10)

struct padding_block {
	struct padding_block *next;
	void *spacer; /* address space, or NULL */
	size_t spacer_bytes;
};

/* Where mappings were before their first move. Nothing else is ever put there. */
static struct mapping vacated[TASK_MAX_ARGS * (RACE_MAX_CONFIGS + 1)];
static size_t vacated_count;
static struct sigaction usual_on_fault;

/* Not from the job's seed: every race needs its own draws. */
static size_t draw_below(size_t count)
{
	return randombytes_uniform((uint32_t)count);
}

static size_t page_bytes(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static void *reserve_addresses(size_t bytes)
{
	void *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return start == MAP_FAILED ? NULL : start;
}

static bool reserve(struct mapping *mapping, size_t bytes)
{
	size_t shift = page_bytes() * draw_below(LEAST_GAP_BYTES / page_bytes());
	unsigned char *first = reserve_addresses(bytes + 3 * LEAST_GAP_BYTES);

	if (first)
		*mapping = (struct mapping){ .start = first + LEAST_GAP_BYTES + shift,
					     .bytes = bytes,
					     .gap_before = LEAST_GAP_BYTES + shift,
					     .gap_after = 2 * LEAST_GAP_BYTES - shift };
	return first;
}

int mapping_create(struct mapping *mapping, size_t bytes)
{
	if (!reserve(mapping, roundup(bytes, page_bytes())))
		return -1;
	if (mprotect(mapping->start, mapping->bytes, PROT_READ | PROT_WRITE) == 0)
		return 0;
	mapping_free(mapping);
	return -1;
}

/* Any other fault happens again on return, and then goes its usual way. */
static void on_fault(int number, siginfo_t *fault, void *unused)
{
	(void)unused;
	for (size_t i = 0; i < vacated_count; i++)
		if ((uintptr_t)fault->si_addr - (uintptr_t)vacated[i].start < vacated[i].bytes)
			_exit(STALE_POINTER_STATUS);
	sigaction(number, &usual_on_fault, NULL);
	if (fault->si_code <= 0)
		raise(number);
}

static void watch_vacated(const struct mapping *mapping)
{
	const struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };

	if (vacated_count == ARRAY_SIZE(vacated) ||
	    mmap(mapping->start, mapping->bytes, PROT_NONE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
		return;
	if (vacated_count == 0)
		sigaction(SIGSEGV, &action, &usual_on_fault);
	vacated[vacated_count++] = *mapping;
}

void mapping_move(struct mapping *mapping)
{
	struct mapping to;

	if (!reserve(&to, mapping->bytes))
		return;
	if (mremap(mapping->start, to.bytes, to.bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to.start) ==
	    MAP_FAILED) {
		mapping_free(&to);
		return;
	}
	/* Another thread may already have mapped something between them. */
	munmap(mapping->start - mapping->gap_before, mapping->gap_before);
	munmap(mapping->start + mapping->bytes, mapping->gap_after);
	if (!mapping->has_moved)
		watch_vacated(mapping);
	*mapping = to;
	mapping->has_moved = true;
}

void mapping_free(const struct mapping *mapping)
{
	munmap(mapping->start - mapping->gap_before,
	       mapping->gap_before + mapping->bytes + mapping->gap_after);
}

static struct padding_block *add_block(struct padding *padding, size_t bytes)
{
	struct padding_block *block = xmalloc(MAX(bytes, sizeof(*block)));

	*block = (struct padding_block){ .next = padding->blocks };
	return padding->blocks = block;
}

void padding_grow(struct padding *padding)
{
	struct padding_block *block = add_block(padding, 0);

	block->spacer_bytes = page_bytes() * (1 + draw_below(MOST_SPACER_PAGES));
	block->spacer = reserve_addresses(block->spacer_bytes);
	for (size_t bytes = CACHED_STEP; bytes <= LARGEST_CACHED; bytes += CACHED_STEP)
		add_block(padding, bytes);
	for (size_t bytes = LARGEST_CACHED; bytes <= LARGEST_PADDING; bytes *= 2)
		add_block(padding, bytes + draw_below(bytes - CACHED_STEP));
}

void padding_free(struct padding *padding)
{
	while (padding->blocks) {
		struct padding_block *block = padding->blocks;

		padding->blocks = block->next;
		if (block->spacer)
			munmap(block->spacer, block->spacer_bytes);
		free(block);
	}
}

size_t draw_stack_offset(void)
{
	return 16 * draw_below(MAX_STACK_OFFSET / 16);
}

/* Keeps the compiler from dropping stores that it sees nobody read. */
static void fill_for_good(void *start, uint8_t byte, size_t bytes)
{
	memset(start, byte, bytes);
	__asm__ volatile("" ::"r"(start) : "memory");
}

__attribute__((noinline)) void poison_uninitialised(uint8_t byte)
{
	unsigned char stack[POISONED_STACK_BYTES];

	/* M_PERTURB misses the cached blocks. It fills with the complement, and 0 turns it off. */
	for (size_t bytes = CACHED_STEP; bytes <= LARGEST_CACHED; bytes += CACHED_STEP) {
		autofree void *block = xmalloc(bytes);

		fill_for_good(block, byte, bytes);
	}
	mallopt(M_PERTURB, 0x100 | (uint8_t)~byte);
	fill_for_good(stack, byte, sizeof(stack));
}

void stop_poisoning(void)
{
	mallopt(M_PERTURB, 0);
}
