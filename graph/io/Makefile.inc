libgraph_la_SOURCES += \
	graph/io/compare.c graph/io/convert.c graph/io/cursor.c graph/io/decimal.c \
	graph/io/formats.h graph/io/io.h graph/io/json_array.c graph/io/literal.c \
	graph/io/netpbm.c graph/io/npy.c graph/io/number.c graph/io/print.c graph/io/read.c
