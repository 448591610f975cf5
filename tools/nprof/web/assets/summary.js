/* The text around the views: what was profiled, what the filter left, and what is selected. */

import { costOfAny, functionCosts } from "./model/costs.js";
import { element, part, say, swatch } from "./dom.js";

/** @typedef {import("./main.js").Scene} Scene */

/** @param {import("./model/profile.js").Profile} profile */
export function showHeader({ title, facts, warnings }) {
    document.title = `${title} · nprof`;
    part("title").textContent = part("title").title = title;
    for (const line of facts) {
        const [name, text] = line.split(/: (.*)/s);
        const fact = element("span", "", element("span", "muted", `${name} `), text);
        fact.title = text;
        part("facts").append(fact);
    }
    say(part("warnings"), warnings.join("\n"));
}

/** @param {Scene} scene */
function showComparedRuns({ profile, slice }) {
    const rows = profile.compared.flatMap(({ name, details, totals }, side) => {
        const total = `${slice.plainAmount(totals[slice.typeIndex])} ${slice.type.name}`;
        const run = element("dd", "", element("strong", "", total), ` ${name} `);
        run.append(element("span", "muted", details));
        run.title = `${name} ${details}`;
        return [element("dt", "", side ? "After" : "Before"), run];
    });
    part("compared").replaceChildren(...rows);
    part("compared").hidden = !rows.length;
}

/**
 * Modules that share a colour share an entry.
 * @param {import("./model/profile.js").Profile} profile
 */
function moduleKey({ modules }) {
    /** @type {Map<string, string[]>} */
    const byColor = new Map();
    for (const { name, color } of modules) {
        if (!name) continue;
        if (!byColor.has(color)) byColor.set(color, []);
        byColor.get(color)?.push(name);
    }
    return [...byColor].map(([color, names]) => {
        const text = names.length > 1 ? `${names.length} others` : names[0];
        const entry = element("span", "", swatch(color), text);
        entry.title = names.join("\n");
        return entry;
    });
}

/** @param {Scene} scene */
function legendOf({ profile, slice }) {
    if (slice.showsChange) {
        const [less, more] = slice.threshold ? ["the rest", "slow"] : ["shrank", "grew"];
        const scale = element("span", "", `${less} `, ...profile.changeColors.map(swatch), more);
        const width = slice.sides ? slice.sides.join(" + ").toLowerCase() : "growth + shrinkage";
        const hidden = slice.dropsNegative ? "; stacks that shrank are hidden" : "";
        const noise = slice.variances ? "grey: within noise; " : "";
        return [scale, element("span", "", `${noise}width: ${width}${hidden}`)];
    }
    return moduleKey(profile);
}

/** @param {Scene} scene */
export function showSummary(scene) {
    const { profile, slice, matches, selected } = scene;
    const side = slice.showsChange && profile.hasBase ? " before" : "";
    const total = `${slice.plainAmount(slice.total)} ${slice.type.name}${side}`;
    const isWhole = slice.sum === slice.total && !slice.showsChange;
    part("total").textContent = isWhole ? total : `${slice.amountAndShare(slice.sum)} of ${total}`;
    say(part("found"), matches ? `found ${slice.amountAndShare(costOfAny(slice, matches))}` : "");

    showComparedRuns(scene);

    // The two lie on top of each other, so that a selection moves nothing.
    part("legend").replaceChildren(...legendOf(scene));
    part("legend").classList.toggle("covered", selected >= 0);
    part("selection").classList.toggle("covered", selected < 0);
    if (selected < 0) return;
    const { name, module } = profile.functions[selected];
    const costs = functionCosts(slice);
    part("selected-name").textContent = part("selected-name").title = name;
    const { color, name: moduleName } = profile.modules[module];
    part("selected-module").replaceChildren(swatch(color), moduleName);
    part("selected-self").textContent = slice.amountAndShare(costs.self[selected]);
    part("selected-total").textContent = slice.amountAndShare(costs.total[selected]);
}
