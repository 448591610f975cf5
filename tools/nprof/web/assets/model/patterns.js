/* Reads what users type into the search and filter boxes. Filters follow the rules of the tool's
 * frame_texts.h. */

import { escapePattern, perlRegex } from "./perl_regex.js";

/** @typedef {import("./profile.js").Profile} Profile */

/**
 * Search takes any case, and the text both as it stands and as a regular expression, so that
 * "operator()" and "c++" find what they say. A function's whole name is plain text only.
 * @param {Profile} profile
 * @param {string} text
 * @returns {Uint8Array} which functions it finds
 */
export function searchFor(profile, text) {
    const patterns = [new RegExp(escapePattern(text), "i")];
    try {
        if (!profile.functionByName.has(text)) patterns.push(new RegExp(perlRegex(text), "iu"));
    } catch (error) {
        // It is plain text, then.
    }
    return Uint8Array.from(profile.functions, ({ name }) =>
        Number(patterns.some((pattern) => pattern.test(name)))
    );
}

/**
 * A regular expression that matches `name` and nothing else.
 * @param {string} name
 */
export function exactly(name) {
    return `^${escapePattern(name)}$`;
}

/**
 * @param {Profile} profile
 * @param {string} text
 */
function isInProfile({ functionByName, filterTexts }, text) {
    const ends = [`::${text}`, `/${text}`];
    return (
        functionByName.has(text) ||
        filterTexts.some((known) => known === text || ends.some((end) => known.endsWith(end)))
    );
}

/**
 * A filter's text as a regular expression. A name that the profile has stands for itself.
 * @param {Profile} profile
 * @param {string} text
 */
export function filterPattern(profile, text) {
    return isInProfile(profile, text) ? escapePattern(text) : text;
}

/**
 * The samples that -focus would keep. Throws a SyntaxError if `text` is no filter.
 * @param {Profile} profile
 * @param {string} text
 * @returns {(sample: number) => boolean}
 */
export function frameFilter(profile, text) {
    const pattern = perlRegex(filterPattern(profile, text));
    const texts = profile.filterTexts.map((known) => pattern.test(known));
    const shownNames = profile.functions.map(({ name }) => pattern.exec(name)?.[0] === name);
    const sites = profile.sites.map(
        (site) => shownNames[site.function] || texts[site.nameText] || texts[site.fileText]
    );
    const { starts, frameSites, unseenStarts, unseenTexts } = profile;
    return (sample) => {
        for (let frame = starts[sample]; frame < starts[sample + 1]; frame++) {
            if (sites[frameSites[frame]]) return true;
        }
        for (let at = unseenStarts[sample]; at < unseenStarts[sample + 1]; at++) {
            if (texts[unseenTexts[at]]) return true;
        }
        return false;
    };
}
