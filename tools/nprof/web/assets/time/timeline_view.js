/* The threads over time, and under them a heat map, or once zoomed in, one thread's stacks. */

import { part } from "../dom.js";
import { LockStackChart } from "../locks/waits.js";
import { SECOND } from "../model/durations.js";
import { loadOverTime } from "../model/load.js";
import { followZoom } from "./gestures.js";
import { HeatMap } from "./heat_map.js";
import { sceneLayers } from "./load_paint.js";
import { rangeOfSpan, scaledRange, wholeRun } from "./range.js";
import { trackRows } from "./track_rows.js";
import { Tracks } from "./tracks.js";

/**
 * @typedef {import("../main.js").Scene} Scene
 * @typedef {import("../model/timeline.js").Timeline} Timeline
 */

/* At 100 Hz, a longer range leaves a sample less than a pixel. */
const LONGEST_STACK_CHART = 15 * SECOND;
const SPAN_CONTEXT_FACTOR = 1.3;

/**
 * The row that the reader chose, or that has the chosen span, or else the first with samples.
 * @param {Timeline} timeline
 * @param {Scene} scene
 * @param {import("../model/durations.js").TimeRange} range
 */
function chosenRow(timeline, scene, range) {
    const { slice, state } = scene;
    const rows = trackRows(slice.filter).filter(({ track }) => track >= 0);
    const wanted = state.track ? Number(state.track) : timeline.spans.tracks[slice.span];
    const layers = sceneLayers(scene);
    const hasSamples = (/** @type {{track: number}} */ { track }) =>
        loadOverTime(timeline, layers, range, 1, [timeline.tracks[track]]).some(Boolean);
    return rows.find(({ track }) => track === wanted) || rows.find(hasSamples) || rows[0];
}

/**
 * @param {import("../state.js").Store} store
 * @param {import("../model/profile.js").Profile} profile
 * @returns {import("../main.js").View}
 */
export function timelineView(store, profile) {
    const timeline = /** @type {Timeline} */ (profile.timeline);
    const frame = part("timeline");
    const tracks = new Tracks(part("tracks"), store, timeline);
    const stacks = new LockStackChart(part("stack-chart"), store, timeline);
    const heat = new HeatMap(part("heat-map"), store, timeline);
    /** @type {Scene | null} */
    let shown = null;
    let range = wholeRun(timeline);
    let size = "";

    /** @param {Scene} scene */
    function show(scene) {
        const { slice, state } = (shown = scene);
        const around = (/** @type {number} */ span) =>
            scaledRange(timeline, rangeOfSpan(timeline, span), SPAN_CONTEXT_FACTOR);
        range = slice.range || (slice.span < 0 ? wholeRun(timeline) : around(slice.span));
        size = `${frame.clientWidth} ${frame.clientHeight}`;
        const row = chosenRow(timeline, scene, range);
        const isLong = range.to - range.from > LONGEST_STACK_CHART;
        const isHeat = state.detail ? state.detail === "heat" : isLong;
        part("heat-map").hidden = !isHeat;
        part("stack-chart").hidden = isHeat;
        part("show-heat").setAttribute("aria-pressed", String(isHeat));
        part("show-stacks").setAttribute("aria-pressed", String(!isHeat));
        tracks.show(scene, range, row.track);
        const note = isHeat ? heat.show(scene, range) : stacks.show(scene, range, row.track);
        part("detail-note").textContent =
            note || `${row.name} ${row.id}. Drag, or double-click a call, to zoom in; 0 zooms out.`;
    }

    for (const detail of ["heat", "stacks"]) {
        part(`show-${detail}`).addEventListener("click", () => store.change({ detail }));
    }
    followZoom(store, timeline, frame, () => range, [tracks, stacks, heat]);
    frame.addEventListener("keydown", (event) => {
        const step = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
        if (!step || !shown || event.target === part("stack-chart")) return;
        event.preventDefault();
        const rows = trackRows(shown.slice.filter).filter(({ track }) => track >= 0);
        const next = rows[rows.indexOf(chosenRow(timeline, shown, range)) + step];
        if (next) store.change({ track: String(next.track) }, "track");
    });
    new ResizeObserver(() => {
        const isResized = size !== `${frame.clientWidth} ${frame.clientHeight}`;
        if (shown && frame.clientWidth && isResized) show(shown);
    }).observe(frame);
    return show;
}
