/* Unpacks the profile that page_data.c embeds. Functions, sites, files and samples go by number. */

import { NumberReader, inflate } from "./packed.js";
import { unpackTimeline } from "./timeline.js";

/**
 * @typedef {object} SampleType
 * @property {string} name
 * @property {number} total what 100% stands for
 * @property {[string, number][]} units each unit's suffix and size, the smallest first
 * @property {number[]} values one for each sample
 * @property {number[] | null} variances of those, in a comparison of sampled profiles
 *
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {[number, string][]} lines numbered lines around those with a cost; none if not found
 * @property {string} warning that the file has changed, or ""
 *
 * @typedef {object} Drawing a call graph, or why there is none
 * @property {string} [svg]
 * @property {string} [error]
 * @property {number} [type] in a saved page, the sample type that it was laid out for
 * @property {boolean} [ownCode] and whether under -own_code
 *
 * @typedef {object} Site a line of a function
 * @property {number} function
 * @property {number} file
 * @property {number} line
 * @property {number} nameText the function's name as filters know it, in filterTexts; or -1
 * @property {number} fileText the same for the file
 * @property {number} owner OWN_FRAME, SYSTEM_FRAME or MARKER_FRAME
 *
 * @typedef {object} ComparedRun
 * @property {string} name
 * @property {string} details
 * @property {number[]} totals one for each sample type
 *
 * @typedef {object} Description
 * @property {string} title
 * @property {ComparedRun[]} compared the base and the new run, or neither
 * @property {string[]} facts each as "Name: text"
 * @property {string[]} warnings
 * @property {SampleType[]} types
 * @property {number} defaultType
 * @property {boolean} isDifference some values are negative
 * @property {boolean} hasBase those values are a whole base profile
 * @property {boolean} dropsNegative what shrank is hidden
 * @property {boolean} hasOwnAndSystemCode
 * @property {boolean} opensOnOwnCode
 * @property {string[]} changeColors from "only in the base" to "only in the new profile"
 * @property {{name: string, color: string, isPython: boolean}[]} modules
 * @property {{name: string, color: string, module: number}[]} functions
 * @property {SourceFile[]} files
 * @property {number[][]} siteRows the fields of each Site
 * @property {string[]} filterTexts the names and paths that filters look at
 * @property {Record<string, string>} processTitles by process id
 * @property {[string, string][][]} labelSets
 * @property {number[]} sampleLabels each sample's label set
 * @property {number} frameCount
 * @property {string | null} listed what -weblist asked for
 * @property {Drawing[] | null} graphs null if a server draws them on request
 * @property {import("./timeline.js").TimelineHeader | null} timelineHeader
 * @property {string} identity tells the server which profile the page has
 *
 * @typedef {object} Stacks sample N's frames lie from starts[N] up to starts[N + 1], root first
 * @property {Int32Array} starts
 * @property {Int32Array} frameSites
 * @property {Int32Array} frameFunctions
 *
 * @typedef {object} UnseenTexts the filterTexts that sample N has besides those of its sites: from
 *     unseenStarts[N] up to unseenStarts[N + 1]
 * @property {Int32Array} unseenStarts
 * @property {number[]} unseenTexts
 *
 * @typedef {{sites: Site[], functionByName: Map<string, number>}} Indexes
 * @typedef {{timeline: import("./timeline.js").Timeline | null}} Times
 * @typedef {Description & Stacks & UnseenTexts & Indexes & Times} Profile
 */

/* As enum frame_owner in page_sources.c. */
export const [OWN_FRAME, SYSTEM_FRAME, MARKER_FRAME] = [0, 1, 2];

/**
 * @param {Int32Array} starts
 * @param {Int32Array} frameSites
 * @param {Site[]} sites
 * @returns {Stacks}
 */
export function stacksOf(starts, frameSites, sites) {
    const siteFunctions = Int32Array.from(sites, (site) => site.function);
    const frameFunctions = new Int32Array(starts[starts.length - 1]);
    for (let frame = 0; frame < frameFunctions.length; frame++) {
        frameFunctions[frame] = siteFunctions[frameSites[frame]];
    }
    return { starts, frameSites, frameFunctions };
}

/**
 * Reads the format that page_stacks.h describes.
 * @param {NumberReader} numbers
 * @param {Description} description
 * @param {Site[]} sites
 * @returns {Stacks & UnseenTexts}
 */
function unpackStacks(numbers, description, sites) {
    const sampleCount = description.sampleLabels.length;
    const starts = new Int32Array(sampleCount + 1);
    const frameSites = new Int32Array(description.frameCount);
    for (let sample = 0, previous = 0, end = 0; sample < sampleCount; previous = starts[sample++]) {
        for (let left = numbers.next(); left > 0; left--)
            frameSites[end++] = frameSites[previous++];
        for (let left = numbers.next(); left > 0; left--) frameSites[end++] = numbers.next();
        starts[sample + 1] = end;
    }
    const unseenStarts = new Int32Array(sampleCount + 1);
    const unseenTexts = [];
    for (let sample = 0; sample < sampleCount; sample++) {
        for (let left = numbers.next(); left > 0; left--) unseenTexts.push(numbers.next());
        unseenStarts[sample + 1] = unseenTexts.length;
    }
    return { ...stacksOf(starts, frameSites, sites), unseenStarts, unseenTexts };
}

/**
 * @param {Profile} profile
 * @param {number} sample
 * @param {string} key
 * @returns {string} the label's value, or ""
 */
export function labelOf({ labelSets, sampleLabels }, sample, key) {
    return labelSets[sampleLabels[sample]].find(([found]) => found === key)?.[1] || "";
}

/** @returns {Promise<Profile>} */
export async function loadProfile() {
    /** @type {[Description, ArrayBuffer]} */
    const [description, bulk] = await Promise.all([
        inflate("description").json(),
        inflate("bulk").arrayBuffer(),
    ]);
    const sites = description.siteRows.map(([index, file, line, nameText, fileText, owner]) => {
        return { function: index, file, line, nameText, fileText, owner };
    });
    const numbers = new NumberReader(bulk);
    const { timelineHeader, sampleLabels } = description;
    return {
        ...description,
        ...unpackStacks(numbers, description, sites),
        timeline: timelineHeader && unpackTimeline(numbers, timelineHeader, sampleLabels.length),
        sites,
        functionByName: new Map(description.functions.map(({ name }, index) => [name, index])),
    };
}
