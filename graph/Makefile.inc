if HAVE_ONNX
noinst_LIBRARIES += libgraph.a
libgraph_a_SOURCES = \
	graph/compile/forms.c graph/compile/forms.h \
	graph/compile/interface.c graph/compile/interface.h \
	graph/compile/kernels.c graph/compile/kernels.h \
	graph/compile/link.c graph/compile/link.h \
	graph/compile/model.c graph/compile/model.h \
	graph/compile/numerals.c graph/compile/numerals.h \
	graph/compile/program.c graph/compile/program.h \
	graph/compile/sites.c graph/compile/sites.h \
	graph/compile/sizes.c graph/compile/sizes.h \
	graph/compile/trace.c graph/compile/trace.h \
	graph/compile/weights.c graph/compile/weights.h \
	graph/exec/binaries.c graph/exec/binaries.h \
	graph/exec/cache.c graph/exec/cache.h \
	graph/exec/instance.c graph/exec/instance.h \
	graph/exec/launch.c graph/exec/launch.h \
	graph/exec/layers.c graph/exec/layers.h \
	graph/exec/runtime.c graph/exec/runtime.h \
	graph/exec/schedule.c graph/exec/schedule.h \
	graph/exec/transfer.c graph/exec/transfer.h \
	graph/io/compare.c \
	graph/io/convert.c \
	graph/io/cursor.c \
	graph/io/fields.c \
	graph/io/formats.h \
	graph/io/io.h \
	graph/io/json.c \
	graph/io/literal.c \
	graph/io/netpbm.c \
	graph/io/npy.c \
	graph/io/number.c \
	graph/io/print.c \
	graph/io/read.c \
	graph/ir/array.c graph/ir/array.h \
	graph/ir/dot.c graph/ir/dot.h \
	graph/ir/graph.c graph/ir/graph.h \
	graph/ir/names.h \
	graph/onnx/lacks.c graph/onnx/lacks.h \
	graph/onnx/loader.c graph/onnx/loader.h \
	graph/onnx/nodes.c graph/onnx/nodes.h \
	graph/onnx/onnx.c graph/onnx/onnx.h \
	graph/onnx/support.c graph/onnx/support.h \
	graph/onnx/tensor.c graph/onnx/tensor.h \
	graph/onnx/wire.c graph/onnx/wire.h \
	graph/onnx/lower/attention.c \
	graph/onnx/lower/blocks.c graph/onnx/lower/blocks.h \
	graph/onnx/lower/build.c graph/onnx/lower/build.h \
	graph/onnx/lower/casts.c \
	graph/onnx/lower/control.c \
	graph/onnx/lower/einsum.c \
	graph/onnx/lower/elementwise.c \
	graph/onnx/lower/gathers.c graph/onnx/lower/gathers.h \
	graph/onnx/lower/library.c graph/onnx/lower/library.h \
	graph/onnx/lower/losses.c \
	graph/onnx/lower/lowering.c graph/onnx/lower/lowering.h \
	graph/onnx/lower/moving.c \
	graph/onnx/lower/normalising.c graph/onnx/lower/normalising.h \
	graph/onnx/lower/operators.c graph/onnx/lower/operators.h \
	graph/onnx/lower/products.c graph/onnx/lower/products.h \
	graph/onnx/lower/quantised.c \
	graph/onnx/lower/recurrences.c \
	graph/onnx/lower/reductions.c \
	graph/onnx/lower/reshaping.c \
	graph/onnx/lower/resizing.c \
	graph/onnx/lower/scatters.c graph/onnx/lower/scatters.h \
	graph/onnx/lower/signals.c \
	graph/onnx/lower/spreading.c \
	graph/onnx/lower/windows.c graph/onnx/lower/windows.h \
	graph/ops/activation.c graph/ops/activation.h \
	graph/ops/attention.c graph/ops/attention.h \
	graph/ops/concat.c graph/ops/concat.h \
	graph/ops/conv.c graph/ops/conv.h \
	graph/ops/copy.c graph/ops/copy.h \
	graph/ops/count.c graph/ops/count.h \
	graph/ops/evaluate.c graph/ops/evaluate.h \
	graph/ops/functions.c graph/ops/functions.h \
	graph/ops/gather.c graph/ops/gather.h \
	graph/ops/kernel.c graph/ops/kernel.h \
	graph/ops/kernel_copy.c graph/ops/kernel_copy.h \
	graph/ops/layer_norm.c \
	graph/ops/lrn.c graph/ops/lrn.h \
	graph/ops/map.c graph/ops/map.h \
	graph/ops/matmul.c graph/ops/matmul.h \
	graph/ops/op.c graph/ops/op.h \
	graph/ops/pad.c graph/ops/pad.h \
	graph/ops/pick.c graph/ops/pick.h \
	graph/ops/pool.c graph/ops/pool.h \
	graph/ops/product.c graph/ops/product.h \
	graph/ops/quantised.c graph/ops/quantised.h \
	graph/ops/recurrent.c graph/ops/recurrent.h \
	graph/ops/reduce.c \
	graph/ops/resample.c graph/ops/resample.h \
	graph/ops/runs.c graph/ops/runs.h \
	graph/ops/softmax.c \
	graph/ops/top.c \
	graph/ops/view.c graph/ops/view.h \
	graph/ops/window.c graph/ops/window.h \
	graph/passes/activations.c \
	graph/passes/attention.c \
	graph/passes/bfloat16.c \
	graph/passes/concat.c \
	graph/passes/constants.c \
	graph/passes/cse.c \
	graph/passes/dead_nodes.c \
	graph/passes/elementwise.c \
	graph/passes/epilogues.c \
	graph/passes/layer_norm.c \
	graph/passes/layout.c \
	graph/passes/memory.c \
	graph/passes/pass.h \
	graph/passes/passes.c graph/passes/passes.h \
	graph/passes/patterns.h \
	graph/passes/quantised.c \
	graph/passes/scales.c \
	graph/passes/sensitivity.c \
	graph/passes/shapes.c \
	graph/passes/verify.c graph/passes/verify.h \
	graph/passes/verify_memory.c \
	graph/run/choose.c \
	graph/run/compile.c graph/run/compile.h \
	graph/run/confirm.c \
	graph/run/dump.c graph/run/dump.h \
	graph/run/inputs.c \
	graph/run/inspect.c \
	graph/run/options.c graph/run/options.h \
	graph/run/outputs.c \
	graph/run/profile.c \
	graph/run/report.c graph/run/report.h \
	graph/run/run.c graph/run/run.h \
	graph/run/timing.c \
	graph/run/tune.c
nodist_libgraph_a_SOURCES = onnx.pb-c.c onnx.pb-c.h

pkglibexec_PROGRAMS += autotune-run
autotune_run_SOURCES = graph/run/main.c
autotune_run_LDFLAGS = $(AM_LDFLAGS) $(LENDS_THREADS)
autotune_run_LDADD = libgraph.a libmeasure.a libcli.a libask.la libcommon.la $(MEASURE_LIBS) \
	$(PROTOBUF_C_LIBS)

include_HEADERS += lib/autotune_operator.h

EXTRA_DIST += graph/onnx/proto.sed
BUILT_SOURCES = onnx.pb-c.h
onnx.pb-c.h: $(ONNX_PROTO) $(srcdir)/graph/onnx/proto.sed
	$(AM_V_GEN)sed -f $(srcdir)/graph/onnx/proto.sed $(ONNX_PROTO) >onnx.proto && \
		$(PROTOC_C) --c_out=. onnx.proto
onnx.pb-c.c: onnx.pb-c.h ;
CLEANFILES += onnx.proto onnx.pb-c.c onnx.pb-c.h

nobase_dist_pkgdata_DATA += \
	kernels/library/checksum.h \
	kernels/library/convolution.c \
	kernels/library/library.c \
	kernels/library/net.h \
	kernels/library/pool.h \
	kernels/library/product.c \
	kernels/library/tiles.h \
	kernels/operators/convolve.h \
	kernels/operators/dialect.h \
	kernels/operators/functions.h \
	kernels/operators/gather.h \
	kernels/operators/indices.h \
	kernels/operators/layer_norm.h \
	kernels/operators/lrn.h \
	kernels/operators/map.h \
	kernels/operators/multiply.h \
	kernels/operators/pad.h \
	kernels/operators/pick.h \
	kernels/operators/pool.h \
	kernels/operators/recurrent.h \
	kernels/operators/reduce.h \
	kernels/operators/resample.h \
	kernels/operators/runs.h \
	kernels/operators/scan.h \
	kernels/operators/scatter.h \
	kernels/operators/short_softmax.h \
	kernels/operators/softmax.h \
	kernels/operators/top.h \
	kernels/operators/transpose.h \
	kernels/operators/window.h
endif
