/* Memory over time by who held it, above a flame graph of one moment, or of a range's growth. */

import { clearCanvas } from "../canvas.js";
import { byId, element, part, swatch } from "../dom.js";
import { Flame } from "../flame/flame.js";
import { NO_LAYER } from "../model/load.js";
import { allChanges } from "../model/memory.js";
import { withOwnCodeOnly } from "../model/own_code.js";
import { ALL_FUNCTIONS, TO_CALLEES, pathOf } from "../model/tree.js";
import { Band, followPointer } from "./gestures.js";
import { MemoryChart } from "./memory_chart.js";
import { AXIS_HEIGHT, TimeScale, wholeRun } from "./range.js";

/**
 * @typedef {import("../main.js").Scene} Scene
 * @typedef {import("../model/timeline.js").Timeline} Timeline
 * @typedef {import("../model/filter.js").Filter} Filter
 */

/* From Paul Tol's "light" scheme, as in the flame graphs. The last is for all other holders. */
const HOLDER_COLORS = ["#77aadd", "#ee8866", "#44bb99", "#eedd88", "#ffaabb", "#99ddff", "#bbbbbb"];
const AMOUNT_COLUMN = 64;
const GRID_LINES = 4;
const KEY_STEP_SHARE = 0.02;

/**
 * Groups the samples by the innermost function of the user's own, and names those that held most.
 * @param {Filter} filter
 * @param {Timeline} timeline
 */
function chiefHolders({ profile, passes }, timeline) {
    const { starts, frameFunctions, functions } = withOwnCodeOnly(profile);
    const holderOf = (/** @type {number} */ sample) =>
        starts[sample + 1] > starts[sample] ? frameFunctions[starts[sample + 1] - 1] : -1;
    const [held, most] = [new Float64Array(functions.length), new Float64Array(functions.length)];
    const { samples, values } = allChanges(timeline);
    samples.forEach((sample, i) => {
        const holder = holderOf(sample);
        if (!passes[sample] || holder < 0) return;
        most[holder] = Math.max(most[holder], (held[holder] += values[i]));
    });
    const chief = [...most.keys()]
        .filter((holder) => most[holder])
        .sort((a, b) => most[b] - most[a])
        .slice(0, HOLDER_COLORS.length - 1)
        .sort((a, b) => held[b] - held[a]); // what lasts lies at the bottom
    const holders = chief.map((index, i) => ({
        name: functions[index].name,
        color: HOLDER_COLORS[i],
    }));
    holders.push({ name: "others", color: HOLDER_COLORS[HOLDER_COLORS.length - 1] });
    const groups = Int8Array.from(passes, (isLeft, sample) => {
        const group = chief.indexOf(holderOf(sample));
        return isLeft ? (group < 0 ? chief.length : group) : NO_LAYER;
    });
    return { groups, holders };
}

class MemoryView {
    /**
     * @param {import("../state.js").Store} store
     * @param {Timeline} timeline
     */
    constructor(store, timeline) {
        this.store = store;
        this.timeline = timeline;
        this.frame = part("memory-chart");
        this.canvas = byId("memory-canvas", HTMLCanvasElement);
        this.band = new Band("dragged");
        this.scale = new TimeScale(wholeRun(timeline), 0, 1);
        /** @type {Scene | null} */
        this.scene = null;
        /** @type {{filter: Filter, chart: MemoryChart} | null} */
        this.shown = null;
        this.flame = new Flame(part("memory-flame"), TO_CALLEES, (node, selected) =>
            store.change({ zoom: pathOf(node), selected })
        );

        this.frame.append(this.band.element);
        followPointer(store, timeline, this);
        this.frame.addEventListener("keydown", ({ key }) => {
            const step = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
            const x = this.scale.xOf(this.scene?.slice.range?.to ?? timeline.end);
            if (step) this.click(x + step * KEY_STEP_SHARE * this.scale.width);
        });
        new ResizeObserver(() => this.scene && this.paint(this.scene)).observe(this.frame);
    }

    /** @param {Scene} scene */
    show(scene) {
        this.scene = scene;
        this.paint(scene);
        this.flame.show(scene, ALL_FUNCTIONS, scene.state.zoom);
    }

    /** @param {Scene} scene */
    paint({ slice: { filter } }) {
        const { timeline } = this;
        if (!this.frame.clientWidth) return;
        const scale = new TimeScale(wholeRun(timeline), AMOUNT_COLUMN, this.frame.clientWidth);
        if (this.shown?.filter !== filter || scale.width !== this.scale.width) {
            const { groups, holders } = chiefHolders(filter, timeline);
            const chart = new MemoryChart(filter, timeline, groups, holders, scale.width);
            this.shown = { filter, chart };
            this.showKey(chart);
        }
        this.scale = scale;
        const { chart } = this.shown;
        const surface = clearCanvas(this.canvas, this.frame.clientWidth, this.frame.clientHeight);
        const { pen, colors } = surface;
        const area = new DOMRect(scale.left, 6, scale.width, surface.height - AXIS_HEIGHT - 6);
        const gap = 2 ** Math.ceil(Math.log2(chart.full / (GRID_LINES + 1)));
        for (let bytes = 0; bytes <= chart.full; bytes += gap) {
            const y = Math.round(area.bottom - (bytes / chart.full) * area.height);
            const text = chart.format(bytes);
            pen.fillStyle = colors.rule;
            pen.fillRect(area.x, y, area.width, 1);
            pen.fillStyle = colors.muted;
            pen.fillText(text, area.x - 6 - pen.measureText(text).width, y);
        }
        chart.paint(surface, area);
        scale.paintAxis(surface, area.bottom);
        this.preview(null);
    }

    /** @param {MemoryChart} chart */
    showKey({ holders, held, residentPeak }) {
        const present = holders.filter((_, group) =>
            held.some((bytes, at) => bytes && at % holders.length === group)
        );
        const entries = present.map(({ name, color }) =>
            Object.assign(element("span", "", swatch(color), name), { title: name })
        );
        if (residentPeak) entries.push(element("span", "", element("span", "line"), "resident"));
        part("holders").replaceChildren(...entries);
    }

    /** @param {number} x */
    timeAt(x) {
        return this.scale.timeAt(x);
    }

    /** @param {import("../model/durations.js").TimeRange | null} dragged */
    preview(dragged) {
        const chosen = this.scene?.slice.range || null;
        const isMoment = chosen?.from === 0;
        const shown = chosen && isMoment ? { from: chosen.to, to: chosen.to } : chosen;
        this.band.show(this.scale, dragged || shown);
    }

    /** @param {number} x */
    click(x) {
        const chart = this.shown?.chart;
        if (chart) this.store.change({ range: chart.rangeUntil(chart.stepAt(x - AMOUNT_COLUMN)) });
    }

    /** @param {number} x */
    describe(x) {
        const chart = this.shown?.chart;
        return chart && x >= AMOUNT_COLUMN ? chart.describe(chart.stepAt(x - AMOUNT_COLUMN)) : null;
    }
}

/**
 * @param {import("../state.js").Store} store
 * @param {import("../model/profile.js").Profile} profile
 * @returns {import("../main.js").View}
 */
export function memoryView(store, profile) {
    const view = new MemoryView(store, /** @type {Timeline} */ (profile.timeline));
    return (scene) => view.show(scene);
}
