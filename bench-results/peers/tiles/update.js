#!/usr/bin/env node
// @ts-check
// Times 3d-tiles-renderer's `update()`: `update.js DIR HEIGHT_PX ERROR_PX`, with cameras as in ../README.md.

import { readFileSync } from "node:fs";
import { PerspectiveCamera, Vector3 } from "three";
import { open, settle } from "./headless.js";

/** @typedef {import("3d-tiles-renderer/core").Tile} Tile */

/** Flights before the timed one, for the JavaScript compiler to optimise. */
const WARM_UP_FLIGHTS = 25;

const [folder, height, pixels] = process.argv.slice(2);
const [lens, ...frames] = readFileSync(0, "utf8").trim().split("\n").map((line) => line.split(" ").map(Number));
const [, fovY, aspect, near] = lens;

const [tiles, camera] = [await open(folder), new PerspectiveCamera((fovY * 180) / Math.PI, aspect, near, 1e8)];
tiles.addEventListener("load-error", ({ url, error }) => {
  console.error(`${url}: ${error}`);
  process.exit(1);
});
// These two serve only loading, and would slow it down.
Object.assign(tiles, { loadSiblings: false, loadAncestors: false, errorTarget: Number(pixels) });
tiles.setCamera(camera);
tiles.setResolution(camera, Number(height) * aspect, Number(height));
tiles.group.rotation.x = -Math.PI / 2;
tiles.group.updateMatrixWorld(true);

/** @param {number[]} frame The eye, then the direction. */
function look(frame) {
  camera.position.fromArray(frame);
  camera.lookAt(new Vector3().fromArray(frame, 3).add(camera.position));
  camera.updateMatrixWorld();
}

for (const frame of frames) {
  look(frame);
  await settle(tiles, 5);
}
tiles.addEventListener("tile-download-start", () => {
  console.error("a tile was not loaded beforehand");
  process.exit(1);
});

/** @type {Map<Tile, number>} Each tile's place, depth first. */
const places = new Map();
/** @param {Tile} tile */
function number(tile) {
  places.set(tile, places.size);
  tile.children?.forEach(number);
}
number(/** @type {Tile} */ (tiles.root));

/** @returns {string[]} A line for each frame. */
function fly() {
  return frames.map((frame) => {
    look(frame);
    const start = process.hrtime.bigint();
    tiles.update();
    const nanoseconds = process.hrtime.bigint() - start;
    return [nanoseconds, ...Array.from(tiles.visibleTiles, (tile) => places.get(tile))].join(" ");
  });
}
Array.from({ length: WARM_UP_FLIGHTS }, fly);
process.stdout.write(fly().join("\n") + "\n", () => process.exit(0));
