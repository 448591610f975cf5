/* Draws each thread's state over time, its stalls and its spans, and answers the pointer. */

import { clearCanvas } from "../canvas.js";
import { element } from "../dom.js";
import { fitText } from "../flame/fit_name.js";
import { formatDuration, formatMoment } from "../model/durations.js";
import { loadOverTime } from "../model/load.js";
import { oncePer } from "../model/once.js";
import { spanName, spansByKey } from "../model/spans.js";
import { suggestThreshold } from "../model/threshold.js";
import { Band, followPointer } from "./gestures.js";
import { loadFigures, paintLoad, sceneLayers } from "./load_paint.js";
import { AXIS_HEIGHT, TimeScale, describeMoment } from "./range.js";
import { describeStall, stallsOf, stateShowing } from "./stalls.js";
import { GRAPH_HEIGHT, LANE_HEIGHT, ROW_GAP, spanLanes, trackRows } from "./track_rows.js";

/**
 * @typedef {import("../main.js").Scene} Scene
 * @typedef {import("../model/timeline.js").Timeline} Timeline
 * @typedef {import("../model/durations.js").TimeRange} TimeRange
 * @typedef {import("../canvas.js").Surface} Surface
 * @typedef {import("./track_rows.js").TrackRow} TrackRow
 */

export const NAME_COLUMN = 170;

/* The length over which a span is slow, by its key's text. */
const slowLengths = oncePer((/** @type {Timeline} */ timeline) => {
    const keys = [...spansByKey(timeline).keys()];
    return new Map(keys.map((key) => [key, suggestThreshold(timeline, key).length]));
});

export class Tracks {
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
        /** @type {{scene: Scene, range: TimeRange, track: number} | null} */
        this.shown = null;
        this.scale = new TimeScale({ from: 0, to: 1 }, 0, 1);
        /** @type {TrackRow[]} */
        this.rows = [];
        /** @type {Map<number, Float64Array>} by track, for the range and the layers in `added` */
        this.loads = new Map();
        /** @type {unknown[]} */
        this.added = [];

        frame.append(this.content);
        frame.addEventListener("scroll", () => this.paint());
        followPointer(store, timeline, this);
    }

    /**
     * @param {Scene} scene
     * @param {TimeRange} range
     * @param {number} track the chosen one
     */
    show(scene, range, track) {
        const { frame } = this;
        const isNew = track !== this.shown?.track;
        this.shown = { scene, range, track };
        this.rows = trackRows(scene.slice.filter);
        const last = this.rows[this.rows.length - 1];
        this.content.style.height = `${last.top + last.height}px`;
        const row = isNew && this.rows.find((found) => found.track === track);
        if (row) {
            const lowest = row.top + row.height - frame.clientHeight;
            frame.scrollTop = Math.min(Math.max(frame.scrollTop, lowest), row.top - AXIS_HEIGHT);
        }
        this.paint();
    }

    /**
     * @param {Scene} scene
     * @param {number} track
     */
    loadsOf(scene, track) {
        const { range, width } = this.scale;
        const layers = sceneLayers(scene);
        const inputs = [layers, range.from, range.to, width];
        if (inputs.some((input, i) => input !== this.added[i])) this.loads.clear();
        this.added = inputs;
        const own = [this.timeline.tracks[track]];
        const loads =
            this.loads.get(track) || loadOverTime(this.timeline, layers, range, width, own);
        this.loads.set(track, loads);
        return loads;
    }

    paint() {
        const { clientWidth, clientHeight, scrollTop } = this.frame;
        if (!this.shown || !clientWidth) return;
        const { scene, range, track } = this.shown;
        this.scale = new TimeScale(range, NAME_COLUMN, clientWidth);
        const surface = clearCanvas(this.canvas, clientWidth, clientHeight);
        const { pen, colors } = surface;
        for (const row of this.rows) {
            const y = row.top - scrollTop;
            if (y + row.height < 0 || y > clientHeight) continue;
            this.paintName(surface, row, y, row.track === track);
            if (row.track < 0) continue;
            const area = new DOMRect(NAME_COLUMN, y + 2, this.scale.width, GRAPH_HEIGHT - 2);
            paintLoad(surface, this.loadsOf(scene, row.track), area, 1);
            this.paintStalls(surface, scene, row.track, area);
            spanLanes(this.timeline)[row.track].forEach((spans, lane) =>
                this.paintSpans(surface, spans, y + GRAPH_HEIGHT + lane * LANE_HEIGHT + 1, scene)
            );
        }
        pen.fillStyle = colors.paper;
        pen.fillRect(0, 0, clientWidth, AXIS_HEIGHT);
        this.scale.paintAxis(surface, 0);
    }

    /**
     * @param {Surface} surface
     * @param {TrackRow} row
     * @param {number} y
     * @param {boolean} isChosen
     */
    paintName({ pen, colors, width, font }, { track, name, id, height }, y, isChosen) {
        pen.fillStyle = isChosen ? colors.tint : colors.panel;
        pen.fillRect(0, y, track < 0 ? width : NAME_COLUMN - 2, height);
        pen.fillStyle = colors.rule;
        pen.fillRect(0, y + height - 1, width, 1);
        const middle = y + Math.min(height, GRAPH_HEIGHT + ROW_GAP) / 2;
        const idWidth = pen.measureText(id).width;
        pen.fillStyle = colors.muted;
        pen.fillText(id, NAME_COLUMN - idWidth - 8, middle);
        pen.fillStyle = colors.text;
        pen.font = track < 0 ? `bold ${font}` : font;
        pen.fillText(
            fitText(pen, name, (track < 0 ? width : NAME_COLUMN - idWidth) - 20),
            6,
            middle
        );
        pen.font = font;
    }

    /**
     * @param {Surface} surface
     * @param {Scene} scene
     * @param {number} track
     * @param {DOMRect} area
     */
    paintStalls({ pen, colors }, { slice }, track, area) {
        const { scale } = this;
        pen.fillStyle = colors.stall;
        for (const stall of stallsOf(slice.filter)) {
            if (
                stall.track !== track ||
                stall.to < scale.range.from ||
                stall.from > scale.range.to
            ) {
                continue;
            }
            const left = scale.xOf(stall.from);
            pen.fillRect(left, area.y - 1, Math.max(scale.xOf(stall.to) - left, 1), 4);
        }
    }

    /**
     * @param {Surface} surface
     * @param {number[]} lane
     * @param {number} y
     * @param {Scene} scene
     */
    paintSpans({ pen, colors }, lane, y, { slice }) {
        const { scale, timeline } = this;
        const { starts, lengths, keys, values } = timeline.spans;
        const painted = new Uint8Array(scale.right + 1);
        for (const span of lane) {
            if (starts[span] > scale.range.to || starts[span] + lengths[span] < scale.range.from) {
                continue;
            }
            const left = Math.floor(scale.xOf(starts[span]));
            const width = scale.xOf(starts[span] + lengths[span]) - left;
            const slowLength = slowLengths(timeline).get(timeline.spanTexts[keys[span]]);
            const isSlow = lengths[span] > Number(slowLength);
            const isChosen = span === slice.span;
            if (width < 2 && painted[left]++ && !isSlow && !isChosen) continue;
            painted[left] = 1;
            pen.fillStyle = isChosen ? colors.accent : isSlow ? colors.slow : colors.span;
            pen.fillRect(left, y, Math.max(width - 1, isSlow ? 2 : 1), LANE_HEIGHT - 1);
            if (width < 30) continue;
            pen.fillStyle = isChosen ? colors.paper : colors.ink;
            const text = `${timeline.spanTexts[values[span]]}  ${formatDuration(lengths[span])}`;
            pen.fillText(fitText(pen, text, width - 8), left + 3, y + LANE_HEIGHT / 2);
        }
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
    thingsAt(x, y) {
        const down = y + this.frame.scrollTop;
        const row = this.rows.find(({ top, height }) => top <= down && down < top + height);
        if (!row || row.track < 0 || y < AXIS_HEIGHT || !this.shown) return null;
        if (x < NAME_COLUMN) return { row };
        const [from, to] = [this.timeAt(x - 2), this.timeAt(x + 2)];
        const lane = Math.floor((down - row.top - GRAPH_HEIGHT) / LANE_HEIGHT);
        const { starts, lengths } = this.timeline.spans;
        const span = (spanLanes(this.timeline)[row.track][lane] || [])
            .filter((found) => starts[found] <= to && from <= starts[found] + lengths[found])
            .pop();
        const stall = stallsOf(this.shown.scene.slice.filter).find(
            (found) => lane < 0 && found.track === row.track && found.from <= to && from <= found.to
        );
        return { row, span, stall };
    }

    /**
     * @param {number} x
     * @param {number} y
     */
    click(x, y) {
        const found = this.thingsAt(x, y);
        if (!found) return;
        const track = String(found.row.track);
        if (found.stall) this.store.change(stateShowing(this.timeline, found.stall));
        else if (found.span === undefined) this.store.change({ track });
        else this.store.change({ track, span: String(found.span), range: "", detail: "" });
    }

    /**
     * @param {number} x
     * @param {number} y
     * @returns {[string, string, [string, string][]] | null}
     */
    describe(x, y) {
        const found = this.thingsAt(x, y);
        if (!found || !this.shown) return null;
        const { timeline, scale } = this;
        const { row, span, stall } = found;
        if (x < NAME_COLUMN) return [`${row.name} ${row.id}`, "Click to see its stacks.", []];
        if (stall) return describeStall(this.shown.scene.profile, stall);
        if (span !== undefined) {
            const { starts, lengths, unfinished } = timeline.spans;
            /** @type {[string, string][]} */
            const figures = [
                ["Lasted", (unfinished[span] ? "at least " : "") + formatDuration(lengths[span])],
                ["From", formatMoment(starts[span], lengths[span] / 10)],
            ];
            return [spanName(timeline, span), "Click to keep only this span.", figures];
        }
        const [moment, clock] = describeMoment(timeline, this.timeAt(x), scale.pixel);
        const loads = this.loadsOf(this.shown.scene, row.track);
        const percent = (/** @type {number} */ load) => `${Math.round(100 * Math.min(load, 1))}%`;
        return [moment, clock, loadFigures(loads, Math.floor(x - NAME_COLUMN), percent)];
    }
}
