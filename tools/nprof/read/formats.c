#include "read/formats.h"

#include "read/cpu.h"
#include "read/folded.h"
#include "read/proto.h"

/* The last two have no signature, and go by their shape. */
const struct format formats[] = {
    {"cpu", cpu_recognize, cpu_read},
    {"folded", folded_recognize, folded_read},
    {"proto", proto_recognize, proto_read},
    {0},
};
