// Pans and zooms a call graph that is opened as a file of its own, and picks out a node's calls.
// Where scripts do not run, the picture keeps the size that Graphviz gave it.
(function () {
    "use strict";

    const svg = document.documentElement;
    if (!(svg instanceof SVGSVGElement)) return;

    const KEY_ZOOM = 1.25;
    const KEY_PAN_PIXELS = 80;
    const WHEEL_PIXELS_TO_DOUBLE = 400;
    const WHEEL_LINE_PIXELS = 40;
    const CLICK_SLACK_PIXELS = 4; // a hand moves a little while it clicks
    const LARGEST_FIT = 1.5; // a small graph is not blown up to fill the window
    const LARGEST_SCALE = 20;
    const DIMMED = "0.15";

    const { width, height } = svg.viewBox.baseVal;
    // The picture's point at the window's top left corner, and pixels for each of its units.
    const view = { x: 0, y: 0, scale: 1 };
    /** @type {Map<number, DOMPoint>} where each pressed pointer last was */
    const pointers = new Map();
    let travelled = 0;

    function show() {
        const box = [view.x, view.y, innerWidth / view.scale, innerHeight / view.scale];
        svg.setAttribute("viewBox", box.join(" "));
    }

    function fittingScale() {
        return Math.min(innerWidth / width, innerHeight / height, LARGEST_FIT) || 1;
    }

    function fit() {
        view.scale = fittingScale();
        view.x = (width - innerWidth / view.scale) / 2;
        view.y = (height - innerHeight / view.scale) / 2;
        show();
    }

    /** @param {number} right @param {number} down */
    function pan(right, down) {
        view.x -= right / view.scale;
        view.y -= down / view.scale;
        show();
    }

    /**
     * Keeps the window's point (x, y) still.
     * @param {number} factor
     */
    function zoom(factor, x = innerWidth / 2, y = innerHeight / 2) {
        pan(-x, -y);
        view.scale = Math.min(Math.max(view.scale * factor, fittingScale() / 2), LARGEST_SCALE);
        pan(x, y);
    }

    /**
     * A node's identifier, or an edge's two.
     * @param {Element} part
     */
    function endsOf(part) {
        return (part.getElementsByTagName("title")[0].textContent || "").split("->");
    }

    /**
     * Dims all but a node, its callers and its callees.
     * @param {Element | null} node
     */
    function select(node) {
        const chosen = node ? endsOf(node)[0] : "";
        const edges = [...svg.querySelectorAll(".edge")].map(endsOf);
        const near = new Set([chosen, ...edges.filter((ends) => ends.includes(chosen)).flat()]);
        for (const part of svg.querySelectorAll(".node, .edge")) {
            const ends = endsOf(part);
            const isNear = ends.length === 1 ? near.has(ends[0]) : ends.includes(chosen);
            part.setAttribute("opacity", !node || isNear ? "1" : DIMMED);
        }
    }

    /**
     * One pointer drags, and two pinch.
     * @param {PointerEvent} event
     */
    function move(event) {
        const last = pointers.get(event.pointerId);
        if (!last) return;
        const now = new DOMPoint(event.clientX, event.clientY);
        const other = [...pointers.values()].find((point) => point !== last);
        /** @type {(from: DOMPoint, to: DOMPoint) => number} */
        const distance = (from, to) => Math.hypot(to.x - from.x, to.y - from.y);
        pointers.set(event.pointerId, now);
        travelled += distance(last, now);
        if (other) zoom(distance(other, now) / (distance(other, last) || 1), other.x, other.y);
        else pan(now.x - last.x, now.y - last.y);
    }

    /** @type {Record<string, () => void>} */
    const keys = {
        "+": () => zoom(KEY_ZOOM),
        "=": () => zoom(KEY_ZOOM),
        "-": () => zoom(1 / KEY_ZOOM),
        0: fit,
        ArrowLeft: () => pan(KEY_PAN_PIXELS, 0),
        ArrowRight: () => pan(-KEY_PAN_PIXELS, 0),
        ArrowUp: () => pan(0, KEY_PAN_PIXELS),
        ArrowDown: () => pan(0, -KEY_PAN_PIXELS),
        Escape: () => select(null),
    };

    addEventListener("pointerdown", (event) => {
        if (event.button !== 0) return;
        pointers.set(event.pointerId, new DOMPoint(event.clientX, event.clientY));
        travelled = 0;
    });
    addEventListener("pointermove", move);
    addEventListener("pointerup", (event) => pointers.delete(event.pointerId));
    addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    addEventListener("click", (event) => {
        if (travelled <= CLICK_SLACK_PIXELS && event.target instanceof Element)
            select(event.target.closest(".node"));
    });
    addEventListener("dblclick", fit);
    addEventListener("resize", show);
    addEventListener("keydown", (event) => {
        if (event.key in keys && !event.ctrlKey && !event.metaKey && !event.altKey)
            keys[event.key]();
    });
    addEventListener(
        "wheel",
        (event) => {
            event.preventDefault();
            const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE_PIXELS : 1);
            zoom(2 ** (-pixels / WHEEL_PIXELS_TO_DOUBLE), event.clientX, event.clientY);
        },
        { passive: false }
    );

    svg.setAttribute("width", "100%");
    svg.setAttribute("height", "100%");
    svg.style.cssText = "background: white; cursor: grab; touch-action: none; user-select: none";
    fit();
})();
