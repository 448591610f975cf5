/* The selected function's source lines with their cost. */

import { siteCosts } from "./model/costs.js";
import { element, part } from "./dom.js";
import { costCells } from "./table.js";

/** @typedef {import("./main.js").Scene} Scene */

const LINES_AROUND = 8; // before the first line with a cost and after the last

/**
 * @param {Scene} scene
 * @param {import("./model/profile.js").SourceFile} file
 * @param {Map<number, number>} sites by line
 * @param {number} hottest a site
 */
function listing({ slice }, file, sites, hottest) {
    const { self, total } = siteCosts(slice);
    const costly = [...sites.keys()].sort((a, b) => a - b);
    const known = costly.filter(Boolean);
    const [first, last] = [known[0] - LINES_AROUND, known[known.length - 1] + LINES_AROUND];
    const texts = new Map(file.lines.filter(([number]) => first <= number && number <= last));
    const numbers = [...new Set([...costly, ...texts.keys()])].sort((a, b) => a - b);
    const whole = [...sites.values()].reduce((most, s) => Math.max(most, Math.abs(total[s])), 0);

    const body = element("tbody", "");
    numbers.forEach((number, i) => {
        const site = sites.get(number);
        const cells =
            site === undefined
                ? Array.from({ length: 4 }, () => element("td", ""))
                : [...costCells(slice, self[site], whole), ...costCells(slice, total[site], whole)];
        const row = element(
            "tr",
            site === undefined ? "" : "costly",
            ...cells,
            element("td", "number muted", number ? String(number) : "?"),
            element("td", "code", texts.get(number) || "")
        );
        row.classList.toggle("after-gap", i > 0 && number > numbers[i - 1] + 1);
        row.classList.toggle("hottest", site === hottest);
        body.append(row);
    });

    const heading = element("h2", "", file.path || "No file is known for this code");
    if (file.warning) {
        heading.append(element("span", "muted", file.warning));
    } else if (!texts.size) {
        const hint = file.path
            ? "The source was not found: pass -source_path=FOLDER."
            : "Build with -g, or install the debug symbols.";
        heading.append(element("span", "muted", hint));
    }
    const template = /** @type {HTMLTemplateElement} */ (part("listing"));
    const table = /** @type {HTMLElement} */ (template.content.children[0].cloneNode(true));
    table.append(body);
    return [heading, table];
}

/** @param {Scene} scene */
function listingsOf(scene) {
    const { profile, slice, selected } = scene;
    const { self, total } = siteCosts(slice);
    /** @type {Map<number, Map<number, number>>} */
    const byFile = new Map();
    let hottest = -1;
    profile.sites.forEach(({ function: index, file, line }, site) => {
        if (index !== selected || !(self[site] || total[site])) return;
        byFile.set(file, (byFile.get(file) || new Map()).set(line, site));
        if (line && (hottest < 0 || Math.abs(total[site]) > Math.abs(total[hottest])))
            hottest = site;
    });
    if (!byFile.size) return [element("p", "muted", "No line of this function has changed.")];
    return [...byFile].flatMap(([file, at]) => listing(scene, profile.files[file], at, hottest));
}

/** @returns {import("./main.js").View} */
export function sourceView() {
    const frame = part("source");
    /** @type {Scene | null} */
    let shown = null;
    return (scene) => {
        const isSame = shown && shown.slice === scene.slice && shown.selected === scene.selected;
        if (isSame && frame.scrollTop) return;
        shown = scene;
        frame.replaceChildren(...listingsOf(scene));
        // scrollIntoView would also move the notebook around the page.
        frame.scrollTop = 0;
        const row = frame.querySelector(".hottest")?.getBoundingClientRect();
        const { top, bottom, height } = frame.getBoundingClientRect();
        if (row && row.bottom > bottom - height / 4) frame.scrollTop = row.top - top - height / 3;
    };
}
