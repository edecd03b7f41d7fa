hannan_sources(learners learners)
hannan_library(hannan_learners SOURCES ${learners} PUBLIC hannan_common)
hannan_hot(hannan_learners)

hannan_sources(sdk sdk)
hannan_library(hannan_sdk SOURCES ${sdk} PUBLIC hannan_common PRIVATE hannan_services)
