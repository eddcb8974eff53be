nobase_dist_pkgdata_DATA = \
	kernels/common/epilogue.cl kernels/common/epilogue.h kernels/common/grid.cl \
	kernels/common/local_tiles.cl kernels/common/macros.h kernels/common/parallel.h \
	kernels/common/product.cl kernels/common/reference.h kernels/common/register_tiles.cl \
	kernels/common/shares.h kernels/common/tile.h kernels/common/vector.cl \
	kernels/common/vector.h kernels/common/workspace.h kernels/conv2d/conv2d.c \
	kernels/conv2d/conv2d.cl kernels/conv2d/cpu.json kernels/conv2d/depthwise.h \
	kernels/conv2d/direct.cl kernels/conv2d/direct.h kernels/conv2d/geometry.h \
	kernels/conv2d/implicit.cl kernels/conv2d/implicit.h kernels/conv2d/launches.cl \
	kernels/conv2d/opencl.json kernels/conv2d/panels.h kernels/conv2d/pixels.cl \
	kernels/conv2d/reference.c kernels/conv2d/rows.h kernels/conv2d/sweep.h \
	kernels/conv2d/transforms.h kernels/conv2d/weights.cl kernels/conv2d/winograd.cl \
	kernels/conv2d/winograd.h kernels/gemm/cpu.json kernels/gemm/dot.h kernels/gemm/gemm.c \
	kernels/gemm/gemm.cl kernels/gemm/opencl.json kernels/gemm/outer.h \
	kernels/gemm/reference.c
