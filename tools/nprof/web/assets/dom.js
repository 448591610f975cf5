/* Finds and builds elements. Text goes in as text nodes only, so no name is ever read as markup. */

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
    const found = document.getElementById(id);
    if (!(found instanceof type)) throw new Error(`the page has no ${type.name} "${id}"`);
    return found;
}

/** @param {string} id */
export function part(id) {
    return byId(id, HTMLElement);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
}

/** @param {string} color */
export function swatch(color) {
    const made = element("span", "swatch");
    made.style.background = color;
    return made;
}

/**
 * Shows a message in `box`, or hides the box if there is none.
 * @param {HTMLElement} box
 * @param {string} message
 */
export function say(box, message) {
    box.textContent = message;
    box.hidden = !message;
}
