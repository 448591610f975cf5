/* The samples that pass the filter, weighed by one sample type. Every view draws from one slice. */

import { formatAmount, formatShare } from "./format.js";
import { patternError } from "./patterns.js";

/**
 * @typedef {import("./profile.js").Profile} Profile
 * @typedef {import("./state.js").State} State
 */

const FOCUSED = 1;
const IGNORED = 2;

/**
 * Marks the sites that `text` matches. As with -focus, it may name a function, a file or a module.
 * @param {Profile} profile
 * @param {string} text
 * @param {Uint8Array} marks
 * @param {number} mark
 * @returns {number} the mark, or 0 if the text is no filter
 */
function markSites(profile, text, marks, mark) {
    if (!text || patternError(text)) return 0;
    const pattern = new RegExp(text);
    const matchesPath = (/** @type {{path: string}} */ { path }) => !!path && pattern.test(path);
    const modules = profile.modules.map(matchesPath);
    const files = profile.files.map(matchesPath);
    const functions = profile.functions.map(
        ({ name, module }) => modules[module] || pattern.test(name)
    );
    profile.sites.forEach((site, index) => {
        if (functions[site[0]] || files[site[1]]) marks[index] |= mark;
    });
    return mark;
}

/**
 * Equal for two states exactly when they have the same slice.
 * @param {State} state
 */
export function sliceKey({ type, side, focus, ignore, labels }) {
    return JSON.stringify([type, side, focus, ignore, [...labels]]);
}

export class Slice {
    /**
     * @param {Profile} profile
     * @param {State} state
     */
    constructor(profile, state) {
        this.profile = profile;
        this.key = sliceKey(state);
        const named = profile.types.findIndex(({ name }) => name === state.type);
        this.typeIndex = named < 0 ? profile.defaultType : named;
        this.type = profile.types[this.typeIndex];

        /* The base profile's samples are the negative ones. */
        const side = profile.hasBase ? state.side : "";
        const sign = side === "before" ? -1 : Number(side === "after");
        this.showsChange = profile.isDifference && !sign;
        this.weights = Float64Array.from(this.type.values);
        this.total = this.type.total;
        if (sign) {
            this.weights = this.weights.map((value) => Math.max(sign * value, 0));
            this.total = this.weights.reduce((sum, weight) => sum + weight, 0);
        }

        this.samples = this.chooseSamples(state);
        this.sum = this.samples.reduce((sum, sample) => sum + this.weights[sample], 0);
        this.isFiltered = Boolean(state.focus || state.ignore || state.labels.size);
    }

    /** @param {State} state */
    chooseSamples(state) {
        const { starts, frameSites, sampleLabels, labelSets, sites } = this.profile;
        const wanted = [...state.labels];
        const setPasses = labelSets.map((set) =>
            wanted.every(([key, value]) => set.some(([k, v]) => k === key && v === value))
        );
        const marks = new Uint8Array(sites.length);
        const focused = markSites(this.profile, state.focus, marks, FOCUSED);
        const ignored = markSites(this.profile, state.ignore, marks, IGNORED);
        const chosen = new Int32Array(sampleLabels.length);
        let count = 0;
        for (let sample = 0; sample < chosen.length; sample++) {
            if (!this.weights[sample] || !setPasses[sampleLabels[sample]]) continue;
            let found = 0;
            if (focused || ignored) {
                for (let frame = starts[sample]; frame < starts[sample + 1]; frame++) {
                    found |= marks[frameSites[frame]];
                }
            }
            if (found === focused) chosen[count++] = sample;
        }
        return chosen.subarray(0, count);
    }

    /** @param {number} value */
    plainAmount(value) {
        return formatAmount(value, this.type.units);
    }

    /** @param {number} value */
    amount(value) {
        return (this.showsChange && value > 0 ? "+" : "") + this.plainAmount(value);
    }

    /** @param {number} value */
    share(value) {
        return formatShare(value, this.total);
    }

    /** @param {number} value */
    amountAndShare(value) {
        return `${this.amount(value)} (${this.share(value)})`;
    }
}
