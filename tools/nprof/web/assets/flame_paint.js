/* Paints the boxes of a flame graph. */

import { ALL_FUNCTIONS } from "./tree.js";

/**
 * @typedef {import("./main.js").Scene} Scene
 * @typedef {import("./flame_layout.js").Box} Box
 * @typedef {import("./tree.js").TreeNode} TreeNode
 */

export const ROW_HEIGHT = 20;
const FONT_SIZE = 12;
const TEXT_MARGIN = 4;
const NARROWEST_LABEL = 26; // room for two letters and an ellipsis
const NARROWEST_LETTER = 3; // bounds how much of a long name is worth measuring
const FADED = 0.28;

/**
 * @param {Scene} scene
 * @param {TreeNode} node
 */
export function nameOf({ profile }, node) {
    return node.function === ALL_FUNCTIONS ? "all" : profile.functions[node.function].name;
}

/**
 * @param {Scene} scene
 * @param {TreeNode} node
 */
function colorOf({ profile, slice }, node) {
    if (!slice.showsChange) return profile.functions[node.function].color;
    const middle = (profile.changeColors.length - 1) / 2;
    const change = node.value / node.size;
    // The same rule as change_color in colors.c.
    const steps = Math.round(Math.sqrt(Math.abs(change)) * middle);
    return profile.changeColors[middle + Math.sign(change) * steps];
}

/**
 * As much of `name` as fits. Template arguments go first, then the scopes before the last.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number} room
 */
function fitName(pen, name, room) {
    const most = Math.floor(room / NARROWEST_LETTER);
    const fits = (/** @type {string} */ text) =>
        text.length <= most && pen.measureText(text).width <= room;
    if (fits(name)) return name;
    let depth = 0;
    let text = name.replace(/operator[<>=-]+|[<>]|[^<>]+?(?=operator|[<>]|$)/g, (piece) => {
        if (piece === "<") depth++;
        const kept = depth ? "" : piece;
        if (piece === ">" && depth) depth--;
        return kept;
    });
    if (depth || !text || name.startsWith("<")) text = name;
    if (fits(text)) return text;
    text = text.replace(/^[\w.-]+\/([\w.-]+\/)*|^(\w+::)+(?=\w+::)/, "");
    if (fits(text)) return text;
    text = text.replace(/^\w+::/, "");
    if (fits(text)) return text;
    let length = Math.min(text.length, most);
    while (length > 1 && !fits(`${text.slice(0, length)}…`)) length -= Math.ceil(length / 16);
    return `${text.slice(0, length)}…`;
}

export class FlamePainter {
    /**
     * Sizes and clears the canvas.
     * @param {HTMLCanvasElement} canvas
     * @param {number} width
     * @param {number} height
     * @param {Scene} scene
     */
    constructor(canvas, width, height, scene) {
        canvas.width = Math.round(width * devicePixelRatio);
        canvas.height = Math.round(height * devicePixelRatio);
        canvas.style.width = `${width}px`;
        canvas.style.height = `${height}px`;
        this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        this.pen.scale(devicePixelRatio, devicePixelRatio);
        this.pen.textBaseline = "middle";
        this.scene = scene;
        const style = getComputedStyle(canvas);
        this.font = `${FONT_SIZE}px ${style.fontFamily}`;
        this.text = style.getPropertyValue("--text");
        this.ink = style.getPropertyValue("--ink");
        this.neutral = style.getPropertyValue("--neutral");
        this.strength = Number(style.getPropertyValue("--strength"));
    }

    /**
     * @param {Box} box
     * @param {number} y
     * @param {boolean} isAncestor of the node that is zoomed in on
     */
    paint({ node, x, width, isCrowd }, y, isAncestor) {
        const { pen, scene } = this;
        const { matches, profile } = scene;
        const isPlain = isCrowd || node.function === ALL_FUNCTIONS;
        const isFaded = !isPlain && (matches ? !matches[node.function] : isAncestor);
        const left = Math.round(x * devicePixelRatio) / devicePixelRatio;
        const right = Math.round((x + width) * devicePixelRatio) / devicePixelRatio;
        const gap = width > 3 ? 1 : 0;
        pen.globalAlpha = isFaded ? FADED : this.strength;
        pen.fillStyle = isPlain ? this.neutral : colorOf(scene, node);
        pen.fillRect(left, y, right - left - gap, ROW_HEIGHT - 1);
        if (isCrowd) return;
        pen.globalAlpha = 1;
        if (!isPlain && node.function === scene.selected) this.outline(x, width, y, 1.5);
        if (width < NARROWEST_LABEL) return;

        const module = isPlain ? null : profile.modules[profile.functions[node.function].module];
        pen.font = module && module.isPython ? `italic ${this.font}` : this.font;
        pen.fillStyle = isPlain || isFaded ? this.text : this.ink;
        pen.globalAlpha = isFaded ? 0.75 : 1;
        const room = width - 2 * TEXT_MARGIN;
        const name = nameOf(scene, node);
        const label = fitName(pen, name, room);
        pen.fillText(label, left + TEXT_MARGIN, y + ROW_HEIGHT / 2);
        if (label !== name) return;
        const amount = scene.slice.amount(node.value);
        if (pen.measureText(`${label}    ${amount}`).width > room) return;
        pen.globalAlpha *= 0.7;
        const start = right - 1 - TEXT_MARGIN - pen.measureText(amount).width;
        pen.fillText(amount, start, y + ROW_HEIGHT / 2);
    }

    /**
     * @param {number} x
     * @param {number} width
     * @param {number} y
     * @param {number} thickness
     */
    outline(x, width, y, thickness) {
        const { pen } = this;
        pen.strokeStyle = this.text;
        pen.lineWidth = thickness;
        const inner = Math.max(width - 1 - thickness, 0);
        pen.strokeRect(x + thickness / 2, y + thickness / 2, inner, ROW_HEIGHT - 1 - thickness);
    }
}
