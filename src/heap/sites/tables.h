/* Chooses the sites of a sample, so that a host whose stacks, threads or labels never repeat does
 * not make the profile grow without end. Signal-safe; the caller does the locking.
 *
 * Readers subtract one dump from another, so what a site has allocated must never move. It is
 * therefore counted only at permanent sites. The first sites are all permanent. Once they have
 * filled `site_room`, a new one is temporary: it holds its blocks, and is dropped when it holds
 * nothing, now or at the peak. Its allocations count at a site with less detail, until they are
 * enough to make it permanent too. Each level of detail has that much room, and the same rule. */
#pragma once

#include "heap/sites/sites.h"

/* Counts an allocation. Returns the site that is to hold it, as it must before the next call. */
uint32_t tables_allocate(struct sites *sites, const struct sample *sample,
                         struct heap_amount amount);

/* The same, always at a permanent site. For samples of which there can be only a few. */
uint32_t tables_allocate_permanently(struct sites *sites, const struct sample *sample,
                                     struct heap_amount amount);

/* Drops the temporary sites that hold nothing. Their history goes to where their allocations went.
 * Without memory, it does only the latter. */
void tables_sweep(struct sites *sites);
