/* The box of figures that follows the pointer. */

import { element, part } from "./dom.js";

const POINTER_GAP = 14; // clears the pointer's arrow

/**
 * @param {number} x
 * @param {number} y
 * @param {string} name
 * @param {string} place
 * @param {[string, string][]} figures
 */
export function showTooltip(x, y, name, place, figures) {
    const box = part("tooltip");
    const terms = figures.flatMap(([term, text]) => [
        element("dt", "", term),
        element("dd", "", text),
    ]);
    box.replaceChildren(
        element("div", "name", name),
        element("div", "muted", place),
        element("dl", "", ...terms)
    );
    box.hidden = false;
    const left = Math.min(x + POINTER_GAP, innerWidth - box.offsetWidth - POINTER_GAP);
    const fitsBelow = y + POINTER_GAP + box.offsetHeight < innerHeight;
    const top = fitsBelow ? y + POINTER_GAP : y - POINTER_GAP - box.offsetHeight;
    box.style.transform = `translate(${Math.max(left, 0)}px, ${Math.max(top, 0)}px)`;
}

export function hideTooltip() {
    part("tooltip").hidden = true;
}
