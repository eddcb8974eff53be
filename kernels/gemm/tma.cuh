/* Hopper's copy engine, and the barriers in shared memory by which it reports. */
#pragma once

#include "../common/shared.cuh"

struct alignas(128) tensor_map {
	unsigned long long opaque[16];
};

/*
 * A phase ends when so many threads have arrived, and all the bytes that they announced have too.
 */
struct barrier {
	unsigned long long state;

	METHOD void expect(int arrivals)
	{
		asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)),
			     "r"(arrivals)
			     : "memory");
	}

	METHOD void arrive_announcing(int bytes)
	{
		asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(
				     shared_address(this)),
			     "r"(bytes)
			     : "memory");
	}

	METHOD void arrive()
	{
		asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this))
			     : "memory");
	}

	METHOD void arrive_in_block(int rank)
	{
		asm volatile("{ .reg .b32 theirs; mapa.shared::cluster.u32 theirs, %0, %1;"
			     "mbarrier.arrive.shared::cluster.b64 _, [theirs]; }" ::"r"(
				     shared_address(this)),
			     "r"(rank)
			     : "memory");
	}

	/* For the end of a phase with that parity. A new barrier has just ended an odd one. */
	METHOD void wait(unsigned parity)
	{
		asm volatile("{ .reg .pred ended; again: mbarrier.try_wait.parity.shared::cta.b64 "
			     "ended, [%0], %1;"
			     "@!ended bra again; }" ::"r"(shared_address(this)),
			     "r"(parity)
			     : "memory");
	}
};

INLINE void publish_barriers()
{
	asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" ::
			     : "memory");
}

INLINE void prefetch_map(const tensor_map *map)
{
	asm volatile("prefetch.tensormap [%0];" ::"l"(map));
}

#define COPY_BOX "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"

/* What lies beyond the matrix comes as zeros. With @TO_PAIR, both blocks get it and hear of it. */
template <bool K_INNER, bool TO_PAIR>
INLINE void start_box(void *to, const tensor_map *map, int product, int line, int k, barrier *done)
{
	int inner = K_INNER ? k : line, outer = K_INNER ? line : k;

	if (TO_PAIR)
		asm volatile(COPY_BOX
			     ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(
				     shared_address(to)),
			     "l"(map), "r"(inner), "r"(outer), "r"(product),
			     "r"(shared_address(done)), "h"((short)3)
			     : "memory");
	else
		asm volatile(COPY_BOX " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(to)),
			     "l"(map), "r"(inner), "r"(outer), "r"(product),
			     "r"(shared_address(done))
			     : "memory");
}

#ifndef __CUDACC_RTC__

static_assert(alignof(tensor_map) >= alignof(CUtensorMap), "the driver fills one in place");

/* Of @count dense matrices of 16-bit elements, in swizzled boxes of @box x @box. */
static cudaError_t make_map(const void *values, size_t inner, size_t outer, size_t count,
			    unsigned box, tensor_map *out)
{
	const cuuint64_t sizes[] = { inner, outer, count },
			 strides[] = { 2 * inner, 2 * inner * outer };
	const cuuint32_t boxes[] = { box, box, 1 }, steps[] = { 1, 1, 1 };
	decltype(&cuTensorMapEncodeTiled) encode = NULL;
	cudaError_t code = cudaGetDriverEntryPointByVersion(
		"cuTensorMapEncodeTiled", (void **)&encode, 12000, cudaEnableDefault);

	if (code != cudaSuccess || !encode)
		return code != cudaSuccess ? code : cudaErrorNotSupported;
	return encode((CUtensorMap *)out, CU_TENSOR_MAP_DATA_TYPE_UINT16, 3, (void *)values, sizes,
		      strides, boxes, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
		      CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
		      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS
		       ? cudaSuccess
		       : cudaErrorInvalidValue;
}

#endif
