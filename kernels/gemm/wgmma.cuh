/* Hopper's tensor cores: four warps multiply 64 rows at once, straight from shared memory. */
#pragma once

#include "fragments.cuh"

/* Operands come in boxes of BOX x BOX, whose rows of 128 bytes the copy engine has swizzled. */
constexpr int BOX = 64, BOX_ROW_BYTES = BOX * sizeof(real), BOX_BYTES = BOX * BOX_ROW_BYTES;

/* Tells the tensor cores of boxes that follow each other. It counts in units of 16 bytes. */
INLINE unsigned long long describe(const void *boxes)
{
	constexpr unsigned long long NEXT_BOX = BOX_BYTES, NEXT_8_ROWS = 8 * BOX_ROW_BYTES,
				     SWIZZLED = 1;

	return (shared_address(boxes) & 0x3ffff) / 16 | NEXT_BOX / 16 << 16 |
	       NEXT_8_ROWS / 16 << 32 | SWIZZLED << 62;
}

/* What to add to that for the next 16 of k. */
template <bool K_INNER> constexpr int NEXT_STEP = K_INNER ? sizeof(real) : BOX_ROW_BYTES;

/* The instruction names each sum, and inline assembly can neither loop nor count. */
/* clang-format off */
#define NAMES_64  \
	"%2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17" \
	", %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33"
#define NAMES_128 NAMES_64 \
	", %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49" \
	", %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65"
#define NAMES_256 NAMES_128 \
	", %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81" \
	", %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97" \
	", %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113" \
	", %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127, %128, %129"
#define SUMS_8(j) "+f"(sums[0][j][0]), "+f"(sums[0][j][1]), "+f"(sums[0][j][2]), "+f"(sums[0][j][3])
#define SUMS_32(j) SUMS_8(j), SUMS_8(j + 1), SUMS_8(j + 2), SUMS_8(j + 3)
#define SUMS_64(j) SUMS_32(j), SUMS_32(j + 4)
#define SUMS_128(j) SUMS_64(j), SUMS_64(j + 8)
#define SUMS_256(j) SUMS_128(j), SUMS_128(j + 16)
/* clang-format on */
#define QUOTE(word) #word
#define QUOTED(macro) QUOTE(macro)
#if SHAPE_TRANS_B
#define TRANSPOSITIONS QUOTED(SHAPE_TRANS_A) ", 0"
#else
#define TRANSPOSITIONS QUOTED(SHAPE_TRANS_A) ", 1"
#endif

struct engine : fragments {
	/* Starts the product of one slice. The descriptors pose as outputs only to be numbered
	 * first. */
	METHOD void start(const void *a_box, const void *b_boxes)
	{
		asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
		UNROLLED
		for (int step = 0; step < BOX / 16; step++) {
			unsigned long long a = describe(a_box) + step * NEXT_STEP<A_IS_K_INNER>;
			unsigned long long b = describe(b_boxes) + step * NEXT_STEP<B_IS_K_INNER>;

			/* clang-format off */
			asm volatile("wgmma.mma_async.sync.aligned.m64n" QUOTED(COLUMNS) "k16.f32."
				     PTX_TYPE "." PTX_TYPE " {" JOIN(NAMES_, COLUMNS) "}, %0, %1, 1, 1, 1, "
				     TRANSPOSITIONS ";"
				     : "+l"(a), "+l"(b), JOIN(SUMS_, COLUMNS)(0));
			/* clang-format on */
		}
		asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
	}

	METHOD void wait_for_all_but_the_last()
	{
		asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
	}

	/* It names the sums so that the compiler reads none of them any earlier. */
	METHOD void wait_for_all()
	{
		asm volatile("wgmma.wait_group.sync.aligned 0;"
			     : JOIN(SUMS_, COLUMNS)(0)::"memory");
	}
};
