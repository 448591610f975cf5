/* The length over which the spans of a key are slow. */

import { exactDuration, parseDuration } from "./durations.js";
import { keyTest, spanOfChains, spansByKey } from "./spans.js";

/**
 * @typedef {import("./timeline.js").Timeline} Timeline
 * @typedef {{key: string, length: number}} Threshold as in -slower_than=KEY=DURATION
 */

/* Slow spans are looked for among this share of the longest. */
const LONGEST_SHARE = 0.5;
const DISTINCTLY_LONGER = 2;
const USUAL_SLOW_SHARE = 0.01;

/**
 * Where the slow spans begin: at the widest gap among the longer ones, or else at the longest 1%.
 * @param {Timeline} timeline
 * @param {string} key
 * @returns {Threshold}
 */
export function suggestThreshold(timeline, key) {
    const sorted = spansByKey(timeline).get(key) || [];
    const lengths = sorted.map((span) => Math.max(timeline.spans.lengths[span], 1));
    let [slowCount, widest] = [Math.ceil(USUAL_SLOW_SHARE * lengths.length), DISTINCTLY_LONGER];
    for (let count = 1; count <= LONGEST_SHARE * lengths.length; count++) {
        const ratio = lengths[count - 1] / lengths[count];
        if (ratio > widest) [slowCount, widest] = [count, ratio];
    }
    const [slow, rest = slow / DISTINCTLY_LONGER] = lengths.slice(slowCount - 1, slowCount + 1);
    const middle = Math.sqrt(slow * rest);
    const rounded = [1, 2, 3].map((digits) => Number(middle.toPrecision(digits)));
    return { key, length: rounded.find((length) => rest < length && length < slow) || rest };
}

/**
 * @param {Timeline} timeline
 * @param {string} text
 * @returns {Threshold | null} null also if no span has its key
 */
export function parseThreshold(timeline, text) {
    const [, key, duration = ""] = /^(.*)=(.*)$/s.exec(text) || [];
    const length = parseDuration(duration);
    return length >= 0 && spansByKey(timeline).has(key) ? { key, length } : null;
}

/** @param {Threshold} threshold */
export function thresholdText({ key, length }) {
    return `${key}=${exactDuration(length)}`;
}

/**
 * The chains with a span of the key that is over the threshold, or with one that is not.
 * @param {Timeline} timeline
 * @param {Threshold} threshold
 * @param {boolean} isSlow
 */
export function chainsBySpeed(timeline, { key, length }, isSlow) {
    const { lengths } = timeline.spans;
    const hasKey = keyTest(timeline, key);
    return spanOfChains(timeline, (span) => hasKey(span) && lengths[span] > length === isSlow);
}
