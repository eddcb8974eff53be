noinst_LIBRARIES += libtuner.a
libtuner_a_SOURCES = \
	tuner/adviser.c tuner/adviser.h \
	tuner/authority.c tuner/authority.h \
	tuner/axes.c tuner/axes.h \
	tuner/config_set.c tuner/config_set.h \
	tuner/gaussian.c tuner/gaussian.h \
	tuner/history.c tuner/history.h \
	tuner/model.c tuner/model.h \
	tuner/model_search.c \
	tuner/nearby.c tuner/nearby.h \
	tuner/nearby_shapes.c tuner/nearby_shapes.h \
	tuner/opening.c tuner/opening.h \
	tuner/playoff.c tuner/playoff.h \
	tuner/pool.c tuner/pool.h \
	tuner/prior.c tuner/prior.h \
	tuner/regression.h \
	tuner/space.c tuner/space.h \
	tuner/space_count.c tuner/space_count.h \
	tuner/strategy.c tuner/strategy.h \
	tuner/tuner.c tuner/tuner.h
