/* One thread's stacks in time order. Samples in a row that share a call make one box. */

import { clearCanvas } from "../canvas.js";
import { element } from "../dom.js";
import { fitName } from "../flame/fit_name.js";
import { formatDuration, formatMoment } from "../model/durations.js";
import { NO_LAYER, WAITING, sampleStates } from "../model/load.js";
import { ownFunctions } from "../model/own_code.js";
import { spanOfChains } from "../model/spans.js";
import { eventsNear } from "../model/timeline.js";
import { Band, chooseRange, followPointer } from "./gestures.js";
import { TimeScale } from "./range.js";
import { NAME_COLUMN } from "./tracks.js";

/**
 * @typedef {import("../main.js").Scene} Scene
 * @typedef {import("../model/timeline.js").Timeline} Timeline
 * @typedef {import("../model/durations.js").TimeRange} TimeRange
 *
 * @typedef {object} Call
 * @property {number} function
 * @property {number} from
 * @property {number} to
 * @property {number} waiting the time of its samples that waited
 */

const CALL_HEIGHT = 17;
const JOINED_PERIODS = 3; // a longer gap between samples is drawn as one
const JOINED_PIXELS = 6;
const LEADING_SHARE = 0.3; // of what is drawn

/**
 * By depth, from left to right. Of the calls that lie within one pixel, only the first is kept.
 * @param {import("../model/slice.js").Slice} slice
 * @param {Timeline} timeline
 * @param {import("../model/timeline.js").Track} track
 * @param {TimeScale} scale
 */
function callsOverTime({ profile, filter, span }, timeline, track, { range, pixel }) {
    const { starts, frameFunctions } = profile;
    const { times, lengths, values, samples, chains } = track;
    const states = sampleStates(filter.profile);
    const inSpan = span < 0 ? null : spanOfChains(timeline, (found) => found === span);
    /** @type {Call[][]} */
    const rows = [];
    /** @type {Call[]} their waiting starts at minus that of the samples before */
    const open = [];
    let [depth, end, waiting, isCoarse] = [0, -Infinity, 0, false];
    const closeTo = (/** @type {number} */ shared) => {
        for (; depth > shared; depth--) {
            const call = open[depth - 1];
            const row = (rows[depth - 1] = rows[depth - 1] || []);
            if (end <= range.from || call.from >= range.to) continue;
            if (row.length && end - row[row.length - 1].to < pixel) continue;
            row.push({ ...call, to: end, waiting: waiting + call.waiting });
        }
    };
    const longestGap = Math.max(JOINED_PERIODS * timeline.period, JOINED_PIXELS * pixel);
    // Calls that reach beyond the range are followed a little further, to tell their length.
    const margin = range.to - range.from;
    const [first, last] = eventsNear(track, { from: range.from - margin, to: range.to + margin });
    for (let i = first; i < last; i++) {
        const sample = samples[i];
        if (states[sample] === NO_LAYER) continue;
        const isLeftOut = !filter.passes[sample] || (inSpan && !inSpan[chains[i]]);
        const isWindow = times[i] < timeline.coarseUntil && values[i] < lengths[i] / 2;
        if (isLeftOut || isWindow) {
            const isInSight = times[i] < range.to && times[i] + lengths[i] > range.from;
            if (isInSight && !isLeftOut) isCoarse = true;
            closeTo(0);
            continue;
        }
        let from = lengths[i] ? times[i] : times[i] - values[i];
        const root = starts[sample];
        const count = starts[sample + 1] - root;
        let shared = 0;
        if (from - end <= longestGap) {
            const most = Math.min(count, depth);
            while (shared < most && open[shared].function === frameFunctions[root + shared])
                shared++;
            // Timers are a little early or late, which would leave slits and overlaps.
            if (depth && from - end < timeline.period / 2) from = end;
        }
        closeTo(shared);
        for (; depth < count; depth++) {
            const call = (open[depth] = open[depth] || { function: 0, from, to: 0, waiting });
            call.function = frameFunctions[root + depth];
            call.from = from;
            call.waiting = -waiting;
        }
        end = Math.max(times[i] + lengths[i], from);
        if (states[sample] === WAITING) waiting += values[i];
    }
    closeTo(0);
    while (rows.length && !rows[rows.length - 1]?.length) rows.pop();
    return { rows, isCoarse };
}

/**
 * The last row in which one function of the user's has much of what is drawn. Above it there may be
 * a screenful of frameworks.
 * @param {import("../model/profile.js").Profile} profile
 * @param {Call[][]} rows
 * @param {TimeScale} scale
 */
function leadingDepth(profile, rows, scale) {
    const widthOf = (/** @type {Call} */ { from, to }) => scale.xOf(to) - scale.xOf(from);
    const least = LEADING_SHARE * (rows[0] || []).reduce((sum, call) => sum + widthOf(call), 0);
    const leads = rows.map((row) => {
        /** @type {Map<number, number>} */
        const widths = new Map();
        for (const call of row)
            widths.set(call.function, (widths.get(call.function) || 0) + widthOf(call));
        return [...widths].some(([index, width]) => ownFunctions(profile)[index] && width > least);
    });
    return Math.max(leads.lastIndexOf(true), 0);
}

export class StackChart {
    /**
     * @param {HTMLElement} frame scrolls
     * @param {import("../state.js").Store} store
     * @param {Timeline} timeline
     */
    constructor(frame, store, timeline) {
        this.frame = frame;
        this.store = store;
        this.timeline = timeline;
        this.canvas = element("canvas", "");
        this.band = new Band("dragged");
        this.content = element("div", "content", this.canvas, this.band.element);
        /** @type {Scene | null} */
        this.scene = null;
        this.scale = new TimeScale({ from: 0, to: 1 }, 0, 1);
        /** @type {Call[][]} */
        this.rows = [];
        this.leadingDepth = -1;

        frame.append(this.content);
        frame.addEventListener("scroll", () => this.paint());
        followPointer(store, timeline, this);
        this.canvas.addEventListener("dblclick", ({ offsetX, offsetY }) => {
            const call = this.callAt(offsetX, offsetY);
            if (call) chooseRange(store, timeline, call);
        });
    }

    /**
     * @param {Scene} scene
     * @param {TimeRange} range
     * @param {number} track
     * @returns {string} what is missing, or ""
     */
    show(scene, range, track) {
        const { frame, timeline } = this;
        this.scene = scene;
        this.scale = new TimeScale(range, NAME_COLUMN, frame.clientWidth);
        const found = callsOverTime(scene.slice, timeline, timeline.tracks[track], this.scale);
        const rows = (this.rows = found.rows);
        this.content.style.height = `${Math.max(rows.length * CALL_HEIGHT, frame.clientHeight)}px`;
        const depth = leadingDepth(scene.profile, rows, this.scale);
        const y = depth * CALL_HEIGHT - frame.scrollTop;
        if (depth !== this.leadingDepth && (y < 0 || y > (2 * frame.clientHeight) / 3)) {
            frame.scrollTop += y - frame.clientHeight / 3;
        }
        this.leadingDepth = depth;
        this.paint();
        if (found.isCoarse)
            return "Part of this range was kept too coarsely to put stacks in order.";
        return rows.length ? "" : "This thread has no samples in this range.";
    }

    paint() {
        const { clientWidth, clientHeight, scrollTop } = this.frame;
        if (!this.scene || !clientWidth) return;
        const { profile, matches, selected } = this.scene;
        const { pen, colors, font, opacity } = clearCanvas(this.canvas, clientWidth, clientHeight);
        const first = Math.floor(scrollTop / CALL_HEIGHT);
        this.rows.slice(first, first + clientHeight / CALL_HEIGHT + 2).forEach((row, i) => {
            const y = (first + i) * CALL_HEIGHT - scrollTop;
            for (const call of row) {
                const { name, color, module } = profile.functions[call.function];
                const left = Math.round(this.scale.xOf(call.from));
                const width = Math.round(this.scale.xOf(call.to)) - left;
                const isFaded = matches && !matches[call.function];
                pen.globalAlpha = isFaded ? 0.25 : opacity;
                pen.fillStyle = color;
                pen.fillRect(left, y, width > 2 ? width - 1 : Math.max(width, 1), CALL_HEIGHT - 1);
                pen.globalAlpha = 1;
                pen.strokeStyle = colors.text;
                if (call.function === selected) {
                    pen.strokeRect(left + 0.5, y + 0.5, Math.max(width - 2, 0), CALL_HEIGHT - 2);
                }
                if (width < 26) continue;
                pen.font = profile.modules[module].isPython ? `italic ${font}` : font;
                pen.fillStyle = isFaded ? colors.muted : colors.ink;
                pen.fillText(fitName(pen, name, width - 8), left + 4, y + CALL_HEIGHT / 2);
            }
        });
    }

    /** @param {number} x */
    timeAt(x) {
        return this.scale.timeAt(x);
    }

    /** @param {TimeRange | null} range */
    preview(range) {
        this.band.show(this.scale, range);
    }

    /**
     * @param {number} x
     * @param {number} y
     */
    callAt(x, y) {
        const row = this.rows[Math.floor((y + this.frame.scrollTop) / CALL_HEIGHT)];
        const time = this.timeAt(x);
        if (!row || x < NAME_COLUMN) return undefined;
        return row.find(
            ({ from, to }) => from <= time && time < Math.max(to, from + this.scale.pixel)
        );
    }

    /**
     * @param {number} x
     * @param {number} y
     */
    click(x, y) {
        const call = this.callAt(x, y);
        const selected = call && this.scene?.profile.functions[call.function].name;
        this.store.change({ selected: selected || "" });
    }

    /**
     * @param {number} x
     * @param {number} y
     * @returns {[string, string, [string, string][]] | null}
     */
    describe(x, y) {
        const call = this.callAt(x, y);
        if (!call || !this.scene) return null;
        const { functions, modules } = this.scene.profile;
        const { name, module } = functions[call.function];
        const { from, to } = this.scale.range;
        const mayGoOn = call.from <= 2 * from - to || call.to >= 2 * to - from;
        /** @type {[string, string][]} */
        const figures = [
            ["Seen for", (mayGoOn ? "at least " : "") + formatDuration(call.to - call.from)],
            ["From", formatMoment(Math.max(call.from, 0), this.scale.pixel)],
        ];
        if (call.waiting) figures.push(["Waiting", formatDuration(call.waiting)]);
        return [name, modules[module].name, figures];
    }
}
