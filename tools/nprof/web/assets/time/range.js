/* The stretch of time that the reader has chosen, and where times lie on the screen. */

import { exactDuration, formatMoment, roundLength } from "../model/durations.js";

/**
 * @typedef {import("../model/durations.js").TimeRange} TimeRange
 * @typedef {import("../model/timeline.js").Timeline} Timeline
 */

export const AXIS_HEIGHT = 16;
const LEAST_LABEL_GAP = 90;
const RANGE_DIGITS = 3; // a range's ends are rounded to a thousandth of its length or finer
const SHORTEST_RANGE_TICKS = 10;
const EARLIEST_DATE = Date.UTC(2000, 0); // before this, times count from boot, as perf's do

/**
 * @param {Timeline} timeline
 * @returns {TimeRange}
 */
export function wholeRun({ start, end }) {
    return { from: start, to: end };
}

/**
 * @param {Timeline} timeline
 * @param {number} span
 * @returns {TimeRange}
 */
export function rangeOfSpan({ spans }, span) {
    return { from: spans.starts[span], to: spans.starts[span] + spans.lengths[span] };
}

/**
 * The range scaled about a time in it, and moved so as to lie within the run.
 * @param {Timeline} timeline
 * @param {TimeRange} range
 * @param {number} factor
 * @returns {TimeRange}
 */
export function scaledRange(timeline, { from, to }, factor, fixed = (from + to) / 2) {
    const { start, end, tick } = timeline;
    const least = SHORTEST_RANGE_TICKS * tick;
    const length = Math.min(Math.max((to - from) * factor, least), end - start);
    const wanted = fixed - (length * (fixed - from)) / (to - from || 1);
    const left = Math.min(Math.max(wanted, start), end - length);
    return { from: left, to: left + length };
}

/**
 * The range for the URL, as -range takes it; "" for the whole run.
 * @param {Timeline} timeline
 * @param {TimeRange} range
 */
export function rangeText({ start, end, tick }, { from, to }) {
    const unit = Math.max(10 ** (Math.floor(Math.log10(to - from)) - RANGE_DIGITS + 1), tick);
    const [left, right] = [Math.floor(from / unit) * unit, Math.ceil(to / unit) * unit];
    const ends = [left > start ? exactDuration(left) : "", right < end ? exactDuration(right) : ""];
    return ends.some(Boolean) ? ends.join(":") : "";
}

/**
 * A moment from the start of the run, and on the clock, if that is known, to look up in a log.
 * @param {Timeline} timeline
 * @param {number} time
 * @param {number} precision
 */
export function describeMoment({ originMilliseconds }, time, precision) {
    const date = new Date(originMilliseconds + time / 1e6);
    const clock = date.toISOString().replace("T", " ").replace("Z", " UTC");
    return [`At ${formatMoment(time, precision)}`, originMilliseconds < EARLIEST_DATE ? "" : clock];
}

/* Lays a range out from left to right. */
export class TimeScale {
    /**
     * @param {TimeRange} range
     * @param {number} left
     * @param {number} right
     */
    constructor(range, left, right) {
        this.range = range;
        this.left = left;
        this.right = right;
        this.width = Math.max(Math.round(right - left), 1);
        this.pixel = (range.to - range.from) / this.width;
    }

    /**
     * A time outside the range is at its edge.
     * @param {number} time
     */
    xOf(time) {
        const x = this.left + (time - this.range.from) / this.pixel;
        return Math.min(Math.max(x, this.left), this.right);
    }

    /** @param {number} x */
    timeAt(x) {
        return this.range.from + Math.min(Math.max(x - this.left, 0), this.width) * this.pixel;
    }

    /**
     * @param {import("../canvas.js").Surface} surface
     * @param {number} top
     */
    paintAxis({ pen, colors }, top) {
        const step = roundLength(LEAST_LABEL_GAP * this.pixel);
        for (
            let time = Math.ceil(this.range.from / step) * step;
            time < this.range.to;
            time += step
        ) {
            const [x, text] = [Math.round(this.xOf(time)), formatMoment(time, step)];
            pen.fillStyle = colors.rule;
            pen.fillRect(x, top, 1, AXIS_HEIGHT);
            pen.fillStyle = colors.muted;
            const fits = x + 4 + pen.measureText(text).width <= this.right;
            if (fits) pen.fillText(text, x + 4, top + AXIS_HEIGHT / 2 + 1);
        }
    }
}
