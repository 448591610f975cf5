/* Follows the memory in use through a timeline's events. */

import { oncePer } from "./once.js";

/**
 * For each of so many equal steps, the moment at which most memory was held, and how much of it
 * each group of samples had. So no spike is lost, however brief.
 * @param {import("./timeline.js").Timeline} timeline
 * @param {Int8Array} groups each sample's, or NO_LAYER
 * @param {number} groupCount
 * @param {number} steps
 */
export function memoryOverTime(timeline, groups, groupCount, steps) {
    const { times, samples, values } = allChanges(timeline);
    const held = new Float64Array(steps * groupCount);
    const moments = new Float64Array(steps);
    const now = new Float64Array(groupCount);
    const length = (timeline.end - timeline.start) / steps;
    for (let step = 0, i = 0, total = 0; step < steps; step++) {
        let most = total;
        held.set(now, step * groupCount);
        moments[step] = timeline.start + step * length;
        for (; times[i] < timeline.start + (step + 1) * length; i++) {
            const group = groups[samples[i]];
            if (group >= 0) now[group] += values[i];
            if (group >= 0) total += values[i];
            if (times[i + 1] === times[i] || total <= most) continue;
            most = total;
            held.set(now, step * groupCount);
            moments[step] = times[i];
        }
    }
    return { held, moments };
}

/* The events of all tracks, in time order. */
export const allChanges = oncePer((/** @type {import("./timeline.js").Timeline} */ { tracks }) => {
    if (tracks.length === 1) return tracks[0];
    const joined = (/** @type {"times" | "samples" | "values"} */ field) =>
        tracks.flatMap((track) => Array.from(track[field]));
    const [times, samples, values] = [joined("times"), joined("samples"), joined("values")];
    const order = [...times.keys()].sort((a, b) => times[a] - times[b]);
    return {
        times: Float64Array.from(order, (i) => times[i]),
        samples: Int32Array.from(order, (i) => samples[i]),
        values: Float64Array.from(order, (i) => values[i]),
    };
});
