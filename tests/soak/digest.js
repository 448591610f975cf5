// For each line of input, keeps the JIT, collector and thread pool busy, and prints a digest.
/* eslint-env node */
"use strict";

const crypto = require("crypto");
const readline = require("readline");
const util = require("util");
const zlib = require("zlib");

async function work(seed) {
    const records = Array.from({ length: 20000 }, (_, index) => ({
        key: ((index * 7919 + seed) % 10007).toString(36),
        index,
    }));
    records.sort((left, right) => left.key.localeCompare(right.key, "en"));
    const text = JSON.stringify(records).replace(/\d{4}/g, (digits) => digits.slice(1));
    return util.promisify(zlib.gzip)(text);
}

readline.createInterface({ input: process.stdin }).on("line", async () => {
    const parts = await Promise.all([1, 2, 3, 4].map(work));
    console.log(crypto.createHash("sha256").update(Buffer.concat(parts)).digest("hex"));
});
