if HAVE_ONNX
noinst_LIBRARIES += libgraph.a
libgraph_a_SOURCES = \
	graph/exec/binaries.c graph/exec/binaries.h \
	graph/exec/cache.c graph/exec/cache.h \
	graph/exec/eviction.c graph/exec/eviction.h \
	graph/exec/instance.c graph/exec/instance.h \
	graph/exec/launch.c \
	graph/exec/layers.c graph/exec/layers.h \
	graph/exec/machine.c graph/exec/machine.h \
	graph/exec/schedule.c graph/exec/schedule.h \
	graph/exec/transfer.c \
	graph/io/compare.c \
	graph/io/convert.c \
	graph/io/cursor.c \
	graph/io/decimal.c \
	graph/io/formats.h \
	graph/io/io.h \
	graph/io/json_array.c \
	graph/io/literal.c \
	graph/io/netpbm.c \
	graph/io/npy.c \
	graph/io/number.c \
	graph/io/print.c \
	graph/io/read.c \
	graph/ir/array.c graph/ir/array.h \
	graph/ir/dot.c graph/ir/dot.h \
	graph/ir/graph.c graph/ir/graph.h \
	graph/ir/settings.h \
	graph/onnx/load.c \
	graph/onnx/onnx.h \
	graph/onnx/support.c graph/onnx/support.h \
	graph/onnx/tensor.c graph/onnx/tensor.h \
	graph/onnx/wire.c graph/onnx/wire.h \
	graph/operators/elementwise.c \
	graph/operators/lowering.c graph/operators/lowering.h \
	graph/operators/moving.c \
	graph/operators/operators.h \
	graph/operators/products.c \
	graph/operators/reductions.c \
	graph/operators/reshaping.c \
	graph/operators/table.c \
	graph/operators/windows.c \
	graph/ops/evaluate.c \
	graph/ops/gather.c \
	graph/ops/kernel.c graph/ops/kernel.h \
	graph/ops/lrn.c \
	graph/ops/map.c \
	graph/ops/ops.c graph/ops/ops.h \
	graph/ops/pad.c \
	graph/ops/pool.c \
	graph/ops/products.c \
	graph/ops/reductions.c \
	graph/ops/views.c \
	graph/ops/window.c graph/ops/window.h \
	graph/passes/concat.c \
	graph/passes/constants.c \
	graph/passes/cse.c \
	graph/passes/dead_nodes.c \
	graph/passes/elementwise.c \
	graph/passes/epilogues.c \
	graph/passes/layer_norm.c \
	graph/passes/layout.c \
	graph/passes/memory.c \
	graph/passes/padding.c \
	graph/passes/passes.c graph/passes/passes.h \
	graph/passes/scales.c \
	graph/passes/sensitivity.c \
	graph/passes/shapes.c \
	graph/passes/verify.c \
	graph/passes/verify_memory.c \
	graph/run/choose.c \
	graph/run/dump.c graph/run/dump.h \
	graph/run/inputs.c \
	graph/run/inspect.c \
	graph/run/options.c graph/run/options.h \
	graph/run/outputs.c \
	graph/run/profile.c \
	graph/run/report.c graph/run/report.h \
	graph/run/run.h \
	graph/run/stages.c graph/run/stages.h \
	graph/run/timing.c \
	graph/run/tune.c
nodist_libgraph_a_SOURCES = onnx.pb-c.c onnx.pb-c.h

pkglibexec_PROGRAMS += autotune-run
autotune_run_SOURCES = graph/run/main.c
autotune_run_LDFLAGS = $(AM_LDFLAGS) $(LENDS_THREADS)
autotune_run_LDADD = libgraph.a libmeasure.a libcli.a libask.la libcommon.la $(MEASURE_LIBS) \
	$(PROTOBUF_C_LIBS)

# As ONNX has it, the code would lack the names of fields, which our messages give.
BUILT_SOURCES = onnx.pb-c.h
onnx.pb-c.h: $(ONNX_PROTO)
	$(AM_V_GEN)sed /optimize_for/d $(ONNX_PROTO) >onnx.proto && $(PROTOC_C) --c_out=. onnx.proto
onnx.pb-c.c: onnx.pb-c.h ;
CLEANFILES += onnx.proto onnx.pb-c.c onnx.pb-c.h

nobase_dist_pkgdata_DATA += \
	kernels/operators/convolve.h \
	kernels/operators/dialect.h \
	kernels/operators/functions.h \
	kernels/operators/gather.h \
	kernels/operators/layer_norm.h \
	kernels/operators/lrn.h \
	kernels/operators/map.h \
	kernels/operators/mean.h \
	kernels/operators/multiply.h \
	kernels/operators/pad.h \
	kernels/operators/pool.h \
	kernels/operators/runs.h \
	kernels/operators/softmax.h \
	kernels/operators/window.h
endif
