#include "graph/tally.h"

#include "profile/lookup.h"

#include <string.h>

#define NO_NODE UINT32_MAX

struct step {
    uint32_t node : 31;
    uint32_t is_inlined : 1;
};

/* One sample: steps[start] is its root, and steps[end - 1] its leaf. */
struct path {
    uint32_t start, end;
    struct graph_amount amount;
    bool is_in_kernel;
};

/* Wraps, as Go does, where a file's values are absurd. */
static void add_amount(struct graph_amount *total, struct graph_amount amount)
{
    total->sum = (int64_t)((uint64_t)total->sum + amount.sum);
    total->divisor = (int64_t)((uint64_t)total->divisor + amount.divisor);
}

static struct graph_node *node_at(const struct tally *tally, uint32_t id)
{
    return &g_array_index(tally->nodes, struct graph_node, id);
}

static void add_node(struct tally *tally, uint32_t place)
{
    struct graph_node node = {.place = tally->places.all->pdata[place], .id = tally->nodes->len};
    g_array_append_val(tally->nodes, node);
}

/* For each location, the index of its place, or NO_NODE if it has inlined code. This saves a cache
 * miss for nearly every frame. */
static uint32_t *find_only_places(const struct places *places, size_t location_count)
{
    uint32_t *only_places = g_new(uint32_t, location_count);
    for (size_t i = 0; i < location_count; i++) {
        const uint32_t *range = &places->starts[i];
        only_places[i] = range[1] - range[0] == 1 ? places->chains[range[0]] : NO_NODE;
    }
    return only_places;
}

/* There is room for one step a frame, and inlined code adds its own. Each step's node is, so far,
 * the index of its place. Returns the end of the steps. */
static size_t add_steps(struct tally *tally, const uint32_t *only_places,
                        const struct sample *sample, size_t end)
{
    struct location *const *frames = sample->frames;
    struct step *steps = (struct step *)tally->steps->data;
    for (size_t i = sample->depth; i-- > 0;) {
        uint32_t location = frames[i]->index;
        if (only_places[location] != NO_NODE) {
            steps[end++] = (struct step){only_places[location], false};
            continue;
        }
        const uint32_t *range = &tally->places.starts[location];
        g_array_set_size(tally->steps, tally->steps->len + (range[1] - range[0] - 1));
        steps = (struct step *)tally->steps->data;
        for (uint32_t link = range[0]; link < range[1]; link++)
            steps[end++] = (struct step){tally->places.chains[link], link > range[0]};
    }
    return end;
}

static void add_paths(struct tally *tally, const Profile *profile,
                      const struct graph_options *options)
{
    size_t frame_count = 0, end = 0;
    for (size_t i = 0; i < profile->samples->len; i++)
        frame_count += profile_sample(profile, i)->depth;
    g_array_set_size(tally->steps, frame_count);
    g_autofree uint32_t *only_places = find_only_places(&tally->places, profile->locations->len);
    for (size_t i = 0; i < profile->samples->len; i++) {
        const struct sample *sample = profile_sample(profile, i);
        struct graph_amount amount = {sample->values[options->sample_index],
                                      options->mean ? sample->values[0] : 0};
        if (!sample->depth || !(amount.sum || amount.divisor))
            continue;
        struct path path = {end, add_steps(tally, only_places, sample, end), amount,
                            sample_is_in_kernel(sample)};
        g_array_append_val(tally->paths, path);
        end = path.end;
    }
}

static void add_tree_nodes(struct tally *tally)
{
    struct lookup children = {0};
    for (size_t i = 0; i < tally->paths->len; i++) {
        const struct path *path = &g_array_index(tally->paths, struct path, i);
        uint32_t parent = NO_NODE;
        for (size_t at = path->start; at < path->end; at++) {
            struct step *step = &g_array_index(tally->steps, struct step, at);
            parent = lookup_pair(&children, parent, step->node);
            if (parent == tally->nodes->len)
                add_node(tally, step->node);
            step->node = parent;
        }
    }
    lookup_deinit(&children);
}

static void count_nodes(struct tally *tally)
{
    const struct step *steps = (struct step *)tally->steps->data;
    /* Apart from the nodes, so that they fit the processor's cache. */
    g_autofree struct node_total {
        struct graph_amount cumulative;
        uint32_t last_path; /* its end, so that recursion counts once */
    } *totals = g_new0(struct node_total, tally->nodes->len);
    for (size_t i = 0; i < tally->paths->len; i++) {
        struct path path = g_array_index(tally->paths, struct path, i);
        for (size_t at = path.start; at < path.end; at++) {
            struct node_total *total = &totals[steps[at].node];
            /* A branch on recursion would often be mispredicted. */
            int64_t mask = -(int64_t)(total->last_path != path.end);
            add_amount(&total->cumulative,
                       (struct graph_amount){path.amount.sum & mask, path.amount.divisor & mask});
            total->last_path = path.end;
        }
        struct graph_node *leaf = node_at(tally, steps[path.end - 1].node);
        add_amount(&leaf->flat, path.amount);
        if (path.is_in_kernel)
            leaf->in_kernel = add_values(leaf->in_kernel, path.amount.sum);
    }
    for (size_t id = 0; id < tally->nodes->len; id++)
        node_at(tally, id)->cumulative = totals[id].cumulative;
}

void tally_init(struct tally *tally, const Profile *profile, const struct graph_options *options)
{
    *tally = (struct tally){
        .nodes =
            g_array_sized_new(false, false, sizeof(struct graph_node), profile->functions->len),
        .paths = g_array_sized_new(false, false, sizeof(struct path), profile->samples->len),
        .steps = g_array_new(false, false, sizeof(struct step)),
        .edges = g_array_new(false, false, sizeof(struct graph_edge)),
    };
    places_init(&tally->places, profile, options->by_module);
    add_paths(tally, profile, options);
    if (options->call_tree)
        add_tree_nodes(tally);
    else
        for (size_t place = 0; place < tally->places.all->len; place++)
            add_node(tally, place);
    count_nodes(tally);
}

void tally_deinit(struct tally *tally)
{
    places_deinit(&tally->places);
    g_array_unref(tally->nodes);
    g_array_unref(tally->paths);
    g_array_unref(tally->steps);
    g_array_unref(tally->edges);
    g_free(tally->ends);
}

struct edge_counter {
    struct tally *tally;
    struct lookup numbers;
    GArray *last_path; /* uint32_t for each edge, as in count_nodes() */
};

static void count_call(struct edge_counter *counter, const struct path *path, uint32_t caller,
                       struct step callee, bool is_residual)
{
    struct tally *tally = counter->tally;
    uint32_t number = lookup_pair(&counter->numbers, caller, callee.node);
    if (number == tally->edges->len) {
        struct graph_edge edge = {.caller = node_at(tally, caller),
                                  .callee = node_at(tally, callee.node),
                                  .is_inlined = true};
        g_array_append_val(tally->edges, edge);
        g_array_set_size(counter->last_path, number + 1);
    }
    uint32_t *last_path = &g_array_index(counter->last_path, uint32_t, number);
    if (*last_path == path->end)
        return;
    *last_path = path->end;
    struct graph_edge *edge = &g_array_index(tally->edges, struct graph_edge, number);
    add_amount(&edge->weight, path->amount);
    edge->is_residual |= is_residual;
    edge->is_inlined &= callee.is_inlined;
}

static void count_edges(struct tally *tally, const bool *kept, bool inlined_only)
{
    const struct step *steps = (struct step *)tally->steps->data;
    g_autofree bool *wanted = g_new(bool, tally->nodes->len);
    bool any_wanted = false;
    for (size_t id = 0; id < tally->nodes->len; id++) {
        wanted[id] =
            (!kept || kept[id]) && (!inlined_only || node_at(tally, id)->place->is_ever_inlined);
        any_wanted |= wanted[id];
    }

    g_autoptr(GArray) last_path = g_array_new(false, true, sizeof(uint32_t));
    struct edge_counter counter = {.tally = tally, .last_path = last_path};
    g_array_set_size(tally->edges, 0);
    for (size_t i = 0; any_wanted && i < tally->paths->len; i++) {
        const struct path *path = &g_array_index(tally->paths, struct path, i);
        uint32_t caller = NO_NODE;
        for (size_t at = path->start; at < path->end; at++) {
            uint32_t id = steps[at].node;
            if (kept && !kept[id])
                continue;
            if (wanted[id] && caller != NO_NODE && caller != id)
                count_call(&counter, path, caller, steps[at], steps[at - 1].node != caller);
            caller = id;
        }
    }
    lookup_deinit(&counter.numbers);
}

static int compare_edges(const void *left, const void *right)
{
    const struct graph_edge *a = left, *b = right;
    uint64_t weight_a = graph_magnitude(a->weight.sum), weight_b = graph_magnitude(b->weight.sum);
    if (weight_a != weight_b)
        return weight_a > weight_b ? -1 : 1;
    int order = strcmp(a->caller->place->title, b->caller->place->title);
    return order ? order : strcmp(a->callee->place->title, b->callee->place->title);
}

static void reserve(struct graph_edges *list, struct graph_edge ***free_space)
{
    list->edges = *free_space;
    *free_space += list->count;
    list->count = 0;
}

/* Gives each node its part of the edges, in their order. */
static void link_edges(struct tally *tally)
{
    struct graph_edge *edges = (struct graph_edge *)tally->edges->data;
    size_t count = tally->edges->len;
    for (size_t id = 0; id < tally->nodes->len; id++)
        node_at(tally, id)->callers.count = node_at(tally, id)->callees.count = 0;
    for (size_t i = 0; i < count; i++) {
        edges[i].caller->callees.count++;
        edges[i].callee->callers.count++;
    }
    struct graph_edge **free_space = g_renew(struct graph_edge *, tally->ends, 2 * count + 1);
    tally->ends = free_space;
    for (size_t id = 0; id < tally->nodes->len; id++) {
        reserve(&node_at(tally, id)->callers, &free_space);
        reserve(&node_at(tally, id)->callees, &free_space);
    }
    for (size_t i = 0; i < count; i++) {
        struct graph_edges *out = &edges[i].caller->callees, *in = &edges[i].callee->callers;
        out->edges[out->count++] = in->edges[in->count++] = &edges[i];
    }
}

size_t tally_edges(struct tally *tally, const bool *kept, uint64_t cutoff, bool inlined_only)
{
    count_edges(tally, kept, inlined_only);
    struct graph_edge *edges = (struct graph_edge *)tally->edges->data;
    size_t counted = tally->edges->len, heavy = 0;
    for (size_t i = 0; i < counted; i++)
        if (graph_magnitude(edges[i].weight.sum) >= cutoff)
            edges[heavy++] = edges[i];
    g_array_set_size(tally->edges, heavy);
    g_array_sort(tally->edges, compare_edges);
    link_edges(tally);
    return counted - heavy;
}
