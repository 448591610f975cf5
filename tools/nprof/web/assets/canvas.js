/* What every canvas needs. */

const CHART_FONT_SIZE = 11;
const COLOR_NAMES = /** @type {const} */ ([
    "text",
    "muted",
    "paper",
    "panel",
    "rule",
    "accent",
    "tint",
    "ink",
    "neutral",
    "marked",
    "running",
    "runnable",
    "waiting",
    "stall",
    "span",
    "slow",
]);

/**
 * @typedef {Record<typeof COLOR_NAMES[number], string>} Colors the theme's, from page.css
 * @typedef {ReturnType<typeof clearCanvas>} Surface
 */

/**
 * Sizes and clears a canvas. Its pen draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 * @param {number} fontSize
 */
export function clearCanvas(canvas, width, height, fontSize = CHART_FONT_SIZE) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    const style = getComputedStyle(canvas);
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const font = `${fontSize}px ${style.fontFamily}`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = "middle";
    pen.font = font;
    const entries = COLOR_NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]);
    const colors = /** @type {Colors} */ (Object.fromEntries(entries));
    const opacity = Number(style.getPropertyValue("--opacity"));
    return { pen, width, height, font, colors, opacity };
}
