libcommon_la_SOURCES += \
	task/argument.c task/argument.h \
	task/autotvm.c task/autotvm.h \
	task/backend_kind.c task/backend_kind.h \
	task/call.c \
	task/device.c task/device.h \
	task/dtype.c task/dtype.h \
	task/filter.c task/filter.h \
	task/filter_default.c \
	task/include.c task/include.h \
	task/launch.c task/launch.h \
	task/outline.c task/outline.h \
	task/parse.h \
	task/shape.c task/shape.h \
	task/source.c task/source.h \
	task/space.c \
	task/standard_files.c task/standard_files.h \
	task/task.c task/task.h \
	task/traits.c task/traits.h \
	task/workload.c task/workload.h \
	task/load/builtin.c task/load/builtin.h \
	task/load/task_file.c task/load/task_file.h \
	task/source/escape.c task/source/escape.h \
	task/t1/args.c \
	task/t1/budget.c \
	task/t1/content.c \
	task/t1/launch.c \
	task/t1/parse.h \
	task/t1/space.c \
	task/t1/t1.c task/t1/t1.h \
	task/target/build.h \
	task/target/cpu.c \
	task/target/facts.c \
	task/target/match.c \
	task/target/parse.c \
	task/target/tags.c \
	task/target/target.c task/target/target.h \
	task/toolchain/build_environment.c task/toolchain/build_environment.h \
	task/toolchain/compiler.c task/toolchain/compiler.h \
	task/toolchain/dependencies.c task/toolchain/dependencies.h
