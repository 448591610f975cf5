#include "web/page/page_data.h"

#include "profile/diagnostics.h"
#include "report/units.h"
#include "transform/noise.h"
#include "transform/samples.h"
#include "web/colors.h"
#include "web/heading.h"

#include <math.h>

static json_t *describe_color(uint32_t color)
{
    return json_sprintf(COLOR_FORMAT, color);
}

static json_t *describe_lines(const GPtrArray *lines)
{
    json_t *array = json_array();
    for (size_t index = 0; index < lines->len; index++)
        json_array_append_new(array, json_text(lines->pdata[index]));
    return array;
}

/* The units that `format` goes through as values grow, so that the page needs no list of its own.
 */
static json_t *describe_units(const struct value_format *format)
{
    json_t *units = json_array();
    const char *last = NULL;
    for (int power = 0; power < 63; power++) {
        struct measure measure = scale_value(format, INT64_C(1) << power);
        double size = ldexp(1, power) / measure.amount;
        if (!isfinite(size) || !g_strcmp0(measure.unit, last))
            continue;
        json_array_append_new(units, json_pack("[of]", json_text(measure.unit), size));
        last = measure.unit;
    }
    return units;
}

static json_t *describe_type(const struct report_request *request, size_t type_index,
                             const struct stacks *stacks, const GArray *order)
{
    const Profile *profile = request->profile;
    const struct value_type *type =
        &g_array_index(profile->sample_types, struct value_type, type_index);
    struct value_format format = value_format_of(request);
    int64_t total = request->total;
    if (type_index != request->sample_index) {
        format.sample_unit = type->unit;
        format.unit = "minimum";
        total = profile_total(profile, type_index, false);
    }
    json_t *values = json_array(), *variances = stacks->knows_noise ? json_array() : json_null();
    for (size_t index = 0; index < order->len; index++) {
        const struct sample *sample =
            profile_sample(profile, g_array_index(order, uint32_t, index));
        json_array_append_new(values, json_integer(sample->values[type_index]));
        if (stacks->knows_noise)
            json_array_append_new(variances,
                                  json_real(sampling_variance(profile, type_index, sample)));
    }
    return json_pack("{so sI so so so}", "name", json_text(type->type), "total", (json_int_t)total,
                     "units", describe_units(&format), "values", values, "variances", variances);
}

static json_t *describe_label(const struct label *label)
{
    json_t *value;
    if (label->text)
        value = json_text(label->text);
    else if (is_known_unit(label->unit))
        value = json_string(format_measure((double)label->number, label->unit, "auto").text);
    else
        value = json_sprintf("%" G_GINT64_FORMAT, label->number);
    return json_pack("[oo]", json_text(label->key), value);
}

static void add_labels(json_t *description, const Profile *profile, const GArray *order)
{
    json_t *sets = json_array(), *sample_sets = json_array();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (size_t index = 0; index < order->len; index++) {
        const struct label_set *set =
            profile_sample(profile, g_array_index(order, uint32_t, index))->labels;
        json_t *number = g_hash_table_lookup(numbers, set);
        if (number) {
            json_array_append(sample_sets, number);
            continue;
        }
        number = json_integer((json_int_t)json_array_size(sets));
        g_hash_table_insert(numbers, (gpointer)set, number);
        json_array_append_new(sample_sets, number);
        json_t *labels = json_array();
        for (size_t label = 0; label < set->count; label++)
            if (!g_str_equal(set->labels[label].key, LABEL_DIFF_BASE))
                json_array_append_new(labels, describe_label(&set->labels[label]));
        json_array_append_new(sets, labels);
    }
    json_object_set_new(description, "labelSets", sets);
    json_object_set_new(description, "sampleLabels", sample_sets);
}

static void add_code(json_t *description, const struct stacks *stacks)
{
    json_t *modules = json_array(), *functions = json_array(), *change = json_array();
    for (size_t index = 0; index < stacks->modules->len; index++) {
        const struct shown_module *module = stacks->modules->pdata[index];
        json_array_append_new(modules, json_pack("{ss so sb}", "name", module->name, "color",
                                                 describe_color(module->color), "isPython",
                                                 module->kind == FUNCTION_PYTHON));
    }
    for (size_t index = 0; index < stacks->functions->len; index++) {
        const struct shown_function *function = stacks->functions->pdata[index];
        json_array_append_new(functions, json_pack("{ss so si}", "name", function->name, "color",
                                                   describe_color(function->color), "module",
                                                   (int)function->module->index));
    }
    for (size_t index = 0; index < CHANGE_COLOR_COUNT; index++)
        json_array_append_new(change, describe_color(change_colors[index]));
    json_object_set_new(description, "modules", modules);
    json_object_set_new(description, "functions", functions);
    json_object_set_new(description, "changeColors", change);
}

static json_t *describe_compared_run(const struct compared_run *run, const GPtrArray *sources,
                                     size_t type_count)
{
    g_autofree char *name = brief_list(sources);
    g_autoptr(GString) details = g_string_new(run->command);
    if (run->duration)
        g_string_append_printf(details, "%s%s", details->len ? ", " : "",
                               format_measure((double)run->duration, "ns", "auto").text);
    if (run->start_time) {
        g_autofree char *start = format_start_time(run->start_time);
        g_string_append_printf(details, "%sstarted %s", details->len ? ", " : "", start);
    }
    json_t *totals = json_array();
    for (size_t type = 0; type < type_count; type++)
        json_array_append_new(totals, json_integer(run->totals[type]));
    return json_pack("{so so so}", "name", json_text(name), "details", json_text(details->str),
                     "totals", totals);
}

static json_t *describe_compared_runs(const struct report_request *request)
{
    const struct compared_run *runs = compared_runs(request);
    size_t count = request->profile->sample_types->len;
    if (!runs)
        return json_array();
    return json_pack(
        "[oo]",
        describe_compared_run(&runs[RUN_BEFORE], compared_files(request, RUN_BEFORE), count),
        describe_compared_run(&runs[RUN_AFTER], compared_files(request, RUN_AFTER), count));
}

/* Only of those with samples: a page gets passed around. One that ran several programs has each. */
static json_t *describe_processes(const Profile *profile)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    json_t *titles = json_object();
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct label_set *labels = profile_sample(profile, index)->labels;
        const struct process *process =
            g_hash_table_add(seen, (gpointer)labels) ? profile_find_process(profile, labels) : NULL;
        if (!process || !g_hash_table_add(seen, (gpointer)process))
            continue;
        g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, process->id);
        const char *known = json_string_value(json_object_get(titles, id));
        g_autofree char *title =
            g_strconcat(known ? known : "", known ? "; " : "",
                        *process->command ? process->command : process->name, NULL);
        json_object_set_new(titles, id, json_text(title));
    }
    return titles;
}

json_t *describe_profile(const struct report_request *request, const struct stacks *stacks,
                         const GArray *order)
{
    g_auto(Heading) heading;
    heading_init(&heading, request);
    json_t *types = json_array();
    for (size_t type = 0; type < request->profile->sample_types->len; type++)
        json_array_append_new(types, describe_type(request, type, stacks, order));
    json_t *description = json_pack(
        "{ss so so so si sb sb sI}", "title", heading.title, "facts", describe_lines(heading.facts),
        "warnings", describe_lines(heading.warnings), "types", types, "defaultType",
        (int)request->sample_index, "isDifference", stacks->is_difference, "hasBase",
        stacks->has_base, "frameCount", (json_int_t)stacks->frames->len);
    json_object_set_new(description, "compared", describe_compared_runs(request));
    json_object_set_new(description, "dropsNegative",
                        json_boolean(request->options->drop_negative));
    json_object_set_new(description, "filterTexts", describe_lines(request->frame_texts->texts));
    json_object_set_new(description, "processTitles", describe_processes(request->profile));
    json_object_set_new(description, "opensOnOwnCode", json_boolean(request->options->own_code));
    add_labels(description, request->profile, order);
    add_code(description, stacks);
    return description;
}
