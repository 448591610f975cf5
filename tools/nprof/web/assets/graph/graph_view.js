/* The call graph. A server lays it out anew for each slice. A saved page has a few layouts only,
 * so it rewrites the figures in one of those, and says so. */

import { functionCosts } from "../model/costs.js";
import { part, say } from "../dom.js";
import { fetchDrawing, savedDrawing } from "./drawings.js";
import { hideTooltip, showTooltip } from "../tooltip.js";
import { Viewport } from "./viewport.js";

const PRESENT = ".node:not(.absent)";
const RETRY_MILLISECONDS = 1000;

class GraphView {
    /** @param {import("../state.js").Store} store */
    constructor(store) {
        const frame = part("drawing");
        /** @type {import("../main.js").Scene | null} */
        this.scene = null;
        /** @type {import("./graph_picture.js").GraphPicture | null} */
        this.picture = null;
        /** @type {import("../model/slice.js").Slice | null} what the picture shows */
        this.drawn = null;
        this.isFetching = false;
        this.note = "";
        this.marked = -1;
        this.retry = 0;
        this.store = store;
        this.viewport = new Viewport(frame, (target) => this.choose(target));
        frame.addEventListener("mousemove", (e) => this.describe(e.target, e.clientX, e.clientY));
        frame.addEventListener("mouseleave", hideTooltip);
        frame.addEventListener("keydown", (event) => this.onKey(event));
        frame.addEventListener("focusin", ({ target }) => {
            if (!(target instanceof SVGElement) || !target.matches(":focus-visible")) return;
            this.viewport.reveal(target);
            const { left, bottom } = target.getBoundingClientRect();
            this.describe(target, left, bottom);
        });
    }

    /** @param {Element} target */
    choose(target) {
        const index = this.picture?.functionAt(target);
        if (!this.scene || index === undefined) return;
        this.marked = index;
        this.store.change({ selected: this.scene.profile.functions[index].name });
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const { target, key } = event;
        if (!(target instanceof Element) || event.shiftKey || event.altKey) return;
        const next = this.picture?.nextNode(target, key);
        if (next instanceof SVGElement) next.focus({ preventScroll: true });
        else if (key === "Enter" || key === " ") this.choose(target);
        else return;
        event.preventDefault();
    }

    /** @param {import("../main.js").Scene} scene */
    async show(scene) {
        this.scene = scene;
        clearTimeout(this.retry);
        // One request at a time: while the reader types, only the last filter matters.
        while (!this.isFetching && this.drawn !== this.scene.slice) {
            const { profile, slice } = this.scene;
            this.isFetching = true;
            part("graph").setAttribute("aria-busy", "true");
            const { graphs } = profile;
            const found = graphs ? savedDrawing(slice, graphs) : await fetchDrawing(slice);
            part("graph").setAttribute("aria-busy", "false");
            this.isFetching = false;
            this.draw(found);
            this.drawn = found.isTemporary ? null : slice;
            if (found.isTemporary) {
                this.retry = setTimeout(() => this.askAgain(), RETRY_MILLISECONDS);
                break;
            }
        }
        this.markSelection(this.scene);
    }

    askAgain() {
        if (this.scene && !part("graph").hidden) this.show(this.scene);
    }

    /** @param {import("./drawings.js").Found} found */
    draw({ picture, note }) {
        const frame = part("drawing");
        this.marked = -1;
        this.picture = picture || null;
        this.note = note;
        say(part("graph-note"), note);
        if (frame.contains(document.activeElement)) frame.focus({ preventScroll: true });
        if (!picture) {
            frame.replaceChildren();
            return;
        }
        this.viewport.show(picture.svg);
        if (note) this.viewport.closeInOn([...picture.svg.querySelectorAll(PRESENT)]);
    }

    /** @param {import("../main.js").Scene} scene */
    markSelection(scene) {
        const { picture } = this;
        const found = picture && [...picture.nodes].find(([, index]) => index === scene.selected);
        const isMissing = picture && !found && scene.selected >= 0;
        const hint = isMissing ? " The selected function is not among the boxes." : "";
        say(part("graph-note"), (this.note + hint).trim());
        if (picture) picture.highlight(scene);
        if (found && this.marked !== scene.selected) this.viewport.closeInOn([found[0]]);
        this.marked = scene.selected;
    }

    /**
     * @param {EventTarget | null} target
     * @param {number} x
     * @param {number} y
     */
    describe(target, x, y) {
        const { picture, scene } = this;
        const index = picture && target instanceof Element ? picture.functionAt(target) : undefined;
        if (!scene || index === undefined) {
            hideTooltip();
            return;
        }
        const { profile, slice } = scene;
        const { name, module } = profile.functions[index];
        const { self, total } = functionCosts(slice);
        showTooltip(x, y, name, profile.modules[module].name, [
            ["Total", slice.amountAndShare(total[index])],
            ["Self", slice.amountAndShare(self[index])],
        ]);
    }
}

/**
 * @param {import("../state.js").Store} store
 * @returns {import("../main.js").View}
 */
export function graphView(store) {
    const view = new GraphView(store);
    return (scene) => view.show(scene);
}
