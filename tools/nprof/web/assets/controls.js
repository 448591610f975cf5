/* The boxes and menus that set the search and the filter. */

import { byId, element, part } from "./dom.js";

/**
 * @typedef {import("./profile.js").Profile} Profile
 * @typedef {import("./state.js").Store} Store
 */

/**
 * @param {Profile} profile
 * @returns {Map<string, string[]>} the values of each label that differs, the thread first
 */
function labelValues(profile) {
    /** @type {Map<string, Set<string>>} */
    const values = new Map([["thread", new Set()]]);
    for (const [key, value] of profile.labelSets.flat()) {
        values.set(key, (values.get(key) || new Set()).add(value));
    }
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    /** @param {string} key */
    const isEverywhere = (key) => profile.labelSets.every((set) => set.some(([k]) => k === key));
    const used = [...values].filter(([key, { size }]) => size > 1 || (size && !isEverywhere(key)));
    return new Map(used.map(([key, set]) => [key, [...set].sort(compare)]));
}

/**
 * @param {string} name
 * @param {string[]} choices
 * @param {(index: number) => void} onChoose
 */
function addMenu(name, choices, onChoose) {
    const menu = element("select", "");
    for (const choice of choices) menu.append(element("option", "", choice));
    menu.name = name;
    menu.addEventListener("change", () => onChoose(menu.selectedIndex));
    part("menus").append(element("label", "field", element("span", "", name), menu));
    return menu;
}

/**
 * @param {Profile} profile
 * @param {Store} store
 * @returns {import("./main.js").View}
 */
export function setUpControls(profile, store) {
    /** @type {import("./main.js").View[]} */
    const updates = [];

    for (const name of /** @type {const} */ (["search", "focus", "ignore"])) {
        const box = byId(name, HTMLInputElement);
        box.addEventListener("input", () => store.change({ [name]: box.value }, name));
        updates.push(({ state }) => {
            if (box.value !== state[name]) box.value = state[name];
            box.classList.toggle("active", Boolean(box.value));
        });
    }

    if (profile.types.length > 1) {
        const names = profile.types.map(({ name }) => name);
        const menu = addMenu("Sample type", names, (i) => store.change({ type: names[i] }));
        updates.push(({ slice }) => (menu.selectedIndex = slice.typeIndex));
    }

    if (profile.hasBase) {
        const sides = ["change", "before", "after"];
        const menu = addMenu("Compare", sides, (i) => store.change({ side: sides[i] }));
        updates.push(({ state }) => (menu.selectedIndex = Math.max(sides.indexOf(state.side), 0)));
    }

    for (const [key, values] of labelValues(profile)) {
        const menu = addMenu(key, [`all (${values.length})`, ...values], (i) => {
            const labels = new Map(store.state.labels);
            if (i) labels.set(key, values[i - 1]);
            else labels.delete(key);
            store.change({ labels });
        });
        updates.push(({ state }) => {
            menu.selectedIndex = values.findIndex((value) => value === state.labels.get(key)) + 1;
            menu.classList.toggle("active", state.labels.has(key));
        });
    }

    part("clear").addEventListener("click", () =>
        store.change({ search: "", focus: "", ignore: "", labels: new Map() })
    );
    updates.push(({ slice, state }) => (part("clear").hidden = !slice.isFiltered && !state.search));

    return (scene) => updates.forEach((update) => update(scene));
}
