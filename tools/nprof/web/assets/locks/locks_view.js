/* The locks by the time lost to them, and for the chosen one, who held it and who waited. */

import { element, part } from "../dom.js";
import { Flame } from "../flame/flame.js";
import { labelOf } from "../model/profile.js";
import { sliceFor } from "../model/slice.js";
import { ALL_FUNCTIONS, TO_CALLEES } from "../model/tree.js";
import { RowTable, costCells } from "../table.js";
import { innermostOwnFunction } from "./waits.js";

/**
 * @typedef {import("../main.js").Scene} Scene
 * @typedef {import("../model/slice.js").Slice} Slice
 *
 * @typedef {object} LockRow
 * @property {string} name
 * @property {number} time
 * @property {Map<number, number>} holders the time of each function
 * @property {boolean} isDeadlock
 */

/** @param {import("../model/profile.js").Profile} profile */
export function hasLocks({ types, labelSets }) {
    const isLabelled = labelSets.some((set) => set.some(([key]) => key === "lock"));
    return isLabelled && types.some(({ name }) => name === "blocking");
}

/**
 * A filter may leave only a lock's holders, or only its waiters.
 * @param {Slice} holders
 * @param {Slice} waiters
 * @returns {LockRow[]} the costliest first
 */
function lockRows(holders, waiters) {
    /** @type {Map<string, LockRow>} */
    const rows = new Map();
    for (const slice of [holders, waiters]) {
        /** @type {Map<string, number>} */
        const sums = new Map();
        for (const sample of slice.samples) {
            const name = labelOf(slice.profile, sample, "lock");
            if (!name) continue;
            const row = rows.get(name) || { name, time: 0, holders: new Map(), isDeadlock: false };
            rows.set(name, row);
            sums.set(name, (sums.get(name) || 0) + slice.weights[sample]);
            if (slice !== holders) continue;
            const holder = innermostOwnFunction(slice.profile, sample);
            row.holders.set(holder, (row.holders.get(holder) || 0) + slice.sizes[sample]);
            if (labelOf(slice.profile, sample, "deadlock")) row.isDeadlock = true;
        }
        rows.forEach((row, name) => {
            const sum = sums.get(name) || 0;
            if (Math.abs(sum) > Math.abs(row.time)) row.time = sum;
        });
    }
    return [...rows.values()].sort((a, b) => Math.abs(b.time) - Math.abs(a.time));
}

/**
 * @param {import("../state.js").Store} store
 * @param {import("../model/profile.js").Profile} profile
 * @returns {import("../main.js").View}
 */
export function locksView(store, profile) {
    /** @type {LockRow[]} */
    let rows = [];
    const table = new RowTable(part("lock-list"), (row) => store.change({ lock: rows[row].name }));
    const sides = [
        { id: "lock-holders", type: "blocking", title: "Holders of" },
        { id: "lock-waiters", type: "wall", title: "Waiters for" },
    ].map((side) => {
        const flame = new Flame(part(side.id), TO_CALLEES, (_, selected) =>
            store.change({ selected })
        );
        return { ...side, flame };
    });

    /** @type {Slice[]} each side's, for all locks */
    let wholes = [];
    /** @type {Slice[]} for the chosen one. A flame graph keeps its place while its slice stays. */
    const parts = [];

    return (scene) => {
        const { state } = scene;
        wholes = sides.map(({ type }, side) =>
            sliceFor(profile, { ...state, type }, wholes[side], scene.slice.filter)
        );
        const [holders, waiters] = wholes;
        rows = lockRows(holders, waiters);
        const chosen = rows.find(({ name }) => name === state.lock) || rows[0];
        table.showRows([...rows.keys()], (index) => {
            const { name, time, holders: byFunction, isDeadlock } = rows[index];
            const [leader] = [...byFunction].sort((a, b) => b[1] - a[1])[0] || [-1];
            const lock = isDeadlock ? `${name} (deadlock)` : name;
            const cells = [lock, profile.functions[leader]?.name || ""].map((title) =>
                Object.assign(element("td", "name", title), { title })
            );
            const row = element("tr", "", ...costCells(holders, time), ...cells);
            row.classList.toggle("selected", rows[index] === chosen);
            return row;
        });
        const labels = new Map([...state.labels, ["lock", chosen?.name || ""]]);
        for (const [side, { id, type, title, flame }] of sides.entries()) {
            const slice = sliceFor(profile, { ...state, type, labels }, parts[side]);
            parts[side] = slice;
            slice.total = holders.total;
            part(`${id}-title`).textContent = chosen
                ? `${title} ${chosen.name}`
                : "No lock was waited for here.";
            flame.show({ ...scene, slice }, ALL_FUNCTIONS, "");
        }
    };
}
