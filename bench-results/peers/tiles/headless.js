// @ts-check
// Runs 3d-tiles-renderer in Node, on a tileset in a folder.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";

/** @typedef {import("3d-tiles-renderer/three").TilesRenderer} TilesRenderer */

/**
 * A renderer that never unloads a tile. Images are fetched, but not decoded.
 * @param {string} folder
 * @returns {Promise<TilesRenderer>}
 */
export async function open(folder) {
  const href = pathToFileURL(join(folder, "tileset.json")).href;
  Object.assign(globalThis, {
    window: { location: { href } },
    self: globalThis,
    requestAnimationFrame: (/** @type {() => void} */ run) => setTimeout(run),
    cancelAnimationFrame: clearTimeout,
    ProgressEvent: Event,
    createImageBitmap: async () => ({ width: 1, height: 1, close() {} }),
    fetch: async (/** @type {string | Request} */ from) =>
      new Response(await readFile(new URL(typeof from === "string" ? from : from.url))),
  });
  const { TilesRenderer } = await import("3d-tiles-renderer/three");
  const tiles = new TilesRenderer(href);
  const { GLTFExtensionsPlugin } = await import("3d-tiles-renderer/three/plugins");
  tiles.registerPlugin(new GLTFExtensionsPlugin({ meshoptDecoder: MeshoptDecoder, metadata: false, rtc: false }));
  Object.assign(tiles.lruCache, { minSize: 1e9, maxSize: 2e9, minBytesSize: 1e15, maxBytesSize: 2e15 });
  return tiles;
}

/**
 * Updates until nothing has been loading for a few turns.
 * @param {TilesRenderer} tiles
 * @param {number} turns
 * @returns {Promise<void>}
 */
export async function settle(tiles, turns) {
  for (let idle = 0; idle < turns; idle = tiles.loadProgress === 1 ? idle + 1 : 0) {
    tiles.update();
    await new Promise((wake) => setTimeout(wake, 2));
  }
}
