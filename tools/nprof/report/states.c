#include "report/states.h"

const char *const state_names[STATE_COUNT] = {"running", "runnable", "waiting"};

size_t state_of(const struct sample *sample)
{
    const struct label *label = label_set_find(sample->labels, LABEL_STATE);
    for (size_t state = 0; label && state < STATE_COUNT; state++)
        if (g_strcmp0(label->text, state_names[state]) == 0)
            return state;
    return STATE_COUNT;
}
