/* Places a tree's nodes in rows, as wide as their share of the node that is zoomed in on. */

/**
 * @typedef {import("./tree.js").Tree} Tree
 * @typedef {import("./tree.js").TreeNode} TreeNode
 *
 * @typedef {object} Box
 * @property {TreeNode} node
 * @property {number} x
 * @property {number} width
 * @property {boolean} isCrowd stands for `node` and its later siblings, each too thin to draw
 */

const THINNEST_BOX = 1.5; // pixels: any less, and the gap between boxes hides their colour

/**
 * @param {Tree} tree
 * @param {TreeNode} zoomed
 * @param {number} width
 * @returns {Box[][]} by depth, each from left to right
 */
export function layOut(tree, zoomed, width) {
    /** @type {Box[][]} */
    const rows = [];
    if (!zoomed.size) return rows;
    for (let node = /** @type {TreeNode | null} */ (zoomed); node; node = node.parent) {
        rows.push([{ node, x: 0, width, isCrowd: false }]);
    }
    rows.reverse();

    const scale = width / zoomed.size;
    for (;;) {
        /** @type {Box[]} */
        const row = [];
        for (const parent of rows[rows.length - 1]) {
            if (parent.isCrowd) continue;
            let x = parent.x;
            /** @type {Box | null} */
            let crowd = null;
            for (const node of tree.childrenOf(parent.node)) {
                const extent = node.size * scale;
                if (crowd) {
                    crowd.width += extent;
                    continue;
                }
                const box = { node, x, width: extent, isCrowd: extent < THINNEST_BOX };
                if (box.isCrowd) crowd = box;
                row.push(box);
                x += extent;
            }
        }
        if (!row.length) return rows;
        rows.push(row);
    }
}
