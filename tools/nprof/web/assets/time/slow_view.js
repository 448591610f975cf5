/* The longest spans of a label, beside a flame graph of one of them, or of how the slow ones differ
 * from the rest. */

import { byId, element, part } from "../dom.js";
import { Flame } from "../flame/flame.js";
import { formatDuration, formatMoment, parseDuration } from "../model/durations.js";
import { LAYER_NAMES, NO_LAYER, sampleStates } from "../model/load.js";
import { withOwnCodeOnly } from "../model/own_code.js";
import { sliceFor } from "../model/slice.js";
import { keyTest, spansByKey, visitSpanEvents } from "../model/spans.js";
import { parseThreshold, suggestThreshold, thresholdText } from "../model/threshold.js";
import { ALL_FUNCTIONS, TO_CALLEES, pathOf } from "../model/tree.js";
import { RowTable } from "../table.js";
import { showHistogram } from "./histogram.js";

/**
 * @typedef {import("../main.js").Scene} Scene
 * @typedef {import("../model/profile.js").Profile} Profile
 * @typedef {import("../model/slice.js").Slice} Slice
 * @typedef {import("../model/timeline.js").Timeline} Timeline
 * @typedef {Map<number, number>} Times nanoseconds by sample
 */

const MOST_SPANS_LISTED = 500;

/**
 * The innermost function of the user's own that has most of the time.
 * @param {Profile} profile
 * @param {Times} times
 */
function leadingFunction(profile, times) {
    const { starts, frameFunctions, functions } = withOwnCodeOnly(profile);
    const total = [...times.values()].reduce((sum, time) => sum + time, 0);
    let [leader, left] = ["", [...times]];
    for (let depth = 0; ; depth++) {
        const at = (/** @type {number} */ sample) =>
            starts[sample] + depth < starts[sample + 1]
                ? frameFunctions[starts[sample] + depth]
                : -1;
        /** @type {Map<number, number>} */
        const sums = new Map();
        for (const [sample, time] of left) sums.set(at(sample), (sums.get(at(sample)) || 0) + time);
        const [index, time] = [...sums].reduce((a, b) => (b[1] > a[1] ? b : a));
        if (index < 0 || (leader && 2 * time <= total)) return leader;
        leader = functions[index].name;
        left = left.filter(([sample]) => at(sample) === index);
    }
}

/**
 * A bar of a span's time in each state. The rest of it was not sampled: asleep in a CPU profile, or
 * suspended at an `await`.
 * @param {Profile} profile
 * @param {Times} times
 * @param {number} length
 * @param {number} longest
 */
function stateCell(profile, times, length, longest) {
    const sums = LAYER_NAMES.map(() => 0);
    for (const [sample, time] of times) sums[sampleStates(profile)[sample]] += time;
    const sampled = sums.reduce((sum, time) => sum + time, 0);
    const bar = element("div", "states");
    bar.style.width = `${(100 * length) / longest}%`;
    const lines = sums.flatMap((time, layer) => {
        if (!time) return [];
        const piece = bar.appendChild(element("span", LAYER_NAMES[layer]));
        piece.style.width = `${(100 * time) / Math.max(length, sampled)}%`;
        return [`${formatDuration(time)} ${LAYER_NAMES[layer]}`];
    });
    if (length > sampled) lines.push(`${formatDuration(length - sampled)} not sampled`);
    const cell = element("td", "", bar);
    cell.title = lines.join(", ");
    return cell;
}

/**
 * The spans of a key that touch the range and have a sample that passes, the longest first.
 * @param {Timeline} timeline
 * @param {Slice} slice
 * @param {string} key
 */
function spansIn(timeline, { range, filter }, key) {
    const { starts, lengths } = timeline.spans;
    const isLeft = new Uint8Array(starts.length).fill(Number(!filter.isActive));
    if (filter.isActive) {
        const hasKey = keyTest(timeline, key);
        visitSpanEvents(timeline, filter.passes, hasKey, (span) => (isLeft[span] = 1));
    }
    const { from = -Infinity, to = Infinity } = range || {};
    return (spansByKey(timeline).get(key) || []).filter(
        (span) => isLeft[span] && starts[span] < to && starts[span] + lengths[span] > from
    );
}

class SlowView {
    /**
     * @param {import("../state.js").Store} store
     * @param {Timeline} timeline
     */
    constructor(store, timeline) {
        this.store = store;
        this.timeline = timeline;
        this.keys = [...spansByKey(timeline).keys()];
        this.threshold = suggestThreshold(timeline, this.keys[0]);
        this.menu = byId("slow-key", HTMLSelectElement);
        this.box = byId("slow-length", HTMLInputElement);
        this.table = new RowTable(part("slow-list"), (span) =>
            store.change({ span: String(span), track: "", zoom: "" })
        );
        this.flame = new Flame(part("slow-flame"), TO_CALLEES, (node, selected) =>
            store.change({ zoom: pathOf(node), selected })
        );
        /** @type {Slice | null} the comparison that is shown until the reader chooses something */
        this.suggested = null;

        this.menu.append(...this.keys.map((key) => element("option", "", key)));
        this.menu.addEventListener("change", () =>
            this.choose(suggestThreshold(timeline, this.keys[this.menu.selectedIndex]))
        );
        this.box.addEventListener("change", () => {
            const length = parseDuration(this.box.value);
            if (length >= 0) this.choose({ key: this.threshold.key, length });
            else this.box.value = formatDuration(this.threshold.length);
        });
        for (const side of ["change", "after"]) {
            part(`slow-${side}`).addEventListener("click", () => this.choose(this.threshold, side));
        }
    }

    /** @param {import("../model/threshold.js").Threshold} threshold */
    choose(threshold, side = this.store.state.side) {
        this.store.change({ slower: thresholdText(threshold), side, span: "", zoom: "" });
    }

    /** @param {Scene} scene */
    show(scene) {
        const { timeline } = this;
        const { profile, state } = scene;
        let { slice } = scene;
        const spanKey = timeline.spanTexts[timeline.spans.keys[slice.span]];
        this.threshold =
            parseThreshold(timeline, state.slower) ||
            suggestThreshold(timeline, spanKey ?? this.keys[0]);
        if (!slice.threshold && slice.span < 0) {
            const wanted = { ...state, slower: thresholdText(this.threshold), side: "change" };
            slice = this.suggested = sliceFor(profile, wanted, this.suggested, slice.filter);
        }
        const { key, length } = this.threshold;
        this.menu.selectedIndex = this.keys.indexOf(key);
        this.box.value = formatDuration(length);
        const side = slice.span < 0 && (slice.showsChange ? "change" : state.side);
        for (const id of ["change", "after"]) {
            part(`slow-${id}`).setAttribute("aria-pressed", String(id === side));
        }

        const spans = spansIn(timeline, slice, key);
        const lengths = spans.map((span) => timeline.spans.lengths[span]);
        const slowCount = lengths.filter((found) => found > length).length;
        part("slow-count").textContent = `${slowCount} of the ${spans.length} that were sampled`;
        showHistogram(part("histogram"), lengths, length, (edge) =>
            this.choose({ key, length: edge })
        );
        this.list(profile, slice, spans.slice(0, MOST_SPANS_LISTED));
        const chosen = slice.span < 0 ? "these" : "this one";
        part("slow-note").textContent = slice.showsChange
            ? "Red has a larger share of the slow ones' time, and blue of the rest's."
            : `${slice.plainAmount(slice.sum)} ${slice.type.name} in ${chosen}.`;
        const isNew = this.flame.shown?.scene.slice !== slice;
        this.flame.show({ ...scene, slice }, ALL_FUNCTIONS, state.zoom);
        if (isNew) this.flame.revealCause();
    }

    /**
     * @param {Profile} profile
     * @param {Slice} slice
     * @param {number[]} spans
     */
    list(profile, slice, spans) {
        const { timeline } = this;
        const { starts, lengths, values, unfinished } = timeline.spans;
        /** @type {Map<number, Times>} */
        const times = new Map(spans.map((span) => [span, new Map()]));
        const states = sampleStates(profile);
        const passes = slice.filter.passes.map((isLeft, i) => isLeft && +(states[i] !== NO_LAYER));
        visitSpanEvents(timeline, passes, times.has.bind(times), (span, sample, time) => {
            const own = /** @type {Times} */ (times.get(span));
            own.set(sample, (own.get(sample) || 0) + time);
        });
        const textCell = (/** @type {string} */ text) =>
            Object.assign(element("td", "", text), { title: text });
        this.table.showRows(spans, (span) => {
            const own = /** @type {Times} */ (times.get(span));
            const length = (unfinished[span] ? "≥ " : "") + formatDuration(lengths[span]);
            const row = element(
                "tr",
                span === slice.span ? "selected" : "",
                textCell(timeline.spanTexts[values[span]]),
                element("td", "number muted", formatMoment(starts[span], 1e7)),
                element("td", "number", length),
                stateCell(profile, own, lengths[span], lengths[spans[0]]),
                textCell(own.size ? leadingFunction(profile, own) : "")
            );
            row.classList.toggle("slow", lengths[span] > this.threshold.length);
            return row;
        });
    }
}

/**
 * @param {import("../state.js").Store} store
 * @param {Profile} profile
 * @returns {import("../main.js").View}
 */
export function slowView(store, profile) {
    const view = new SlowView(store, /** @type {Timeline} */ (profile.timeline));
    return (scene) => view.show(scene);
}
