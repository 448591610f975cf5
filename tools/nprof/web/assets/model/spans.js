/* Spans: a label's value, from when it was set until it changed. Only those that a sample fell in
 * are known. */

import { oncePer } from "./once.js";

/** @typedef {import("./timeline.js").Timeline} Timeline */

/* The spans of each key, the longest first. */
export const spansByKey = oncePer((/** @type {Timeline} */ { spans, spanTexts }) => {
    /** @type {Map<string, number[]>} */
    const byKey = new Map();
    spans.tracks.forEach((track, span) => {
        if (track < 0) return;
        const key = spanTexts[spans.keys[span]];
        if (!byKey.has(key)) byKey.set(key, []);
        byKey.get(key)?.push(span);
    });
    for (const list of byKey.values()) list.sort((a, b) => spans.lengths[b] - spans.lengths[a]);
    return new Map([...byKey].sort((a, b) => b[1].length - a[1].length));
});

/**
 * For each chain, the span in it that `isWanted`, plus 1; or 0.
 * @param {Timeline} timeline
 * @param {(span: number) => boolean} isWanted
 */
export function spanOfChains({ linkSpans, linkNexts }, isWanted) {
    const found = new Int32Array(linkSpans.length + 1);
    linkSpans.forEach((span, link) => {
        found[link + 1] = isWanted(span) ? span + 1 : found[linkNexts[link]];
    });
    return found;
}

/**
 * Tells the spans of a key. Those that are not shown have none, whatever their number says.
 * @param {Timeline} timeline
 * @param {string} key
 * @returns {(span: number) => boolean}
 */
export function keyTest({ spans: { tracks, keys }, spanTexts }, key) {
    const number = spanTexts.indexOf(key);
    return (span) => tracks[span] >= 0 && keys[span] === number;
}

/**
 * Calls `visit` for each event that fell in a wanted span, if its sample passes.
 * @param {Timeline} timeline
 * @param {Uint8Array} passes
 * @param {(span: number) => boolean} isWanted
 * @param {(span: number, sample: number, value: number) => void} visit
 */
export function visitSpanEvents(timeline, passes, isWanted, visit) {
    const spans = spanOfChains(timeline, isWanted);
    for (const { chains, samples, values } of timeline.tracks) {
        for (let i = 0; i < chains.length; i++) {
            const found = spans[chains[i]];
            if (found && passes[samples[i]]) visit(found - 1, samples[i], values[i]);
        }
    }
}

/**
 * "route=/search"
 * @param {Timeline} timeline
 * @param {number} span
 */
export function spanName({ spans, spanTexts }, span) {
    return `${spanTexts[spans.keys[span]]}=${spanTexts[spans.values[span]]}`;
}
