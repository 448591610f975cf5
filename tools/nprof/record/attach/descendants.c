#include "record/attach/descendants.h"

#include "record/target/target.h"

#include <unistd.h>

enum {
    PARENT_FIELD = 4
};

struct descendants {
    GHashTable *parents; /* of every process of the last scan, by id */
    GHashTable *members; /* ids */
    char *newest;        /* the id that the kernel had given out last by then */
};

Descendants *descendants_new(pid_t ancestor)
{
    Descendants *descendants = g_new(Descendants, 1);
    *descendants = (Descendants){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), NULL};
    g_hash_table_add(descendants->members, GINT_TO_POINTER(ancestor));
    return descendants;
}

void descendants_free(Descendants *descendants)
{
    g_hash_table_unref(descendants->parents);
    g_hash_table_unref(descendants->members);
    g_free(descendants->newest);
    g_free(descendants);
}

static bool may_have_changed(Descendants *descendants)
{
    g_autofree char *load = NULL;
    const char *newest =
        g_file_get_contents("/proc/loadavg", &load, NULL, NULL) ? strrchr(load, ' ') : NULL;
    /* Some containers have a made-up file, in which it is 0. */
    if (newest && newest[1] != '0' && g_strcmp0(newest, descendants->newest) == 0)
        return false;
    g_free(descendants->newest);
    descendants->newest = g_strdup(newest);
    return true;
}

static gboolean has_ended(void *id, void *value G_GNUC_UNUSED, void *parents)
{
    return !g_hash_table_contains(parents, id);
}

void descendants_find_new(Descendants *descendants, GArray *found)
{
    if (!may_have_changed(descendants))
        return;
    GHashTable *parents = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) fresh = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t id = (pid_t)g_ascii_strtoll(name, NULL, 10);
        void *parent;
        if (!id || id == getpid())
            continue;
        if (!g_hash_table_lookup_extended(descendants->parents, GINT_TO_POINTER(id), NULL,
                                          &parent)) {
            parent = GINT_TO_POINTER(proc_stat_field(id, PARENT_FIELD));
            g_array_append_val(fresh, id);
        }
        g_hash_table_insert(parents, GINT_TO_POINTER(id), parent);
    }
    /* Ids wrap around, so a child may be listed before its parent. */
    for (guint before = G_MAXUINT; before != found->len;) {
        before = found->len;
        for (guint i = 0; i < fresh->len; i++) {
            void *id = GINT_TO_POINTER(g_array_index(fresh, pid_t, i));
            if (g_hash_table_contains(descendants->members, g_hash_table_lookup(parents, id)) &&
                g_hash_table_add(descendants->members, id))
                g_array_append_val(found, g_array_index(fresh, pid_t, i));
        }
    }
    g_hash_table_foreach_remove(descendants->members, has_ended, parents);
    g_hash_table_unref(descendants->parents);
    descendants->parents = parents;
}
