/* The views, in the order of their tabs. A new view is one module and one row. */

import { callsView } from "./calls_view.js";
import { flameView } from "./flame/flame_view.js";
import { functionsView } from "./functions_view.js";
import { graphView } from "./graph/graph_view.js";
import { hasLocks, locksView } from "./locks/locks_view.js";
import { hasEvents } from "./model/load.js";
import { TO_CALLEES, TO_CALLERS } from "./model/tree.js";
import { sourceView } from "./source_view.js";
import { memoryView } from "./time/memory_view.js";
import { slowView } from "./time/slow_view.js";
import { timelineView } from "./time/timeline_view.js";

/**
 * @typedef {import("./model/profile.js").Profile} Profile
 * @typedef {import("./state.js").Store} Store
 *
 * @typedef {object} ViewKind
 * @property {string} id its name in the URL, and the id of its section in page.html
 * @property {string} title
 * @property {(store: Store, profile: Profile) => import("./main.js").View} create
 * @property {boolean} [needsSelection] it shows one function
 * @property {(filter: import("./model/filter.js").Filter) => boolean} [hasSamples] for a view that
 *     shows more than the slice: other times, or other sample types
 * @property {(profile: Profile) => boolean} [isOffered] or always
 */

/** @type {ViewKind[]} */
export const VIEWS = [
    { id: "flame", title: "Flame graph", create: (store) => flameView(store, "flame", TO_CALLEES) },
    { id: "inverted", title: "Inverted", create: (s) => flameView(s, "inverted", TO_CALLERS) },
    { id: "graph", title: "Call graph", create: graphView },
    { id: "functions", title: "Functions", create: functionsView },
    { id: "calls", title: "Callers and callees", create: callsView, needsSelection: true },
    { id: "source", title: "Source", create: sourceView, needsSelection: true },
    {
        id: "timeline",
        title: "Timeline",
        create: timelineView,
        hasSamples: hasEvents,
        isOffered: ({ timeline }) => timeline?.isMemory === false,
    },
    {
        id: "slow",
        title: "Slow requests",
        create: slowView,
        hasSamples: hasEvents,
        isOffered: ({ timeline }) => Boolean(timeline?.spans.tracks.some((track) => track >= 0)),
    },
    {
        id: "memory",
        title: "Memory",
        create: memoryView,
        hasSamples: hasEvents,
        isOffered: ({ timeline }) => timeline?.isMemory === true,
    },
    {
        id: "locks",
        title: "Locks",
        create: locksView,
        hasSamples: ({ passes }) => passes.includes(1),
        isOffered: hasLocks,
    },
];
