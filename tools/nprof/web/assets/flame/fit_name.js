/* Shortens a name to fit its box, giving up first what tells least. */

const NARROWEST_LETTER = 3; // pixels: bounds how much of a long name is worth measuring
const HALF_A_LETTER = /[\ud800-\udbff]$/; // the first of a surrogate pair

/** @param {string} name */
function withoutTemplateArguments(name) {
    let depth = 0;
    let text = "";
    for (const piece of name.split(/(operator(?:<=>|<<|>>|->|[<>])|[<>])/)) {
        if (piece === "<") depth++;
        if (!depth) text += piece;
        if (piece === ">" && depth) depth--;
    }
    // "<lambda>" and Rust's "<T as Trait>::method" are no templates.
    return depth || name.startsWith("<") ? name : text;
}

/** @type {((name: string) => string)[]} */
const SHORTENINGS = [
    (name) => name.replace(/\.<locals>/g, ""),
    withoutTemplateArguments,
    (name) => name.replace(/\(anonymous namespace\)::/g, ""),
    (name) => name.replace(/^([\w.-]+\/)+/, ""), // Go's import path
    (name) => name.replace(/^(\w+::)+(?=\w+::)/, ""),
    (name) => name.replace(/^\w+::/, ""),
    (name) => name.replace(/^\S+(?=\+0x[\da-f]+$)/, ""), // the module, which the colour tells
];

/** @typedef {{measureText(text: string): {width: number}}} Pen */

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {number} room
 */
function textFits(pen, text, room) {
    return text.length <= room / NARROWEST_LETTER && pen.measureText(text).width <= room;
}

/**
 * Any text, such as a thread's name or a label's value, loses only its end.
 * @param {Pen} pen
 * @param {string} text
 * @param {number} room
 */
export function fitText(pen, text, room) {
    if (textFits(pen, text, room)) return text;
    let length = Math.min(text.length, Math.floor(room / NARROWEST_LETTER));
    const cut = () => `${text.slice(0, length).replace(HALF_A_LETTER, "")}…`;
    while (length > 1 && !textFits(pen, cut(), room)) length -= Math.ceil(length / 16);
    return cut();
}

/**
 * @param {Pen} pen
 * @param {string} name of a function
 * @param {number} room
 */
export function fitName(pen, name, room) {
    const text = SHORTENINGS.reduce(
        (left, shorten) => (textFits(pen, left, room) ? left : shorten(left)),
        name
    );
    return fitText(pen, text, room);
}
