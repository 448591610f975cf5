/* The heap profile that HEAPPROFILE asks for. */
#include "api/service.h"

const struct service heap_service = {0};
