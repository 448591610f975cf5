/* Where a slice's call graph comes from: the server, or else the layouts that were saved. */

import { GraphPicture } from "./graph_picture.js";

/**
 * @typedef {import("../model/slice.js").Slice} Slice
 *
 * @typedef {object} Found
 * @property {GraphPicture} [picture]
 * @property {string} note
 * @property {boolean} [isTemporary] the server may yet come back
 */

/**
 * Asks for what server.h describes.
 * @param {Slice} slice
 * @returns {Promise<Found>}
 */
export async function fetchDrawing({ profile, samples, weights, typeIndex, total, ownCode }) {
    const body = new Float64Array(weights.length);
    for (const sample of samples) body[sample] = weights[sample];
    const query = `page=${profile.identity}&type=${typeIndex}&own=${Number(ownCode)}`;
    /** @type {import("../model/profile.js").Drawing} */
    let drawing;
    try {
        const headers = { "Content-Type": "application/octet-stream" };
        const request = { method: "POST", headers, body };
        const response = await fetch(`graph?${query}&total=${Math.round(total)}`, request);
        if (!response.ok) return { note: await response.text(), isTemporary: true };
        drawing = await response.json();
    } catch (error) {
        return { note: "nprof -http does not answer. Start it again.", isTemporary: true };
    }
    if (!drawing.svg) return { note: `There is no call graph: ${drawing.error}` };
    return { picture: new GraphPicture(drawing.svg, profile), note: "" };
}

/**
 * The layout that was made for the slice, or else the one that shows most of it, with new figures.
 * @param {Slice} slice
 * @param {import("../model/profile.js").Drawing[]} drawings
 * @returns {Found}
 */
export function savedDrawing(slice, drawings) {
    const { profile } = slice;
    const drawn = drawings.filter(({ svg }) => svg);
    if (!drawn.length) return { note: `There is no call graph: ${drawings[0].error}` };
    const exact = drawn.find(
        (one) => one.ownCode === slice.ownCode && one.type === slice.typeIndex
    );
    if (exact?.svg && !slice.isFiltered && slice.showsChange === profile.isDifference) {
        return { picture: new GraphPicture(exact.svg, profile), note: "" };
    }
    const likeliestFirst = exact ? [exact, ...drawn.filter((one) => one !== exact)] : drawn;
    const pictures = likeliestFirst.map(({ svg = "" }) => new GraphPicture(svg, profile));
    const picture = pictures.reduce((a, b) => (b.coverage(slice) > a.coverage(slice) ? b : a));
    const note =
        "The figures follow your choices, and these boxes account for " +
        `${slice.amount(picture.restate(slice))} of ${slice.amount(slice.sum)}. Boxes, arrows, ` +
        "sizes and colours were chosen for the whole profile; nprof -http draws them anew.";
    return { picture, note };
}
