noinst_LIBRARIES += libtuner.a
libtuner_a_SOURCES = \
	tuner/axes.c tuner/axes.h \
	tuner/changes.c tuner/changes.h \
	tuner/config_set.c tuner/config_set.h \
	tuner/confirmation.c tuner/confirmation.h \
	tuner/entrants.c tuner/entrants.h \
	tuner/gaussian.c tuner/gaussian.h \
	tuner/history.c tuner/history.h \
	tuner/model.c tuner/model.h \
	tuner/model_search.c tuner/model_search.h \
	tuner/nearby.c tuner/nearby.h \
	tuner/nearby_shapes.c tuner/nearby_shapes.h \
	tuner/playoff.c tuner/playoff.h \
	tuner/prior.c tuner/prior.h \
	tuner/reference_config.c tuner/reference_config.h \
	tuner/regression.c tuner/regression.h \
	tuner/screening.c tuner/screening.h \
	tuner/search.c tuner/search.h \
	tuner/space.c tuner/space.h \
	tuner/space_count.c tuner/space_count.h \
	tuner/strategy.c tuner/strategy.h \
	tuner/suspects.c tuner/suspects.h \
	tuner/tuner.c tuner/tuner.h \
	tuner/tuning.c tuner/tuning.h \
	tuner/range/contenders.c \
	tuner/range/cover.c tuner/range/cover.h \
	tuner/range/exploration.c tuner/range/exploration.h \
	tuner/range/proof.c tuner/range/proof.h \
	tuner/range/range_tuner.c tuner/range/range_tuner.h \
	tuner/range/range_tuning.h \
	tuner/range/regret.c tuner/range/regret.h \
	tuner/range/sites.c \
	tuner/range/survey.h
