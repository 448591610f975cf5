/* The samples that pass the filter, weighed by one sample type over one stretch of time. Every view
 * draws from one slice. */

import { parseDuration } from "./durations.js";
import { Filter, filterKey } from "./filter.js";
import { formatAmount, formatShare } from "./format.js";
import { withOwnCodeOnly } from "./own_code.js";
import { spanOfChains } from "./spans.js";
import { chainsBySpeed, parseThreshold } from "./threshold.js";
import { amountsIn } from "./timeline.js";

/**
 * @typedef {import("./profile.js").Profile} Profile
 * @typedef {import("../state.js").State} State
 * @typedef {import("./timeline.js").Timeline} Timeline
 */

const ROUNDING_ERROR = 1e-13; // of a sum of scaled weights, as a share of the total

/**
 * Equal for two states exactly when they have the same slice.
 * @param {State} state
 */
function sliceKey(state) {
    const { type, side, code, range, span, slower } = state;
    return JSON.stringify([type, side, code, range, span, slower, filterKey(state)]);
}

/** @param {Float64Array} values */
function sumOfSizes(values) {
    let sum = 0;
    for (let i = 0; i < values.length; i++) sum += Math.abs(values[i]);
    return sum;
}

/**
 * @param {string} text as in -range
 * @param {Timeline} timeline
 * @returns {import("./durations.js").TimeRange | null}
 */
function parseRange(text, { start, end }) {
    const ends = text.split(":");
    const [from, to] = ends.map((part, i) => (part ? parseDuration(part) : [start, end][i]));
    const range = { from: Math.max(from, start), to: Math.min(to, end) };
    return ends.length === 2 && range.from < range.to ? range : null;
}

export class Slice {
    /**
     * @param {Profile} profile
     * @param {State} state
     * @param {Filter | null} earlier is used again if it fits the state
     */
    constructor(profile, state, earlier) {
        const { timeline } = profile;
        this.key = sliceKey(state);
        this.filter = earlier?.key === filterKey(state) ? earlier : new Filter(profile, state);
        this.ownCode = state.code ? state.code === "own" : profile.opensOnOwnCode;
        /* Has the stacks to show. */
        this.profile = this.ownCode ? withOwnCodeOnly(profile) : profile;

        this.range = timeline && parseRange(state.range, timeline);
        const isShown = timeline && state.span && timeline.spans.tracks[Number(state.span)] >= 0;
        this.span = isShown ? Number(state.span) : -1;
        const threshold = timeline && parseThreshold(timeline, state.slower);
        this.threshold = isShown ? null : threshold;
        const isNarrowed = Boolean(this.range || isShown || this.threshold);
        this.isFiltered = this.filter.isActive || isNarrowed;
        const problems = [this.filter.problem];
        if (state.range && !this.range) {
            problems.push(`${state.range} is no range within this profile: not applied.`);
        }
        if (state.slower && !threshold) {
            problems.push(`${state.slower} is no KEY=DURATION for this profile: not applied.`);
        }
        this.problem = problems.filter(Boolean).join("\n");

        const named = profile.types.findIndex(({ name }) => name === state.type);
        this.typeIndex = named < 0 ? profile.defaultType : named;
        if (timeline?.isMemory && this.range) this.typeIndex = timeline.type;
        this.type = profile.types[this.typeIndex];

        this.weights = Float64Array.from(this.type.values);
        /* What 100% stands for. */
        this.total = this.type.total;
        this.showsChange = profile.isDifference;
        /** @type {string[] | null} in a change from one whole to another, the names of the two */
        this.sides = profile.hasBase ? ["Before", "After"] : null;
        /** @type {ArrayLike<number> | null} of the weights, if they are changes with known noise */
        this.variances = this.type.variances;
        /** @type {Float64Array | null} the sum of the two sides, if a sample can be in both */
        let sizes = null;
        if (timeline && isNarrowed) sizes = this.narrow(timeline, state.side);
        else if (profile.hasBase) this.takeSide(state.side);
        this.sizes = sizes || this.weights.map(Math.abs);
        this.dropsNegative = this.showsChange && profile.dropsNegative;

        this.samples = this.chooseSamples();
        this.sum = this.samples.reduce((sum, sample) => sum + this.weights[sample], 0);
    }

    /**
     * The base profile's samples are the negative ones.
     * @param {string} side
     */
    takeSide(side) {
        const sign = side === "before" ? -1 : Number(side === "after");
        if (!sign) return;
        this.weights = this.weights.map((value) => Math.max(sign * value, 0));
        this.total = sumOfSizes(this.weights);
        [this.showsChange, this.sides, this.variances] = [false, null, null];
    }

    /**
     * @param {Timeline} timeline
     * @param {Int32Array | null} chains
     */
    weightsIn(timeline, chains) {
        const weights = amountsIn(timeline, this.range || { from: 0, to: Infinity }, chains);
        const { sampleTotals, isMemory } = timeline;
        for (let sample = 0; !isMemory && sample < weights.length; sample++) {
            if (weights[sample]) weights[sample] *= this.type.values[sample] / sampleTotals[sample];
        }
        return weights;
    }

    /**
     * Keeps what lies in the range and in the chosen spans.
     * @param {Timeline} timeline
     * @param {string} side
     * @returns {Float64Array | null} the sizes, if slow spans are compared with the rest
     */
    narrow(timeline, side) {
        const { span, threshold } = this;
        let chains = span < 0 ? null : spanOfChains(timeline, (found) => found === span);
        if (threshold) chains = chainsBySpeed(timeline, threshold, side !== "before");
        const weights = (this.weights = this.weightsIn(timeline, chains));
        this.total = sumOfSizes(weights);
        if (timeline.isMemory) this.showsChange = Number(this.range?.from) > 0;
        if (!threshold || side !== "change") return null;

        // Short spans that no sample fell in are unknown, so only shares can be compared.
        const rest = this.weightsIn(timeline, chainsBySpeed(timeline, threshold, false));
        const scale = this.total / (sumOfSizes(rest) || 1);
        this.weights = weights.map((slow, sample) => slow - scale * rest[sample]);
        this.variances = weights.map((slow, sample) => {
            const tick =
                (timeline.period * this.type.values[sample]) / timeline.sampleTotals[sample];
            return (tick || 0) * (slow + scale * scale * rest[sample]);
        });
        [this.showsChange, this.sides] = [true, ["The rest, scaled", "Slow"]];
        return weights.map((slow, sample) => slow + scale * rest[sample]);
    }

    chooseSamples() {
        const { sizes, filter } = this;
        const chosen = new Int32Array(sizes.length);
        let count = 0;
        for (let sample = 0; sample < chosen.length; sample++) {
            if (sizes[sample] && filter.passes[sample]) chosen[count++] = sample;
        }
        return chosen.subarray(0, count);
    }

    /** @param {number} value */
    rounded(value) {
        return Math.abs(value) < this.total * ROUNDING_ERROR ? 0 : value;
    }

    /** @param {number} value */
    plainAmount(value) {
        return formatAmount(this.rounded(value), this.type.units);
    }

    /** @param {number} value */
    amount(value) {
        return (this.showsChange && this.rounded(value) > 0 ? "+" : "") + this.plainAmount(value);
    }

    /** @param {number} value */
    share(value) {
        return formatShare(this.rounded(value), this.total);
    }

    /** @param {number} value */
    amountAndShare(value) {
        return `${this.amount(value)} (${this.share(value)})`;
    }
}

/**
 * @param {Profile} profile
 * @param {State} state
 * @param {Slice | null | undefined} earlier is used again if it fits the state
 * @param {Filter | null} filter the same
 */
export function sliceFor(profile, state, earlier, filter = earlier?.filter || null) {
    return earlier?.key === sliceKey(state) ? earlier : new Slice(profile, state, filter);
}
