libapi_la_SOURCES += src/api/heap_service.c
