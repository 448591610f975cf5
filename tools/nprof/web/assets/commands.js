/* What the buttons and the keyboard do. A button names its key in data-key. */

import { part } from "./dom.js";
import { exactly, filterPattern } from "./model/patterns.js";

/**
 * @param {import("./model/profile.js").Profile} profile
 * @param {import("./state.js").Store} store
 * @param {() => {name: string} | null} selectedFunction
 */
export function setUpCommands(profile, store, selectedFunction) {
    const help = part("help");

    /** @param {(pattern: string) => Partial<import("./state.js").State>} changesFor */
    const filterBySelection = (changesFor) => () => {
        const selected = selectedFunction();
        if (selected) store.change({ ...changesFor(exactly(selected.name)), zoom: "" });
    };

    /** @type {Map<string, () => void>} */
    const commands = new Map([
        ["/", () => part("search").focus()],
        ["?", () => (help.hidden = !help.hidden)],
        ["o", () => part("own-code").click()],
        ["f", filterBySelection((focus) => ({ focus }))],
        [
            "i",
            filterBySelection((pattern) => ({
                ignore: [filterPattern(profile, store.state.ignore), pattern]
                    .filter(Boolean)
                    .join("|"),
                selected: "",
            })),
        ],
        [
            "t",
            () => {
                const isDark = document.documentElement.dataset.theme === "dark";
                store.change({ theme: isDark ? "light" : "dark" }, "theme");
            },
        ],
        [
            "Escape",
            () => {
                if (help.hidden) store.change({ zoom: "", selected: "" });
                help.hidden = true;
            },
        ],
    ]);
    for (const control of document.querySelectorAll("button")) {
        const { key = "", view } = control.dataset;
        if (view) {
            commands.set(key, () => {
                // A path in one tree means nothing in another.
                if (view !== store.state.view) store.change({ view, zoom: "" });
                focusView();
            });
        }
        const command = commands.get(key);
        if (command) control.addEventListener("click", command);
    }

    const { classList } = document.documentElement;
    addEventListener("pointerdown", () => classList.remove("keyboard"));
    addEventListener("keydown", (event) => {
        classList.add("keyboard");
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        const { target, key } = event;
        const isTyping = target instanceof HTMLInputElement && target.type !== "checkbox";
        if (isTyping || target instanceof HTMLSelectElement) {
            if (key === "Escape" || (key === "Enter" && isTyping)) {
                event.preventDefault();
                focusView();
            }
            return;
        }
        const command = commands.get(key);
        if (!command) return;
        event.preventDefault();
        command();
    });
}

/** Gives the keyboard to the view that is showing. */
export function focusView() {
    const view = document.querySelector("main > section:not([hidden])");
    const target = view && (view.querySelector("[tabindex='0']") || view);
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}
