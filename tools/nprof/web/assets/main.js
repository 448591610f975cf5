/* Starts the page, and redraws it whenever the reader's choices change. */

import { focusView, setUpCommands } from "./commands.js";
import { setUpControls } from "./controls.js";
import { element, part, say } from "./dom.js";
import { functionCosts } from "./model/costs.js";
import { oncePer } from "./model/once.js";
import { searchFor } from "./model/patterns.js";
import { loadProfile } from "./model/profile.js";
import { sliceFor } from "./model/slice.js";
import { Store } from "./state.js";
import { showHeader, showSummary } from "./summary.js";
import { setUpStrip } from "./time/strip.js";
import { hideTooltip } from "./tooltip.js";
import { VIEWS } from "./views.js";

/**
 * @typedef {object} Scene everything that a view draws from
 * @property {import("./model/profile.js").Profile} profile
 * @property {import("./state.js").State} state
 * @property {import("./model/slice.js").Slice} slice
 * @property {number} selected a function, or -1
 * @property {Uint8Array | null} matches which functions the search found
 *
 * @typedef {(scene: Scene) => void} View
 * @typedef {import("./views.js").ViewKind} ViewKind
 */

/**
 * @param {import("./model/profile.js").Profile} profile
 * @param {import("./state.js").State} state
 * @param {Scene | null} previous
 * @returns {Scene}
 */
function sceneFor(profile, state, previous) {
    const slice = sliceFor(profile, state, previous?.slice);
    const selected = profile.functionByName.get(state.selected);
    const isSameSearch = previous && previous.state.search === state.search;
    let matches = isSameSearch ? previous.matches : null;
    if (state.search && !matches) matches = searchFor(profile, state.search);
    return { profile, state, slice, selected: selected === undefined ? -1 : selected, matches };
}

/**
 * The views of one function show the costliest, of those that the search found, until another is
 * chosen.
 * @param {Scene} scene
 * @returns {Scene}
 */
function withSelection(scene) {
    if (scene.selected >= 0) return scene;
    const { matches } = scene;
    const { self, total } = functionCosts(scene.slice);
    const costs = (matches ? total.map((cost, i) => cost * matches[i]) : self).map(Math.abs);
    const selected = costs.reduce((best, cost, index) => (cost > costs[best] ? index : best), 0);
    if (!costs[selected]) return scene;
    return { ...scene, selected };
}

/**
 * Why there is nothing to show, or "".
 * @param {Scene} scene
 * @param {ViewKind} view
 */
function whyEmpty({ slice, selected }, { needsSelection, hasSamples }) {
    const { filter } = slice;
    if (hasSamples ? !hasSamples(filter) : !slice.samples.length) {
        if (filter.isActive) return "No sample passes the filter.";
        return slice.isFiltered ? "There are no samples in this range." : "There are no samples.";
    }
    if (!needsSelection) return "";
    if (selected < 0) return "Select a function in another view.";
    const { total } = functionCosts(slice);
    return total[selected] || slice.showsChange ? "" : "The selected function has no samples here.";
}

/**
 * @param {ViewKind} kind
 * @param {number} index
 */
function addTab({ id, title }, index) {
    const tab = element("button", "", title);
    tab.id = `${id}-tab`;
    tab.title = `Key: ${index + 1}`;
    tab.setAttribute("role", "tab");
    Object.assign(tab.dataset, { view: id, key: index + 1 });
    part("tabs").append(tab);
}

async function start() {
    const profile = await loadProfile();
    const store = new Store(redraw);
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const views = VIEWS.filter(({ isOffered }) => !isOffered || isOffered(profile));
    views.forEach(addTab);
    const create = oncePer((/** @type {ViewKind} */ kind) => kind.create(store, profile));
    const showControls = setUpControls(profile, store);
    const showStrip = setUpStrip(profile, store);
    /** @type {Scene | null} */
    let scene = null;

    function redraw() {
        const { state } = store;
        const view = views.find(({ id }) => id === state.view) || views[0];
        scene = sceneFor(profile, state, scene);
        if (view.needsSelection) scene = withSelection(scene);
        document.documentElement.dataset.theme =
            state.theme || (prefersDark.matches ? "dark" : "light");
        say(part("problem"), scene.slice.problem);
        const empty = whyEmpty(scene, view);
        say(part("empty"), empty);
        for (const { id } of views) {
            part(id).hidden = id !== view.id || Boolean(empty);
            part(`${id}-tab`).setAttribute("aria-selected", String(id === view.id));
        }
        hideTooltip();
        showControls(scene);
        showSummary(scene);
        showStrip(scene);
        if (!empty) create(view)(scene);
    }

    showHeader(profile);
    setUpCommands(profile, store, () => (scene && profile.functions[scene.selected]) || null);
    prefersDark.addEventListener("change", redraw);
    if (profile.listed && !location.hash) store.change({ view: "source", search: profile.listed });
    else redraw();
    // In a notebook, the keyboard belongs to the cell that is being typed in.
    if (window.parent === window) focusView();
    performance.mark("drawn");
}

start().catch((error) => {
    say(part("empty"), `This page could not be drawn: ${error.message}`);
    throw error;
});
