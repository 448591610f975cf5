/* The text around the views: what was profiled, what the filter left, and what is selected. */

import { costOfAny, functionCosts } from "./costs.js";
import { element, part, say, swatch } from "./dom.js";

/** @typedef {import("./main.js").Scene} Scene */

/** @param {import("./profile.js").Profile} profile */
export function showHeader({ title, facts, warnings }) {
    document.title = `${title} · nprof`;
    part("title").textContent = part("title").title = title;
    for (const line of facts) {
        const [name, text] = line.split(/: (.*)/);
        const fact = element("span", "", element("span", "muted", `${name} `), text);
        fact.title = text;
        part("facts").append(fact);
    }
    say(part("warnings"), warnings.join("\n"));
}

/** @param {Scene} scene */
function legendOf({ profile, slice }) {
    if (slice.showsChange) {
        const scale = element("span", "", "shrank ", ...profile.changeColors.map(swatch), "grew");
        const width = profile.hasBase ? "before + after" : "growth + shrinkage";
        return [scale, element("span", "", `width: ${width}`)];
    }
    return profile.modules
        .filter(({ name }) => name)
        .map(({ name, color }) => element("span", "", swatch(color), name));
}

/** @param {Scene} scene */
export function showSummary(scene) {
    const { profile, slice, matches, selected } = scene;
    const total = `${slice.plainAmount(slice.total)} ${slice.type.name}`;
    const isWhole = slice.sum === slice.total && !slice.showsChange;
    part("total").textContent = isWhole ? total : `${slice.amountAndShare(slice.sum)} of ${total}`;
    say(part("found"), matches ? `found ${slice.amountAndShare(costOfAny(slice, matches))}` : "");

    part("legend").hidden = selected >= 0;
    part("selection").hidden = selected < 0;
    if (selected < 0) {
        part("legend").replaceChildren(...legendOf(scene));
        return;
    }
    const { name, module } = profile.functions[selected];
    const costs = functionCosts(slice);
    part("selected-name").textContent = part("selected-name").title = name;
    const { color, name: moduleName } = profile.modules[module];
    part("selected-module").replaceChildren(swatch(color), moduleName);
    part("selected-self").textContent = slice.amountAndShare(costs.self[selected]);
    part("selected-total").textContent = slice.amountAndShare(costs.total[selected]);
}
