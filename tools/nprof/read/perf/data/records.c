#include "read/perf/data/records.h"

#include "profile/build_id.h"

/* What the headers of old kernels lack. */
enum {
    RECORD_MMAP2 = 10,
    MISC_CPU_MODE = 7,
    MISC_MMAP_DATA = 1 << 13,
    MISC_EXECUTED = 1 << 13,
    MISC_MMAP_BUILD_ID = 1 << 14,
    SAMPLE_IDENTIFIER = 1 << 16,
    FORMAT_LOST = 1 << 4,
    BRANCH_HARDWARE_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
    REGISTERS_OF_64_BITS = 2,
};

enum {
    WORD = sizeof(uint64_t)
};

static size_t count_fields(uint64_t present, uint64_t fields)
{
    return __builtin_popcountll(present & fields);
}

static uint64_t take_if(struct bytes *bytes, uint64_t is_present)
{
    return is_present ? bytes_take_64(bytes) : 0;
}

static uint64_t word_before_end(struct bytes bytes, size_t words)
{
    bytes_take(&bytes, bytes.left - words * WORD, 1);
    return bytes_take_64(&bytes);
}

/* perf gives all the events of a file their id at the same place. Ids that no event has, as in the
 * records that perf itself makes up, count as the first event's. */
static size_t find_event(struct session *session, uint32_t type, struct bytes body)
{
    uint64_t fields = attributes_of(session, 0)->sample_type, id;
    if (session->attributes->len == 1 || !(fields & (SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return 0;
    if (fields & SAMPLE_IDENTIFIER)
        fields = 0;
    if (type == PERF_RECORD_SAMPLE) {
        uint64_t earlier = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
        bytes_take(&body, count_fields(fields, earlier), WORD);
        id = bytes_take_64(&body);
    } else {
        id = word_before_end(body,
                             1 + count_fields(fields, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
    }
    void **place = lookup_number(&session->events_by_id, id);
    if (!*place)
        *place = GSIZE_TO_POINTER(1);
    return GPOINTER_TO_SIZE(*place) - 1;
}

static struct perf_event_header take_header(struct bytes *record)
{
    struct perf_event_header header;
    bytes_copy(bytes_take(record, 1, sizeof header), &header, sizeof header);
    return header;
}

uint64_t record_time(struct session *session, struct bytes record)
{
    uint32_t type = take_header(&record).type;
    const struct attributes *event = attributes_of(session, find_event(session, type, record));
    uint64_t fields = event->sample_type;
    if (!(fields & PERF_SAMPLE_TIME))
        return 0;
    if (type == PERF_RECORD_SAMPLE) {
        bytes_take(&record,
                   count_fields(fields, SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID),
                   WORD);
        return bytes_take_64(&record);
    }
    uint64_t later = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | SAMPLE_IDENTIFIER;
    return event->flags & ATTRIBUTE_SAMPLE_ID_ALL
               ? word_before_end(record, 1 + count_fields(fields, later))
               : 0;
}

static void skip_counters(struct bytes *body, uint64_t format)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? bytes_take_64(body) : 1;
    bytes_take(
        body, count_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING),
        WORD);
    bytes_take(body, count, (1 + count_fields(format, PERF_FORMAT_ID | FORMAT_LOST)) * WORD);
}

static void skip_branches(struct bytes *body, uint64_t format)
{
    uint64_t count = bytes_take_64(body);
    take_if(body, format & BRANCH_HARDWARE_INDEX);
    bytes_take(body, count, (3 + count_fields(format, BRANCH_COUNTERS)) * WORD);
}

/* Leaves the mask 0 unless the sample has both the registers and the stack. */
static struct user_state take_user_state(struct bytes *body, const struct attributes *event)
{
    struct user_state user = {0};
    uint64_t kind = take_if(body, event->sample_type & PERF_SAMPLE_REGS_USER);
    user.registers =
        bytes_take(body, kind ? count_fields(event->user_registers, UINT64_MAX) : 0, WORD);
    uint64_t size = take_if(body, event->sample_type & PERF_SAMPLE_STACK_USER);
    user.stack = bytes_take(body, size, 1);
    uint64_t filled = take_if(body, size);
    user.stack.left = MIN(user.stack.left, filled);
    if (kind == REGISTERS_OF_64_BITS && event->sample_type & PERF_SAMPLE_STACK_USER)
        user.register_mask = event->user_registers;
    return user;
}

/* Marks part the kernel's addresses from the user's. After each, the first address is exact and the
 * rest are return addresses. */
static void add_chain(struct session *session, const struct task *task, struct bytes chain,
                      bool is_in_kernel, bool takes_user_frames)
{
    StackBuilder *stack = &session->samples.stack;
    for (bool is_return_address = false; chain.left;) {
        uint64_t address = bytes_take_64(&chain);
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            is_in_kernel = address == (uint64_t)PERF_CONTEXT_KERNEL;
            is_return_address = false;
            continue;
        }
        if (!is_in_kernel && !takes_user_frames)
            return;
        address -= is_return_address;
        struct location *location = is_in_kernel ? tasks_locate_in_kernel(&session->tasks, address)
                                                 : tasks_locate(&session->tasks, task, address);
        /* Code that keeps no frame pointer leads the kernel on to words that are no addresses. */
        if (!location)
            return;
        stack_builder_push(stack, location);
        is_return_address = true;
    }
}

static bool read_sample(struct session *session, uint16_t misc, struct bytes body, GError **error)
{
    struct perf_sample sample = {.event = find_event(session, PERF_RECORD_SAMPLE, body),
                                 .is_in_kernel = (misc & MISC_CPU_MODE) == PERF_RECORD_MISC_KERNEL};
    const struct attributes *event = attributes_of(session, sample.event);
    uint64_t fields = event->sample_type;
    take_if(&body, fields & SAMPLE_IDENTIFIER);
    struct bytes leaf = bytes_take(&body, count_fields(fields, PERF_SAMPLE_IP), WORD);
    uint64_t ids = take_if(&body, fields & PERF_SAMPLE_TID);
    sample.time = take_if(&body, fields & PERF_SAMPLE_TIME);
    uint64_t unused = PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    bytes_take(&body, count_fields(fields, unused), WORD);
    sample.period = fields & PERF_SAMPLE_PERIOD          ? bytes_take_64(&body)
                    : event->flags & ATTRIBUTE_FREQUENCY ? 1
                                                         : event->period;
    if (fields & PERF_SAMPLE_READ)
        skip_counters(&body, event->read_format);
    uint64_t depth = take_if(&body, fields & PERF_SAMPLE_CALLCHAIN);
    struct bytes chain = bytes_take(&body, depth, WORD);
    if (fields & PERF_SAMPLE_RAW)
        bytes_take(&body, bytes_take_32(&body), 1);
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(&body, event->branch_sample_type);
    struct user_state user = take_user_state(&body, event);
    if (body.is_short)
        return fail(error, "it is damaged: a sample lacks some of its fields");

    struct task *task = tasks_find(&session->tasks, (uint32_t)ids, ids >> 32);
    StackBuilder *stack = &session->samples.stack;
    add_chain(session, task, chain, sample.is_in_kernel, !user.register_mask);
    if (!stack->depth && sample.is_in_kernel)
        add_chain(session, task, leaf, true, true);
    if (user.register_mask)
        sample.loss = unwind_user_stack(&session->unwinder, &session->tasks, task, user, stack);
    if (!stack->depth)
        add_chain(session, task, leaf, false, true);
    sample.thread = &task->thread;
    perf_samples_add(&session->samples, &sample);
    return true;
}

const char *intern_build_id(Profile *profile, struct bytes id)
{
    g_autofree char *text = build_id_text(id.next, id.left);
    return profile_intern(profile, text);
}

static struct task *take_task(struct session *session, struct bytes *body)
{
    uint64_t ids = bytes_take_64(body);
    return tasks_find(&session->tasks, (uint32_t)ids, ids >> 32);
}

static bool read_mapping(struct session *session, struct perf_event_header header,
                         struct bytes body, GError **error)
{
    struct task *task = take_task(session, &body);
    struct mapping mapping = {.start = bytes_take_64(&body)};
    mapping.limit = mapping.start + bytes_take_64(&body);
    mapping.offset = bytes_take_64(&body);
    struct bytes id = {0};
    if (header.type == RECORD_MMAP2) {
        size_t size = bytes_take_32(&body) & UINT8_MAX;
        id = bytes_take(&body, BUILD_ID_ROOM, 1);
        id.left = header.misc & MISC_MMAP_BUILD_ID ? MIN(size, id.left) : 0;
        bytes_take_64(&body); /* its protection and flags */
    }
    mapping.build_id = intern_build_id(session->profile, id);
    mapping.path = intern_text(session->profile, body);

    struct tasks *tasks = &session->tasks;
    if (g_str_has_prefix(mapping.path, PERF_KERNEL_PATH)) {
        tasks->kernel_symbol = mapping.path + strlen(PERF_KERNEL_PATH);
        tasks->kernel_symbol_address = mapping.offset;
        if (id.left)
            g_hash_table_insert(tasks->build_ids,
                                (char *)profile_intern(session->profile, PERF_KERNEL_PATH),
                                (char *)mapping.build_id);
    }
    return header.misc & MISC_MMAP_DATA || (header.misc & MISC_CPU_MODE) != PERF_RECORD_MISC_USER ||
           tasks_map(tasks, task, &mapping) ||
           fail(error, "it is damaged: a process has more mappings than Linux allows");
}

bool read_record(struct session *session, struct bytes record, GError **error)
{
    struct perf_event_header header = take_header(&record);
    if (header.type == PERF_RECORD_SAMPLE)
        return read_sample(session, header.misc, record, error);
    if (header.type == PERF_RECORD_MMAP || header.type == RECORD_MMAP2)
        return read_mapping(session, header, record, error);
    if (header.type == PERF_RECORD_COMM) {
        struct task *task = take_task(session, &record);
        tasks_name(&session->tasks, task, intern_text(session->profile, record),
                   header.misc & MISC_EXECUTED);
    } else if (header.type == PERF_RECORD_FORK) {
        uint64_t processes = bytes_take_64(&record), threads = bytes_take_64(&record);
        /* perf marks the forks that it makes up for what was already running. */
        tasks_fork(&session->tasks, tasks_find(&session->tasks, processes >> 32, threads >> 32),
                   (uint32_t)processes, (uint32_t)threads, !(header.misc & MISC_EXECUTED));
    } else if (header.type == PERF_RECORD_LOST) {
        bytes_take_64(&record); /* the event's id */
        session->lost_count += bytes_take_64(&record);
    }
    return true;
}
