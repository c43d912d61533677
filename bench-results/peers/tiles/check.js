// @ts-check
// Checks an exported tileset with other people's readers: `node check.js DIR`.
// Every tile goes through Khronos's validator, and 3d-tiles-renderer loads what a camera above sees.

import { readFile, readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
// @ts-expect-error It has no types.
import validator from "gltf-validator";
import { Box3, PerspectiveCamera, Sphere } from "three";
import { open, settle } from "./headless.js";

const folder = resolve(process.argv[2]);

/** @returns {Promise<number>} The errors and warnings. */
async function validate() {
  const names = await readdir(join(folder, "tiles"));
  let faults = 0;
  for (const name of names) {
    /** @param {string} uri */
    const read = async (uri) => new Uint8Array(await readFile(join(folder, "tiles", uri)));
    const { issues } = await validator.validateBytes(await read(name), { externalResourceFunction: read });
    for (const { severity, code, pointer } of issues.messages) {
      if (severity <= 1) console.error(`${name}: ${code} at ${pointer}`);
    }
    faults += issues.numErrors + issues.numWarnings;
  }
  console.log(`gltf-validator: ${names.length} tiles, ${faults} errors and warnings`);
  return faults;
}

/** @returns {Promise<number>} The failures. */
async function load() {
  const [tiles, camera] = [await open(folder), new PerspectiveCamera(60, 16 / 9, 0.1, 1e9)];
  const [sphere, drawn] = [new Sphere(), new Box3()];
  tiles.setCamera(camera);
  tiles.setResolution(camera, 1280, 720);
  let faults = 0;
  tiles.addEventListener("load-error", ({ url, error }) => (faults++, console.error(`${url}: ${error}`)));
  await settle(tiles, 5);
  tiles.getBoundingSphere(sphere);
  camera.position.copy(sphere.center).z += sphere.radius * 2;
  camera.updateMatrixWorld();
  await settle(tiles, 5);
  // With a wrong axis or origin, what is drawn would not lie in the tileset's bounds.
  const stated = new Box3();
  tiles.getBoundingBox(stated);
  tiles.forEachLoadedModel((scene, tile) => tiles.visibleTiles.has(tile) && drawn.expandByObject(scene, true));
  const fits = !drawn.isEmpty() && stated.expandByScalar(sphere.radius * 1e-3).containsBox(drawn);
  console.log(`3d-tiles-renderer: ${tiles.visibleTiles.size} tiles in view, ${faults} failures, ${fits ? "within" : "OUTSIDE"} their bounds`);
  return faults + Number(!fits);
}

process.exit((await validate()) + (await load()) > 0 ? 1 : 0);
