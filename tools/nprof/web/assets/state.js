/* What the reader has chosen. It lives in the URL's fragment: see doc/reference/viewer.md. */

const DEFAULT_STATE = {
    view: "flame",
    type: "",
    side: "change",
    focus: "",
    ignore: "",
    code: "",
    range: "",
    span: "",
    slower: "",
    track: "",
    detail: "",
    lock: "",
    search: "",
    selected: "",
    zoom: "",
    sort: "-self",
    theme: "",
    /** @type {Map<string, string>} the value that each chosen label must have */
    labels: new Map(),
};
const LABEL_PREFIX = "label.";

/**
 * @typedef {typeof DEFAULT_STATE} State
 * @typedef {Exclude<keyof State, "labels">} Setting
 */

const SETTINGS = /** @type {Setting[]} */ (
    Object.keys(DEFAULT_STATE).filter((name) => name !== "labels")
);

/** @returns {State} */
function stateFromUrl() {
    const parameters = new URLSearchParams(location.hash.slice(1));
    const state = { ...DEFAULT_STATE, labels: new Map() };
    for (const name of SETTINGS) state[name] = parameters.get(name) || state[name];
    parameters.forEach((value, name) => {
        if (name.startsWith(LABEL_PREFIX)) state.labels.set(name.slice(LABEL_PREFIX.length), value);
    });
    return state;
}

/** @param {State} state */
function urlOf(state) {
    const parameters = new URLSearchParams();
    for (const name of SETTINGS) {
        if (state[name] !== DEFAULT_STATE[name]) parameters.set(name, state[name]);
    }
    for (const [key, value] of state.labels) parameters.set(LABEL_PREFIX + key, value);
    const url = new URL(location.href);
    url.hash = parameters.toString();
    return url.href;
}

export class Store {
    /** @param {() => void} onChange */
    constructor(onChange) {
        this.state = stateFromUrl();
        this.onChange = onChange;
        this.lastGesture = "";
        addEventListener("popstate", () => {
            this.state = stateFromUrl();
            this.lastGesture = "";
            onChange();
        });
    }

    /** The next change is a step of its own. */
    endGesture() {
        this.lastGesture = "";
    }

    /**
     * @param {Partial<State>} changes
     * @param {string} gesture changes in a row with one gesture, such as typing, are one step back
     */
    change(changes, gesture = "") {
        const before = urlOf(this.state);
        this.state = { ...this.state, ...changes };
        const after = urlOf(this.state);
        if (after === before) return;
        try {
            if (gesture && gesture === this.lastGesture) history.replaceState(null, "", after);
            else history.pushState(null, "", after);
        } catch (error) {
            // A notebook's frame may have no history. The view works without it.
        }
        this.lastGesture = gesture;
        this.onChange();
    }
}
