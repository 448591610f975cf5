/* Paints the boxes of a flame graph. */

import { clearCanvas } from "../canvas.js";
import { fitName } from "./fit_name.js";
import { isWithinNoise } from "../model/costs.js";
import { ALL_FUNCTIONS, valueOfAll } from "../model/tree.js";

/**
 * @typedef {import("../main.js").Scene} Scene
 * @typedef {import("./flame_layout.js").Box} Box
 * @typedef {import("../model/tree.js").TreeNode} TreeNode
 */

export const ROW_HEIGHT = 20;
const FONT_SIZE = 12;
const TEXT_MARGIN = 4;
const NARROWEST_LABEL = 26; // room for two letters and an ellipsis
const NARROWEST_MERGED_LABEL = 110;
const FADED = 0.25;
const SECONDARY_TEXT = 0.75;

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
    const change = isWithinNoise(node.value, node.variance) ? 0 : node.value / node.size;
    // The same rule as change_color in colors.c.
    const steps = Math.round(Math.sqrt(Math.abs(change)) * middle);
    return profile.changeColors[middle + Math.sign(change) * steps];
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
        const { pen, font, colors, opacity } = clearCanvas(canvas, width, height, FONT_SIZE);
        this.pen = pen;
        this.font = font;
        this.colors = colors;
        this.opacity = opacity;
        this.scene = scene;
    }

    /**
     * @param {Box} box
     * @param {number} y
     * @param {boolean} isAncestor of the node that is zoomed in on
     */
    paintFrame(box, y, isAncestor) {
        const { pen, scene } = this;
        const { matches, profile } = scene;
        const { node, x, width } = box;
        const shown = node.function === ALL_FUNCTIONS ? null : profile.functions[node.function];
        const isFaded = shown && (matches ? !matches[node.function] : isAncestor);
        const color = shown ? colorOf(scene, node) : this.colors.neutral;
        this.fill(box, y, color, isFaded ? FADED : this.opacity);
        if (shown && node.function === scene.selected) {
            pen.strokeStyle = this.colors.text;
            pen.strokeRect(Math.round(x) + 0.5, y + 0.5, Math.max(width - 2, 0), ROW_HEIGHT - 2);
        }
        if (width < NARROWEST_LABEL) return;
        const isPython = shown && profile.modules[shown.module].isPython;
        pen.font = isPython ? `italic ${this.font}` : this.font;
        pen.fillStyle = shown && !isFaded ? this.colors.ink : this.colors.text;
        pen.globalAlpha = isFaded ? SECONDARY_TEXT : 1;
        this.label(box, y, nameOf(scene, node), node.value);
    }

    /**
     * @param {Box} box
     * @param {TreeNode[]} merged
     * @param {number} y
     * @param {boolean} holdsMatch
     */
    paintMerged(box, merged, y, holdsMatch) {
        const { pen } = this;
        this.fill(box, y, holdsMatch ? this.colors.accent : this.colors.neutral, 1);
        if (box.width < NARROWEST_MERGED_LABEL) return;
        pen.font = this.font;
        pen.fillStyle = holdsMatch ? this.colors.paper : this.colors.text;
        this.label(box, y, `${merged.length} small frames`, valueOfAll(merged));
    }

    /**
     * @param {Box} box
     * @param {number} y
     * @param {string} color
     * @param {number} opacity
     */
    fill({ x, width }, y, color, opacity) {
        const { pen } = this;
        const left = Math.round(x);
        const extent = Math.round(x + width) - left;
        pen.globalAlpha = opacity;
        pen.fillStyle = color;
        pen.fillRect(left, y, extent > 2 ? extent - 1 : Math.max(extent, 1), ROW_HEIGHT - 1);
        pen.globalAlpha = 1;
    }

    /**
     * Writes the name, and the amount if there is room for both.
     * @param {Box} box
     * @param {number} y
     * @param {string} name
     * @param {number} value
     */
    label({ x, width }, y, name, value) {
        const { pen } = this;
        const room = width - 2 * TEXT_MARGIN;
        const text = fitName(pen, name, room);
        const left = Math.round(x) + TEXT_MARGIN;
        pen.fillText(text, left, y + ROW_HEIGHT / 2);
        const amount = this.scene.slice.amount(value);
        if (pen.measureText(`${text}    ${amount}`).width > room) return;
        pen.globalAlpha *= SECONDARY_TEXT;
        pen.fillText(amount, left + room - pen.measureText(amount).width, y + ROW_HEIGHT / 2);
    }
}
