#include "record/attach/inject/safe_place.h"

#include "format/attach_protocol.h"
#include "record/target/image_symbols.h"
#include "symbolize/elf/ranges.h"

#include <link.h>
#include <linux/futex.h>
#include <sys/syscall.h>

/* glibc's functions that take none of those locks, even in what they call. */
static const char HARMLESS[] =
    "^(__)?(p?(read|write)v?(64)?(_chk)?|(send|recv)(to|from|msg|mmsg)?|epoll_\\w+|p?poll|p?select|"
    "accept4?|close|open(at)?(64)?|\\w*stat(at)?(64)?|lseek(64)?|ioctl|syscall|sched_yield|"
    "get(ppid|pid|tid|rusage)|clock_\\w+|gettimeofday|[un]?(ano)?sleep|bsearch|"
    "rand(om)?(_r)?|mem\\w*(cpy|move|set|cmp|chr)|str(n?len|n?cmp|r?chr)|"
    "pthread_(mutex|cond|rwlock|spin|barrier)_\\w+|sem_\\w*wait|(mtx|cnd)_\\w+)$";

/* These call malloc and free, but hold no lock while they call the program back. */
static const char CALLING_BACK[] = "^(__)?qsort(_r)?$";

/* In a program that has its allocator linked in. A name too many only costs another try. */
static const char ALLOCATING[] =
    "alloc|free|memalign|arena|tcache|extent|^_?mi_|^_?(rjem_)?je_|^_Z(n[wa]|d[la])";

struct places {
    Target *target;
    const GPtrArray *images;
    GArray *harmless;         /* struct code_range, in the target's addresses */
    GArray *calling_back;     /* likewise */
    GArray *allocating;       /* likewise */
    const struct image *ours; /* the library, if the target has it */
    uint64_t loader_state;    /* the address of r_state, or 0 */
};

struct collection {
    const GRegex *pattern;
    uint64_t bias;
    GArray *ranges;
};

static bool collect(const char *name, const GElf_Sym *symbol, void *argument)
{
    const struct collection *collection = argument;
    struct code_range range = {symbol->st_value + collection->bias, .size = symbol->st_size};
    if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
        g_regex_match(collection->pattern, name, 0, NULL))
        g_array_append_val(collection->ranges, range);
    return false;
}

static void add_functions(GArray *ranges, const struct image *image, const char *expression)
{
    g_autoptr(GRegex) pattern = g_regex_new(expression, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    image_visit_symbols(image, collect, &(struct collection){pattern, image->bias, ranges});
}

/* memcpy and its like have no names in a stripped libc. They are what the loader has chosen for
 * this processor, and put into libc's own table of imports. */
static void add_chosen_functions(Places *places, struct image *libc)
{
    static const char *const sections[] = {".rela.plt", ".rela.dyn"};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const Elf_Data *data = elf_file_section_contents(libc->file, sections[i]);
        for (size_t n = 0; data && n < data->d_size / sizeof(Elf64_Rela); n++) {
            const Elf64_Rela *entry = (const Elf64_Rela *)data->d_buf + n;
            uint64_t kind = ELF64_R_TYPE(entry->r_info);
            if (kind != R_X86_64_IRELATIVE && kind != R_AARCH64_IRELATIVE)
                continue;
            struct code_range range = {0};
            uint64_t chosen = target_word(places->target, entry->r_offset + libc->bias);
            range.start = image_function_at(libc, chosen, &range.size);
            g_array_append_val(places->harmless, range);
        }
    }
}

static void add_allocator(Places *places, const struct image *image)
{
    struct code_range whole = {image->start, .size = image->limit - image->start};
    if (image->is_program && elf_file_section(image->file, ".symtab", NULL))
        add_functions(places->allocating, image, ALLOCATING);
    else
        g_array_append_val(places->allocating, whole);
}

Places *places_new(Target *target, const GPtrArray *images)
{
    Places *places = g_new(Places, 1);
    *places = (Places){target, images, ranges_new(), ranges_new(), .allocating = ranges_new()};
    for (guint i = 0; i < images->len; i++) {
        struct image *image = images->pdata[i];
        if (image_is_libc(image)) {
            add_functions(places->harmless, image, HARMLESS);
            add_chosen_functions(places, image);
            add_functions(places->calling_back, image, CALLING_BACK);
        } else if (image_is_loader(image)) {
            uint64_t debug = image_symbol(image, "_r_debug");
            places->loader_state = debug ? debug + offsetof(struct r_debug, r_state) : 0;
        } else if (!image->is_program && image_export(image, ATTACH_ENTRY)) {
            places->ours = image;
        } else if (image_export(image, "malloc")) {
            add_allocator(places, image);
        }
    }
    ranges_sort(places->harmless);
    ranges_sort(places->calling_back);
    ranges_sort(places->allocating);
    return places;
}

void places_free(Places *places)
{
    g_array_unref(places->harmless);
    g_array_unref(places->calling_back);
    g_array_unref(places->allocating);
    g_free(places);
}

/* Whether glibc holds none of its locks during this wait. It may hold one while it waits for
 * another. A stop also interrupts calls that are no waits, such as fork's, with malloc locked. */
static bool is_idle_wait(const struct system_call *call)
{
    bool is_for_lock = call->number == SYS_futex &&
                       (uint32_t)call->arguments[1] == FUTEX_WAIT_PRIVATE && !call->arguments[3];
    return !is_for_lock && call_kind_of(call->number)->interruption != DISTURBS_CALL;
}

/* dlopen has yet to change anything when it opens the first file. A program that does little but
 * load libraries would hardly ever be found elsewhere. */
static bool is_starting_to_load(Places *places, const struct remote_stack *stack,
                                const struct system_call *call)
{
    int state = RT_ADD;
    target_read(places->target, places->loader_state, &state, sizeof state);
    return call->number == SYS_openat && state == RT_CONSISTENT &&
           image_is_loader(images_at(places->images, stack->frames[0]));
}

static bool is_glibc(const Places *places, const struct remote_stack *stack, uint32_t index)
{
    const struct image *image = images_at(places->images, remote_stack_instruction(stack, index));
    return image && (image_is_libc(image) || image == places->ours);
}

/* The frames from `first` to before `end` are glibc's, or our wrappers of it. */
static bool run_is_safe(const Places *places, const struct remote_stack *stack, uint32_t first,
                        uint32_t end, bool is_idle)
{
    enum {
        START_FRAMES = 2 /* start_thread and clone, or the two that call main */
    };
    bool is_start = first > 0 && end + 1 >= stack->depth && end - first <= START_FRAMES;
    uint64_t outermost = remote_stack_instruction(stack, end - 1);
    return is_start || ranges_find(places->harmless, outermost) ||
           (first == 0 ? is_idle : ranges_find(places->calling_back, outermost) != NULL);
}

struct verdict judge_place(Places *places, const struct remote_stack *stack,
                           const struct system_call *call, bool is_waiting)
{
    bool is_idle = is_waiting && is_idle_wait(call), is_in_loader = false;
    if (stack->is_in_handler)
        return (struct verdict){.obstacle = "inside a signal handler"};
    for (uint32_t i = 0; i < stack->depth; i++) {
        uint64_t address = remote_stack_instruction(stack, i);
        /* Of its waits, only those on a futex may come with a lock held. */
        if (ranges_find(places->allocating, address) && !(is_idle && call->number != SYS_futex))
            return (struct verdict){.obstacle = "inside the allocator"};
        is_in_loader |= image_is_loader(images_at(places->images, address));
    }
    if (is_in_loader)
        return (struct verdict){
            is_starting_to_load(places, stack, call) ? NULL : "inside the loader", true};
    for (uint32_t first = 0, end; first < stack->depth; first = end + 1) {
        for (end = first; end < stack->depth && is_glibc(places, stack, end);)
            end++;
        if (end > first && !run_is_safe(places, stack, first, end, is_idle))
            return (struct verdict){.obstacle = "inside malloc or another part of libc"};
    }
    return (struct verdict){.may_hold_loader = stack->cut != FORMAT_CUT_NONE};
}
