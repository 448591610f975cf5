/* The strip above every view: the load, or the memory, over the whole run. */

import { clearCanvas } from "../canvas.js";
import { byId, element, part, swatch } from "../dom.js";
import { formatDuration, formatMoment } from "../model/durations.js";
import { LAYER_COUNT, LAYER_NAMES, MARKED, loadOverTime } from "../model/load.js";
import { spanName } from "../model/spans.js";
import { Band, followPointer, followZoom } from "./gestures.js";
import { formatThreads, loadFigures, paintLoad, peakLoad, sceneLayers } from "./load_paint.js";
import { MemoryChart } from "./memory_chart.js";
import { AXIS_HEIGHT, TimeScale, describeMoment, rangeOfSpan, wholeRun } from "./range.js";
import { describeStall, stallGroups, stallsOf, stateShowing } from "./stalls.js";

/**
 * @typedef {import("../main.js").Scene} Scene
 * @typedef {import("../model/timeline.js").Timeline} Timeline
 * @typedef {import("../state.js").Store} Store
 */

const STRIP_HEIGHT = 62;
const STALL_LANE = 8;
const NARROWEST_STALL = 3;
/* With fewer samples in a step, the strip shows the noise of sampling and not the load. */
const LEAST_PERIODS_IN_STEP = 4;

/**
 * What the slice is narrowed to, each with the choices that undo it.
 * @param {Timeline} timeline
 * @param {Scene} scene
 * @returns {[string, Partial<import("../state.js").State>][]}
 */
function narrowings(timeline, { slice: { range, span, threshold }, state }) {
    /** @type {ReturnType<typeof narrowings>} */
    const found = [];
    if (range) {
        const length = range.to - range.from;
        const [from, to] = [range.from, range.to].map((time) => formatMoment(time, length / 100));
        const isMoment = timeline.isMemory && !range.from;
        const what = timeline.isMemory ? "Growth from " : "";
        const stretch = `${what}${from} to ${to} (${formatDuration(length)})`;
        found.push([isMoment ? `Held at ${to}` : stretch, { range: "" }]);
    }
    if (span >= 0) {
        const length = formatDuration(timeline.spans.lengths[span]);
        found.push([`${spanName(timeline, span)} (${length})`, { span: "" }]);
    }
    if (threshold) {
        const slow = `${threshold.key} ${state.side === "before" ? "within" : "over"}`;
        const against = state.side === "change" ? ", against the rest" : "";
        const text = `${slow} ${formatDuration(threshold.length)}${against}`;
        found.push([text, { slower: "", side: "change" }]);
    }
    return found;
}

class Strip {
    /**
     * @param {Store} store
     * @param {Timeline} timeline
     */
    constructor(store, timeline) {
        this.store = store;
        this.timeline = timeline;
        this.frame = part("strip-chart");
        this.canvas = byId("strip-canvas", HTMLCanvasElement);
        this.scale = new TimeScale(wholeRun(timeline), 0, 1);
        this.chosen = new Band("chosen");
        this.span = new Band("span");
        /** @type {Scene | null} */
        this.scene = null;
        /** @type {unknown[]} what the canvas was painted from */
        this.painted = [];
        this.loads = new Float64Array();
        /** @type {MemoryChart | null} */
        this.memory = null;
        /** @type {import("./stalls.js").Stall[]} */
        this.stalls = [];
        /** @type {import("../model/filter.js").Filter | null} that left those stalls */
        this.filter = null;

        this.frame.append(this.chosen.element, this.span.element);
        followPointer(store, timeline, this);
        const shownRange = () => this.scene?.slice.range || wholeRun(timeline);
        followZoom(store, timeline, this.frame, shownRange, [this]);
        new ResizeObserver(() => this.scene && this.show(this.scene)).observe(this.frame);
    }

    /** @param {Scene} scene */
    show(scene) {
        const { timeline, frame } = this;
        const { slice } = scene;
        this.scene = scene;
        if (!frame.clientWidth) return;
        const layers = sceneLayers(scene);
        const inputs = [layers, frame.clientWidth, document.documentElement.dataset.theme];
        if (inputs.some((input, i) => input !== this.painted[i])) {
            this.scale = new TimeScale(wholeRun(timeline), 0, frame.clientWidth);
            if (slice.filter !== this.filter) this.listStalls(slice.filter);
            this.paint(scene, layers);
            this.painted = inputs;
        }
        this.preview(null);
        this.span.show(this.scale, slice.span < 0 ? null : rangeOfSpan(timeline, slice.span));
        const chips = narrowings(timeline, scene).map(([text, undoing]) => {
            const chip = element("button", "chip narrowing", element("span", "", text), "×");
            chip.title = `${text}\nClick to undo`;
            chip.addEventListener("click", () => this.store.change(undoing));
            return chip;
        });
        const hint = timeline.isMemory ? "Click for a moment, or drag" : "Drag to choose a range";
        part("narrowings").replaceChildren(...(chips.length ? chips : [hint]));
    }

    /** @param {import("../model/filter.js").Filter} filter */
    listStalls(filter) {
        this.filter = filter;
        this.stalls = stallsOf(filter);
        const chips = stallGroups(filter).map((group) => {
            const [{ name, detail, from, to }] = group;
            const count = group.length > 1 ? `${group.length} × up to ` : "";
            const figures = element("span", "muted", count + formatDuration(to - from));
            const chip = element("button", "chip stall", element("span", "", name), figures);
            if (detail) chip.append(element("span", "", `in ${detail}`));
            chip.title = `${name}\nClick to see the longest, and again for the next`;
            let clicks = 0;
            chip.addEventListener("click", () =>
                this.store.change(stateShowing(this.timeline, group[clicks++ % group.length]))
            );
            return chip;
        });
        const title = chips.length ? [element("span", "", swatch("var(--stall)"), "Stalls")] : [];
        part("stalls").replaceChildren(...title, ...chips);
    }

    /**
     * @param {Scene} scene
     * @param {Int8Array} layers
     */
    paint({ slice }, layers) {
        const { timeline, scale } = this;
        const surface = clearCanvas(this.canvas, scale.width, STRIP_HEIGHT);
        const { pen, colors } = surface;
        const top = timeline.stallRows.length ? STALL_LANE : 0;
        const area = new DOMRect(0, top, scale.width, STRIP_HEIGHT - AXIS_HEIGHT - top);
        pen.fillStyle = colors.panel;
        pen.fillRect(area.x, area.y, area.width, area.height);
        scale.paintAxis(surface, area.bottom);
        if (timeline.isMemory) {
            const holders = [colors.marked, colors.running].map((color) => ({ name: "", color }));
            const groups = layers.map((layer) => Math.min(layer, MARKED + 1));
            const chart = new MemoryChart(slice.filter, timeline, groups, holders, scale.width);
            chart.paint(surface, area);
            const meaning = timeline.start ? "of growth" : "in use"; // -range leaves only changes
            const resident = chart.residentPeak
                ? `, ${chart.format(chart.residentPeak)} resident`
                : "";
            part("load").replaceChildren(`Up to ${chart.format(chart.peak)} ${meaning}${resident}`);
            this.memory = chart;
            return;
        }
        const most = (timeline.end - timeline.start) / (LEAST_PERIODS_IN_STEP * timeline.period);
        const steps = Math.max(Math.floor(Math.min(scale.width, most)), 1);
        const loads = (this.loads = loadOverTime(timeline, layers, scale.range, steps));
        const peak = peakLoad(loads, slice.filter.profile);
        paintLoad(surface, loads, area, peak);
        pen.fillStyle = colors.stall;
        for (const { from, to } of this.stalls) {
            const width = Math.max(scale.xOf(to) - scale.xOf(from), NARROWEST_STALL - 1);
            pen.fillRect(scale.xOf(from), 1, width, STALL_LANE - 3);
        }
        const present = LAYER_NAMES.filter((_, layer) =>
            loads.some((load, at) => load && at % LAYER_COUNT === layer)
        );
        const key = present.map((name) => element("span", "", swatch(`var(--${name})`), name));
        part("load").replaceChildren(element("span", "", `Up to ${formatThreads(peak)}`), ...key);
    }

    /** @param {number} x */
    timeAt(x) {
        return this.scale.timeAt(x);
    }

    /** @param {import("../model/durations.js").TimeRange | null} dragged */
    preview(dragged) {
        this.chosen.show(this.scale, dragged || this.scene?.slice.range || null);
    }

    /** @param {number} x */
    stallAt(x) {
        const [from, to] = [this.timeAt(x - NARROWEST_STALL), this.timeAt(x + NARROWEST_STALL)];
        return this.stalls.find((stall) => stall.from <= to && from <= stall.to);
    }

    /** @param {number} x */
    click(x) {
        const { memory, store } = this;
        const stall = this.stallAt(x);
        if (stall) store.change(stateShowing(this.timeline, stall));
        else store.change({ range: memory ? memory.rangeUntil(memory.stepAt(x)) : "" });
    }

    /**
     * @param {number} x
     * @returns {[string, string, [string, string][]] | null}
     */
    describe(x) {
        const { memory, scene, scale, loads } = this;
        const stall = this.stallAt(x);
        if (stall && scene) return describeStall(scene.profile, stall);
        if (memory) return memory.describe(memory.stepAt(x));
        const step = Math.floor(((x / scale.width) * loads.length) / LAYER_COUNT);
        const [moment, clock] = describeMoment(this.timeline, this.timeAt(x), scale.pixel);
        return [moment, clock, loadFigures(loads, step, formatThreads)];
    }
}

/**
 * @param {import("../model/profile.js").Profile} profile
 * @param {Store} store
 * @returns {import("../main.js").View}
 */
export function setUpStrip({ timeline }, store) {
    if (!timeline) return () => {};
    part("strip").hidden = false;
    const strip = new Strip(store, timeline);
    return (scene) => strip.show(scene);
}
