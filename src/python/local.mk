libhost_la_SOURCES +=
