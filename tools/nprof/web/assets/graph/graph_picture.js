/* A call graph as call_graph.h describes it, with its nodes tied to the page's functions. */

import { callCosts, functionCosts, isListed } from "../model/costs.js";

/** @typedef {import("../main.js").Scene} Scene */

const DIRECTIONS = new Map([
    ["ArrowLeft", [-1, 0]],
    ["ArrowRight", [1, 0]],
    ["ArrowUp", [0, -1]],
    ["ArrowDown", [0, 1]],
]);
const SIDEWAYS_PENALTY = 2; // an arrow prefers what lies straight ahead

/** @param {Element} node */
function centerOf(node) {
    const { left, top, width, height } = node.getBoundingClientRect();
    return [left + width / 2, top + height / 2];
}

export class GraphPicture {
    /**
     * @param {string} text
     * @param {import("../model/profile.js").Profile} profile
     */
    constructor(text, profile) {
        const parsed = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
        if (!(parsed instanceof SVGSVGElement)) throw new Error("Graphviz wrote a broken SVG");
        this.svg = document.adoptNode(parsed);
        /** @type {Map<Element, number>} */
        this.nodes = new Map();
        /** @type {Map<Element, number[]>} each edge's caller and callee */
        this.edges = new Map();

        const idOf = (/** @type {Element} */ piece) => piece.children[0].textContent || "";
        /** @type {Map<string, number>} */
        const byIdentifier = new Map();
        for (const node of this.svg.querySelectorAll(".node")) {
            const link = node.querySelector("a");
            const title = ((link && link.getAttribute("xlink:title")) || "").split("\n")[0];
            // In a run of spaces, Graphviz makes all but the first no-break spaces.
            const name = profile.functionByName.has(title) ? title : title.replace(/\u00a0/g, " ");
            const index = profile.functionByName.get(name);
            if (index === undefined) continue;
            this.nodes.set(node, index);
            node.setAttribute("tabindex", "0");
            node.setAttribute("role", "button");
            node.setAttribute("aria-label", name);
            byIdentifier.set(idOf(node), index);
        }
        for (const edge of this.svg.querySelectorAll(".edge")) {
            const ends = idOf(edge).split("->");
            this.edges.set(edge, ends.map((id) => Number(byIdentifier.get(id))));
        }
        // The page has tooltips of its own, whose figures follow the filter.
        for (const title of this.svg.querySelectorAll("title")) title.remove();
        for (const link of this.svg.querySelectorAll("a")) link.removeAttribute("xlink:title");
    }

    /**
     * The function of the node that holds `target`.
     * @param {Element} target
     */
    functionAt(target) {
        return this.nodes.get(target.closest(".node") || target);
    }

    /**
     * The node that an arrow key leads to: the selected or first one, if `from` is none.
     * @param {Element} from
     * @param {string} key
     */
    nextNode(from, key) {
        const direction = DIRECTIONS.get(key);
        if (!direction) return undefined;
        const present = [...this.nodes.keys()].filter((node) => !node.matches(".absent"));
        if (!this.nodes.has(from)) return present.find((n) => n.matches(".selected")) || present[0];
        const [fromX, fromY] = centerOf(from);
        let [nearest, least] = [from, Infinity];
        for (const node of present) {
            const [x, y] = centerOf(node);
            const ahead = (x - fromX) * direction[0] + (y - fromY) * direction[1];
            const aside = Math.abs((x - fromX) * direction[1] + (y - fromY) * direction[0]);
            const distance = ahead + SIDEWAYS_PENALTY * aside;
            if (ahead > 1 && distance < least) [nearest, least] = [node, distance];
        }
        return nearest;
    }

    /**
     * How much of a slice the nodes account for.
     * @param {import("../model/slice.js").Slice} slice
     */
    coverage(slice) {
        const { self } = functionCosts(slice);
        return [...this.nodes.values()].reduce((sum, index) => sum + Math.abs(self[index]), 0);
    }

    /** @param {Scene} scene */
    highlight({ selected, matches }) {
        for (const [node, index] of this.nodes) {
            node.classList.toggle("selected", index === selected);
            node.classList.toggle("unmatched", !!matches && !matches[index]);
        }
        for (const edge of this.edges.keys()) edge.classList.toggle("unmatched", !!matches);
    }

    /**
     * Replaces the figures by those of a slice that the picture was not drawn for.
     * @param {import("../model/slice.js").Slice} slice
     * @returns {number} the sum of the nodes' own costs
     */
    restate(slice) {
        const { self, total } = functionCosts(slice);
        const count = self.length;
        const drawn = new Uint8Array(count);
        let shown = 0;
        for (const [node, index] of this.nodes) {
            drawn[index] = Number(isListed(slice, index));
            shown += drawn[index] * self[index];
            const lines = [...node.querySelectorAll("text")].reverse();
            const [own, all] = [self[index], total[index]];
            let figures = [`${slice.amount(own)} of ${slice.amountAndShare(all)}`];
            if (own === all) figures = [slice.amountAndShare(all)];
            if ((lines[0].textContent || "").startsWith("of ")) {
                figures = [`of ${slice.amountAndShare(all)}`, slice.amountAndShare(own)];
            }
            figures.forEach((figure, line) => (lines[line].textContent = figure));
            node.classList.toggle("absent", !drawn[index]);
            if (!drawn[index]) node.removeAttribute("tabindex");
        }
        const calls = callCosts(slice, (caller, callee) => caller * count + callee, drawn);
        for (const [edge, [caller, callee]] of this.edges) {
            const value = calls.get(caller * count + callee) || 0;
            const label = edge.querySelector("text");
            if (label) label.textContent = `\u00a0\u00a0${slice.amount(value)}`;
            edge.classList.toggle("absent", !value);
        }
        for (const line of this.svg.querySelectorAll(".graph > text")) line.remove();
        return shown;
    }
}
