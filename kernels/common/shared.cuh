/* Shared memory: copies into it that run beside the arithmetic, and that of a cluster's other
 * blocks. */
#pragma once

#include "number.cuh"

/* The copy engine's swizzle repeats every 1024 bytes. */
extern __shared__ __align__(1024) unsigned char shared_memory[];

INLINE unsigned shared_address(const void *pointer)
{
	return (unsigned)__cvta_generic_to_shared(pointer);
}

/* Gives zeros unless @exists. Before Ampere, and for a single half, it is done at once. */
template <int LENGTH> INLINE void start_copy(real *to, const real *from, bool exists)
{
#if __CUDA_ARCH__ >= 800
	constexpr int BYTES = LENGTH * sizeof(real);

	if constexpr (BYTES == 16)
		asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(
				     shared_address(to)),
			     "l"(from), "r"(exists ? BYTES : 0));
	else if constexpr (BYTES >= 4)
		asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(
				     shared_address(to)),
			     "l"(from), "n"(BYTES), "r"(exists ? BYTES : 0));
	else
#endif
		store_run(exists ? load_run<LENGTH>(from) : run<real, LENGTH>{}, to);
}

INLINE void close_group_of_copies()
{
#if __CUDA_ARCH__ >= 800
	asm volatile("cp.async.commit_group;");
#endif
}

/* For the whole block's copies, but those of the @LATEST groups. */
template <int LATEST> INLINE void wait_for_copies()
{
#if __CUDA_ARCH__ >= 800
	asm volatile("cp.async.wait_group %0;" ::"n"(LATEST) : "memory");
#endif
	__syncthreads();
}

/* These need Hopper or later. */
INLINE void sync_cluster()
{
	asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

/* A block's memory goes when the block does. This waits for the others, but not for any store. */
INLINE void outlast_cluster()
{
	asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

template <class element> INLINE element *in_block(element *own, int rank)
{
	element *theirs;

	asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(own), "r"(rank));
	return theirs;
}
