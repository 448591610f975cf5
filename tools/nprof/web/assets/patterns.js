/* Reads what users type into the search and filter boxes. */

/**
 * Search takes any case, and the text both as it stands and as a regular expression, so that
 * "operator()" and "c++" find what they say.
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
export function searchFor(text) {
    const literal = exactly(text).slice(1, -1);
    let pattern;
    try {
        pattern = new RegExp(`${literal}|${new RegExp(text).source}`, "i");
    } catch (error) {
        pattern = new RegExp(literal, "i");
    }
    return RegExp.prototype.test.bind(pattern);
}

/**
 * A regular expression that matches `name` and nothing else.
 * @param {string} name
 */
export function exactly(name) {
    return `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}

/**
 * Why `text` is not a regular expression, or "".
 * @param {string} text
 */
export function patternError(text) {
    try {
        RegExp(text);
        return "";
    } catch (error) {
        return /** @type {Error} */ (error).message;
    }
}
