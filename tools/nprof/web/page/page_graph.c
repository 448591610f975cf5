#include "web/page/page_graph.h"

#include "report/picture/call_graph.h"
#include "transform/own_code.h"
#include "transform/samples.h"

#include <math.h>

static void replace_values(Profile *profile, const struct graph_part *part)
{
    for (size_t index = 0; index < part->order->len; index++) {
        struct sample *sample =
            profile_sample(profile, g_array_index(part->order, uint32_t, index));
        /* They come from a request, and may be NaN. */
        double value = part->values[index];
        sample->values[part->sample_index] = fabs(value) < 0x1p63 ? llround(value) : 0;
    }
}

json_t *describe_call_graph(const struct report_request *request, const struct graph_part *part)
{
    Profile untimed = *request->profile;
    untimed.timeline = NULL; /* it may be the larger part */
    g_autoptr(Profile) profile = profile_copy(&untimed);
    if (part->values)
        replace_values(profile, part);
    if (part->own_code)
        keep_own_code(profile);

    /* The page's selection is a function, so each must be one node. */
    struct report_options options = *request->options;
    options.granularity = GRANULARITY_FUNCTIONS;
    options.call_tree = false;
    options.compact_labels = true;
    if (part->sample_index != request->sample_index)
        options.unit = "minimum";
    struct report_request drawn = *request;
    drawn.profile = profile;
    drawn.options = &options;
    drawn.sample_index = part->sample_index;
    drawn.total = part->total;

    g_autoptr(GError) error = NULL;
    g_autofree char *svg = call_graph_svg(&drawn, &error);
    if (!svg)
        return json_pack("{so}", "error", json_text(error->message));
    return json_pack("{ss si sb}", "svg", svg, "type", (int)part->sample_index, "ownCode",
                     part->own_code);
}

static bool have_same_samples(const Profile *profile, size_t type, size_t other)
{
    for (size_t index = 0; index < profile->samples->len; index++) {
        const int64_t *values = profile_sample(profile, index)->values;
        if (!values[type] != !values[other])
            return false;
    }
    return true;
}

/* Of a count and a size, the size comes last, and is the one that is drawn. */
static bool needs_own_layout(const struct report_request *request, size_t type)
{
    const Profile *profile = request->profile;
    for (size_t other = 0; other < profile->sample_types->len; other++)
        if ((other > type || other == request->sample_index) &&
            have_same_samples(profile, type, other))
            return false;
    return true;
}

json_t *describe_saved_call_graphs(const struct report_request *request, bool has_switch)
{
    const struct graph_part first = {.sample_index = request->sample_index,
                                     .total = request->total,
                                     .own_code = request->options->own_code};
    json_t *graphs = json_pack("[o]", describe_call_graph(request, &first));
    if (json_object_get(json_array_get(graphs, 0), "error"))
        return graphs;
    for (size_t type = 0; type < request->profile->sample_types->len; type++) {
        struct graph_part part = first;
        if (type == first.sample_index) {
            part.own_code = !first.own_code;
        } else {
            part.sample_index = type;
            part.total = profile_total(request->profile, type, false);
        }
        if (type == first.sample_index ? has_switch : part.total && needs_own_layout(request, type))
            json_array_append_new(graphs, describe_call_graph(request, &part));
    }
    return graphs;
}
