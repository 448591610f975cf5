/* Lays out a row for each thread, grouped by process, with lanes for its spans. */

import { NO_LAYER, WAITING, sampleStates } from "../model/load.js";
import { oncePer } from "../model/once.js";
import { labelOf } from "../model/profile.js";
import { spansByKey } from "../model/spans.js";
import { AXIS_HEIGHT } from "./range.js";

/**
 * @typedef {import("../model/timeline.js").Timeline} Timeline
 *
 * @typedef {object} TrackRow
 * @property {number} track or -1 for the heading of a process
 * @property {string} name
 * @property {string} id
 * @property {number} top
 * @property {number} height
 */

const HEADING_HEIGHT = 20;
export const GRAPH_HEIGHT = 24;
export const LANE_HEIGHT = 14;
const MOST_LANES = 4; // further spans lie under the longer ones
export const ROW_GAP = 3;

/* For each track, its lanes of spans that do not overlap; within a lane, the shortest first. */
export const spanLanes = oncePer((/** @type {Timeline} */ timeline) => {
    const { starts, lengths, tracks } = timeline.spans;
    const lanes = timeline.tracks.map(() => /** @type {{end: number, spans: number[]}[]} */ ([]));
    const all = [...spansByKey(timeline).values()].flat();
    for (const span of all.sort((a, b) => starts[a] - starts[b] || lengths[b] - lengths[a])) {
        const own = lanes[tracks[span]];
        let lane = own.find(({ end }) => end <= starts[span]);
        if (!lane && own.length < MOST_LANES) own.push((lane = { end: 0, spans: [] }));
        lane = lane || own[MOST_LANES - 1];
        lane.end = Math.max(lane.end, starts[span] + lengths[span]);
        lane.spans.push(span);
    }
    return lanes.map((own) =>
        own.map(({ spans }) => spans.sort((a, b) => lengths[a] - lengths[b]))
    );
});

/* The busiest process first, and within each the busiest thread. */
export const trackRows = oncePer((/** @type {import("../model/filter.js").Filter} */ filter) => {
    const { profile, passes } = filter;
    const timeline = /** @type {Timeline} */ (profile.timeline);
    const states = sampleStates(profile);
    /** @type {Map<string, {track: number, name: string, id: string, work: number}[]>} */
    const processes = new Map();
    timeline.tracks.forEach(({ members, samples }, track) => {
        const left = members.filter((sample) => passes[sample] && states[sample] !== NO_LAYER);
        if (!left.length) return;
        const working = left.filter((sample) => states[sample] !== WAITING);
        const work = working.reduce((sum, sample) => sum + timeline.sampleTotals[sample], 0);
        const label = (/** @type {string} */ key) =>
            labelOf(profile, samples[samples.length - 1], key);
        const command = profile.processTitles[label("process_id")] || label("process");
        const title = [label("worker"), label("process_id"), command].filter(Boolean).join("  ");
        if (!processes.has(title)) processes.set(title, []);
        const thread = { track, name: label("thread") || "thread", id: label("thread_id"), work };
        processes.get(title)?.push(thread);
    });
    const workOf = (/** @type {{work: number}[]} */ all) => all.reduce((a, b) => a + b.work, 0);
    /** @type {TrackRow[]} */
    const rows = [];
    let top = AXIS_HEIGHT;
    for (const [title, threads] of [...processes].sort((a, b) => workOf(b[1]) - workOf(a[1]))) {
        if (processes.size > 1) {
            rows.push({ track: -1, name: title, id: "", top, height: HEADING_HEIGHT });
            top += HEADING_HEIGHT;
        }
        for (const { track, name, id } of threads.sort((a, b) => b.work - a.work)) {
            const height = GRAPH_HEIGHT + spanLanes(timeline)[track].length * LANE_HEIGHT + ROW_GAP;
            rows.push({ track, name, id, top, height });
            top += height;
        }
    }
    return rows;
});
