/* A long range folded into columns: time runs down each, and then on to the next. What recurs at a
 * steady interval makes a line. */

import { clearCanvas } from "../canvas.js";
import { element } from "../dom.js";
import { SECOND, formatDuration, roundLength } from "../model/durations.js";
import { LAYER_COUNT, MARKED, RUNNABLE, RUNNING, WAITING, loadOverTime } from "../model/load.js";
import { chooseRange, followPointer } from "./gestures.js";
import { formatThreads, loadFigures, peakLoad, sceneLayers } from "./load_paint.js";
import { AXIS_HEIGHT, TimeScale, describeMoment, scaledRange } from "./range.js";
import { describeStall, stallsOf, stateShowing } from "./stalls.js";
import { NAME_COLUMN } from "./tracks.js";

/**
 * @typedef {import("../main.js").Scene} Scene
 * @typedef {import("../model/durations.js").TimeRange} TimeRange
 */

const CELLS_IN_COLUMN = 50;
const NARROWEST_COLUMN = 3; // pixels
const CELLS_AROUND_CLICK = 25;
const LEAST_MARK_OPACITY = 0.45;

export class HeatMap {
    /**
     * @param {HTMLElement} frame
     * @param {import("../state.js").Store} store
     * @param {import("../model/timeline.js").Timeline} timeline
     */
    constructor(frame, store, timeline) {
        this.frame = frame;
        this.store = store;
        this.timeline = timeline;
        this.canvas = element("canvas", "");
        /** @type {Scene | null} */
        this.scene = null;
        this.scale = new TimeScale({ from: 0, to: 1 }, 0, 1);
        /* The lengths of a column and of a cell. */
        this.column = SECOND;
        this.cell = SECOND;
        this.loads = new Float64Array();
        /** @type {ImageData | null} the picture with no range dragged over it */
        this.plain = null;

        frame.append(this.canvas);
        followPointer(store, timeline, this);
    }

    /**
     * @param {Scene} scene
     * @param {TimeRange} range
     * @returns {string} how to read it
     */
    show(scene, { from, to }) {
        const { clientWidth, clientHeight } = this.frame;
        const wanted = ((to - from) * NARROWEST_COLUMN) / Math.max(clientWidth - NAME_COLUMN, 1);
        const column = (this.column = roundLength(Math.max(wanted, SECOND)));
        const [first, end] = [Math.floor(from / column), Math.ceil(to / column)];
        const range = { from: first * column, to: end * column };
        this.scene = scene;
        this.cell = column / CELLS_IN_COLUMN;
        this.scale = new TimeScale(range, NAME_COLUMN, clientWidth);
        const cells = (end - first) * CELLS_IN_COLUMN;
        this.loads = loadOverTime(this.timeline, sceneLayers(scene), range, cells);
        this.plain = null;

        const surface = clearCanvas(this.canvas, clientWidth, clientHeight);
        const peak = peakLoad(this.loads, scene.profile);
        this.paintCells(surface, peak);
        surface.pen.fillStyle = surface.colors.stall;
        for (const stall of stallsOf(scene.slice.filter)) this.fillRange(surface.pen, stall, 1 / 3);
        this.scale.paintAxis(surface, clientHeight - AXIS_HEIGHT);
        surface.pen.fillStyle = surface.colors.muted;
        surface.pen.textAlign = "right";
        for (let cell = 0; cell < CELLS_IN_COLUMN; cell += CELLS_IN_COLUMN / 5) {
            const text = `+${formatDuration(cell * this.cell)}`;
            surface.pen.fillText(text, NAME_COLUMN - 6, this.yOf(cell) + 6);
        }
        return (
            `All threads. Each column is ${formatDuration(column)}, from top to bottom; ` +
            `the strongest colour is ${formatThreads(peak)}.`
        );
    }

    /** @param {number} cell counted from the top of its column */
    yOf(cell) {
        return Math.round((cell * (this.frame.clientHeight - AXIS_HEIGHT)) / CELLS_IN_COLUMN);
    }

    /**
     * Paints a pixel for each cell, and enlarges that: there are thousands.
     * @param {import("../canvas.js").Surface} surface
     * @param {number} peak
     */
    paintCells({ pen, colors }, peak) {
        const { loads, scale } = this;
        const columns = loads.length / LAYER_COUNT / CELLS_IN_COLUMN;
        const works = loads.some((load, at) => load && at % LAYER_COUNT !== WAITING);
        const layers = works ? [RUNNING, RUNNABLE] : [WAITING];
        /** @type {[string, (at: number) => number][]} */
        const tints = [
            [colors.running, (at) => layers.reduce((sum, n) => sum + loads[at + n], 0) / peak],
            [
                colors.marked,
                (at) => loads[at + MARKED] && LEAST_MARK_OPACITY + loads[at + MARKED] / peak,
            ],
        ];
        pen.fillStyle = colors.panel;
        pen.fillRect(scale.left, 0, scale.width, this.yOf(CELLS_IN_COLUMN));
        pen.imageSmoothingEnabled = false;
        for (const [color, opacityAt] of tints) {
            const image = new ImageData(columns, CELLS_IN_COLUMN);
            for (let cell = 0; cell < columns * CELLS_IN_COLUMN; cell++) {
                const pixel =
                    (cell % CELLS_IN_COLUMN) * columns + Math.floor(cell / CELLS_IN_COLUMN);
                image.data[4 * pixel + 3] = 255 * opacityAt(cell * LAYER_COUNT);
            }
            const tinted = Object.assign(element("canvas", ""), {
                width: columns,
                height: CELLS_IN_COLUMN,
            });
            const brush = /** @type {CanvasRenderingContext2D} */ (tinted.getContext("2d"));
            brush.putImageData(image, 0, 0);
            brush.globalCompositeOperation = "source-in";
            brush.fillStyle = color;
            brush.fillRect(0, 0, columns, CELLS_IN_COLUMN);
            pen.drawImage(tinted, scale.left, 0, scale.width, this.yOf(CELLS_IN_COLUMN));
        }
    }

    /**
     * @param {CanvasRenderingContext2D} pen
     * @param {TimeRange} range
     * @param {number} share of each column's width; what is under the rest stays in sight
     */
    fillRange(pen, range, share) {
        const { column, scale, cell } = this;
        const [from, to] = [
            Math.max(range.from, scale.range.from),
            Math.min(range.to, scale.range.to),
        ];
        for (let start = Math.floor(from / column) * column; start < to; start += column) {
            const top = this.yOf(Math.max(from - start, 0) / cell);
            const bottom = this.yOf(Math.min(to - start, column) / cell);
            const left = Math.round(scale.xOf(start));
            const whole = Math.round(scale.xOf(start + column)) - left;
            const width = Math.max(Math.round(whole * share), Math.min(whole, NARROWEST_COLUMN));
            pen.fillRect(
                left + Math.round((whole - width) / 2),
                top,
                width,
                Math.max(bottom - top, 2)
            );
        }
    }

    /**
     * @param {number} x
     * @param {number} y
     */
    timeAt(x, y) {
        const { column, scale } = this;
        const start = Math.min(
            Math.floor(scale.timeAt(x) / column) * column,
            scale.range.to - column
        );
        return start + column * Math.min(Math.max(y / this.yOf(CELLS_IN_COLUMN), 0), 1);
    }

    /** @param {TimeRange | null} range */
    preview(range) {
        const { canvas } = this;
        const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        if (this.plain) pen.putImageData(this.plain, 0, 0);
        if (!range) return;
        this.plain = this.plain || pen.getImageData(0, 0, canvas.width, canvas.height);
        pen.fillStyle = getComputedStyle(canvas).getPropertyValue("--shade");
        this.fillRange(pen, range, 1);
    }

    /** @param {number} time */
    stallAt(time) {
        const stalls = this.scene ? stallsOf(this.scene.slice.filter) : [];
        return stalls.find(
            ({ from, to }) => from - this.cell / 2 <= time && time <= to + this.cell / 2
        );
    }

    /**
     * @param {number} x
     * @param {number} y
     */
    click(x, y) {
        if (x < NAME_COLUMN) return;
        const { store, timeline } = this;
        const time = this.timeAt(x, y);
        const stall = this.stallAt(time);
        const cell = { from: time - this.cell, to: time + this.cell };
        if (stall) store.change(stateShowing(timeline, stall));
        else chooseRange(store, timeline, scaledRange(timeline, cell, CELLS_AROUND_CLICK));
    }

    /**
     * @param {number} x
     * @param {number} y
     * @returns {[string, string, [string, string][]] | null}
     */
    describe(x, y) {
        if (x < NAME_COLUMN || !this.scene) return null;
        const time = this.timeAt(x, y);
        const stall = this.stallAt(time);
        if (stall) return describeStall(this.scene.profile, stall);
        const cell = Math.floor((time - this.scale.range.from) / this.cell);
        const [moment, clock] = describeMoment(this.timeline, time, this.cell);
        return [moment, clock, loadFigures(this.loads, cell, formatThreads)];
    }
}
