noinst_LIBRARIES += libtuner.a
libtuner_a_SOURCES = \
	tuner/axes.c tuner/axes.h \
	tuner/config_set.h \
	tuner/gaussian.c tuner/gaussian.h \
	tuner/history.c tuner/history.h \
	tuner/model.c tuner/model.h \
	tuner/model_search.c tuner/model_search.h \
	tuner/nearby.c tuner/nearby.h \
	tuner/nearby_shapes.c tuner/nearby_shapes.h \
	tuner/playoff.c tuner/playoff.h \
	tuner/prior.c tuner/prior.h \
	tuner/reference_config.c tuner/reference_config.h \
	tuner/search.c tuner/search.h \
	tuner/space.c tuner/space.h \
	tuner/space_count.c tuner/space_count.h \
	tuner/strategy.c tuner/strategy.h \
	tuner/tuner.c tuner/tuner.h \
	tuner/tuning.c tuner/tuning.h
