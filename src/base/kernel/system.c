#include "base/kernel/system.h"

#include "base/hot.h"

HOT_DATA _Atomic bool system_call_is_refused[SYSTEM_CALL_LIMIT];
