/* Adds a timeline's events up in steps of time. */

import { roundLength } from "./durations.js";
import { oncePer } from "./once.js";
import { eventsNear } from "./timeline.js";

/**
 * @typedef {import("./durations.js").TimeRange} TimeRange
 * @typedef {import("./profile.js").Profile} Profile
 * @typedef {import("./timeline.js").Track} Track
 * @typedef {Omit<Track, "members" | "chains">} Events
 */

/* The layers of a chart of load, from the bottom. MARKED has the samples of the functions that were
 * searched for or selected, in any state. */
export const [MARKED, RUNNING, RUNNABLE, WAITING] = [0, 1, 2, 3];
export const LAYER_NAMES = ["marked", "running", "runnable", "waiting"];
export const LAYER_COUNT = LAYER_NAMES.length;
export const NO_LAYER = -1;

/* A long track is added up once in windows of this many periods, and then drawn from those. */
const PERIODS_IN_WINDOW = 10;
const LEAST_EVENTS_FOR_WINDOWS = 10000;
const EACH_LAYER = Int8Array.from(LAYER_NAMES.keys());

/* Each sample's layer when nothing is marked. Time that others waited for a thread has none. */
export const sampleStates = oncePer((/** @type {Profile} */ profile) => {
    const { labelSets, sampleLabels, timeline, types } = profile;
    const states = labelSets.map((set) => {
        const state = set.find(([key]) => key === "state")?.[1] || "";
        return Math.max(LAYER_NAMES.indexOf(state), RUNNING);
    });
    const times = timeline && !timeline.isMemory ? types[timeline.type].values : null;
    return Int8Array.from(sampleLabels, (set, sample) =>
        times && !times[sample] ? NO_LAYER : states[set]
    );
});

/**
 * Whether a filter leaves anything to draw over time.
 * @param {import("./filter.js").Filter} filter
 */
export function hasEvents({ profile, passes }) {
    const states = sampleStates(profile);
    return (profile.timeline?.tracks || []).some(({ members }) =>
        members.some((sample) => passes[sample] && states[sample] !== NO_LAYER)
    );
}

/**
 * Each sample's layer.
 * @param {import("./filter.js").Filter} filter
 * @param {Uint8Array | null} marked functions
 */
export function layersOf({ profile, passes }, marked) {
    const { starts, frameFunctions } = profile;
    const layers = sampleStates(profile).slice();
    for (let sample = 0; sample < layers.length; sample++) {
        if (!passes[sample]) layers[sample] = NO_LAYER;
        if (layers[sample] === NO_LAYER || !marked) continue;
        let frame = starts[sample];
        while (frame < starts[sample + 1] && !marked[frameFunctions[frame]]) frame++;
        if (frame < starts[sample + 1]) layers[sample] = MARKED;
    }
    return layers;
}

/**
 * @param {Float64Array} loads
 * @param {Events} track
 * @param {Int8Array} layers
 * @param {TimeRange} range
 */
function addLoad(loads, track, layers, range) {
    const { times, lengths, values, samples } = track;
    const steps = loads.length / LAYER_COUNT;
    const { from } = range;
    const scale = steps / (range.to - from);
    const [first, end] = eventsNear(track, range);
    for (let i = first; i < end; i++) {
        const layer = layers[samples[i]];
        if (layer < 0) continue;
        // A sample stands for the time that ends with it.
        const right = (times[i] + lengths[i] - from) * scale;
        const width = (lengths[i] || values[i]) * scale;
        const left = right - width;
        if (right <= 0 || left >= steps) continue;
        let step = left > 0 ? left | 0 : 0;
        if (left >= step && right <= step + 1) {
            loads[step * LAYER_COUNT + layer] += values[i] * scale;
            continue;
        }
        const height = (values[i] * scale) / width;
        for (; step < right && step < steps; step++) {
            const overlap = Math.min(right, step + 1) - Math.max(left, step);
            loads[step * LAYER_COUNT + layer] += height * overlap;
        }
    }
}

/**
 * An event for each window and layer, with the layer for its sample.
 * @param {Track} track
 * @param {Int8Array} layers
 * @param {TimeRange} range
 * @param {number} window
 * @returns {Events}
 */
function inWindows(track, layers, range, window) {
    const loads = new Float64Array(Math.round((range.to - range.from) / window) * LAYER_COUNT);
    addLoad(loads, track, layers, range);
    const count = loads.reduce((sum, load) => sum + Number(load > 0), 0);
    const [times, values] = [new Float64Array(count), new Float64Array(count)];
    const samples = new Int32Array(count);
    for (let at = 0, i = 0; i < count; at++) {
        if (!(loads[at] > 0)) continue;
        times[i] = range.from + Math.floor(at / LAYER_COUNT) * window;
        values[i] = loads[at] * window;
        samples[i++] = at % LAYER_COUNT;
    }
    return { times, values, samples, lengths: new Float64Array(count).fill(window), reach: window };
}

const windowsByTrack = oncePer(() => /** @type {Map<Track, Events>} */ (new Map()));

/**
 * The mean number of threads in each layer during each of so many equal steps.
 * @param {import("./timeline.js").Timeline} timeline
 * @param {Int8Array} layers
 * @param {TimeRange} range
 * @param {number} steps
 * @returns {Float64Array} step by step, LAYER_COUNT for each
 */
export function loadOverTime(timeline, layers, range, steps, tracks = timeline.tracks) {
    const loads = new Float64Array(steps * LAYER_COUNT);
    const window = roundLength(PERIODS_IN_WINDOW * timeline.period);
    const [first, end] = [Math.floor(timeline.start / window), Math.ceil(timeline.end / window)];
    const isCoarse = (range.to - range.from) / steps >= window;
    const known = windowsByTrack(layers);
    for (const track of tracks) {
        if (
            !isCoarse ||
            track.times.length < Math.max(LEAST_EVENTS_FOR_WINDOWS, 2 * (end - first))
        ) {
            addLoad(loads, track, layers, range);
            continue;
        }
        const whole = { from: first * window, to: end * window };
        const windows = known.get(track) || inWindows(track, layers, whole, window);
        known.set(track, windows);
        addLoad(loads, windows, EACH_LAYER, range);
    }
    return loads;
}
