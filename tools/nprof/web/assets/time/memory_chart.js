/* Memory in use over time, stacked by group, with resident memory as a line. */

import { formatAmount } from "../model/format.js";
import { memoryOverTime } from "../model/memory.js";
import { labelOf } from "../model/profile.js";
import { exactDuration } from "../model/durations.js";
import { describeMoment } from "./range.js";

/**
 * @typedef {import("../model/timeline.js").Timeline} Timeline
 * @typedef {{name: string, color: string}} Holder
 */

const HEADROOM = 1.05;
const POINTER_REACH = 3; // pixels

/**
 * The resident memory, during each step, of the processes that the filter has left.
 * @param {import("../model/filter.js").Filter} filter
 * @param {Timeline} timeline
 * @param {number} steps
 */
function residentOverTime({ profile, passes, isActive }, { resident, start, end }, steps) {
    const left = new Set();
    passes.forEach((isLeft, sample) => isLeft && left.add(labelOf(profile, sample, "process_id")));
    const stepOf = (/** @type {number} */ time) =>
        Math.min(Math.max(Math.floor(((time - start) / (end - start)) * steps), 0), steps - 1);
    /** @type {Map<number, number[][]>} */
    const byProcess = new Map();
    for (const [time, process, bytes] of resident) {
        if (isActive && !left.has(String(process)) && !left.has("")) continue;
        if (!byProcess.has(process)) byProcess.set(process, []);
        byProcess.get(process)?.push([stepOf(time), bytes]);
    }
    const sums = new Float64Array(steps);
    for (const points of byProcess.values()) {
        let [step, now] = points[0];
        let most = now;
        for (const [next, bytes] of points) {
            for (; step < next; step++, most = now) sums[step] += most;
            most = Math.max(most, (now = bytes));
        }
        sums[step] += most;
    }
    return sums;
}

export class MemoryChart {
    /**
     * @param {import("../model/filter.js").Filter} filter
     * @param {Timeline} timeline
     * @param {Int8Array} groups each sample's holder
     * @param {Holder[]} holders
     * @param {number} steps
     */
    constructor(filter, timeline, groups, holders, steps) {
        this.timeline = timeline;
        this.units = filter.profile.types[timeline.type].units;
        this.holders = holders;
        this.steps = steps;
        const { held, moments } = memoryOverTime(timeline, groups, holders.length, steps);
        this.held = held;
        this.moments = moments;
        this.totals = moments.map((_, step) => this.heldAt(step).reduce((a, b) => a + b, 0));
        this.resident = residentOverTime(filter, timeline, steps);
        this.peak = Math.max(...this.totals);
        this.residentPeak = Math.max(...this.resident);
        /* The bytes that fill the chart's height. */
        this.full = HEADROOM * Math.max(this.peak, this.residentPeak, 1);
    }

    /** @param {number} step */
    heldAt(step) {
        return this.held.subarray(step * this.holders.length, (step + 1) * this.holders.length);
    }

    /** @param {number} bytes */
    format(bytes) {
        return formatAmount(bytes, this.units);
    }

    /**
     * @param {import("../canvas.js").Surface} surface
     * @param {DOMRect} area one pixel for each step
     */
    paint({ pen, colors }, area) {
        const scale = area.height / this.full;
        const heights = new Float64Array(this.steps);
        this.holders.forEach(({ color }, group) => {
            pen.fillStyle = color;
            for (let step = 0; step < this.steps; step++) {
                const height = Math.max(this.held[step * this.holders.length + group], 0) * scale;
                heights[step] += height;
                if (height) pen.fillRect(area.x + step, area.bottom - heights[step], 1, height);
            }
        });
        pen.strokeStyle = colors.text;
        pen.beginPath();
        this.resident.forEach((bytes, step) => {
            const y = area.bottom - bytes * scale;
            if (bytes && this.resident[step - 1]) pen.lineTo(area.x + step, y);
            else pen.moveTo(area.x + step, y);
        });
        pen.stroke();
    }

    /**
     * The highest step near a place, so that a thin spike is easy to point at.
     * @param {number} x from the chart's left
     */
    stepAt(x) {
        const under = Math.min(Math.max(Math.floor(x), 0), this.steps - 1);
        let best = under;
        for (let step = under - POINTER_REACH; step <= under + POINTER_REACH; step++) {
            if (this.totals[step] > this.totals[best]) best = step;
        }
        return best;
    }

    /**
     * The range that shows who held the memory of a step.
     * @param {number} step
     */
    rangeUntil(step) {
        const { tick } = this.timeline;
        return `:${exactDuration((Math.floor(this.moments[step] / tick) + 1) * tick)}`;
    }

    /**
     * @param {number} step
     * @returns {[string, string, [string, string][]]}
     */
    describe(step) {
        const { timeline, holders } = this;
        const precision = (timeline.end - timeline.start) / this.steps;
        const [moment, clock] = describeMoment(timeline, this.moments[step], precision);
        /** @type {[string, number][]} */
        const amounts = [
            ["Resident", this.resident[step]],
            ["In use", this.totals[step]],
        ];
        this.heldAt(step).forEach((bytes, group) => amounts.push([holders[group].name, bytes]));
        const shown = amounts.filter(([name, bytes]) => name && bytes);
        return [moment, clock, shown.map(([name, bytes]) => [name, this.format(bytes)])];
    }
}
