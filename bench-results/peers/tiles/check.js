// @ts-check
// Checks an exported tileset with other people's readers: `node check.js DIR`.
// Every tile goes through Khronos's validator, and 3d-tiles-renderer loads what a camera above sees.

import { readFile, readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
// @ts-expect-error It has no types.
import validator from "gltf-validator";
import { Box3, PerspectiveCamera, Sphere } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { open, settle } from "./headless.js";

const folder = resolve(process.argv[2]);

const MESHOPT = "EXT_meshopt_compression";

/** @param {string} uri */
const read = async (uri) => new Uint8Array(await readFile(join(folder, "tiles", uri)));

/**
 * The validator skips compressed data, so this gives it a tile whose fallback buffer is filled in.
 * @param {Uint8Array} glb
 * @returns {Promise<{ text: string, data: Uint8Array } | undefined>} Nothing, if it is not compressed.
 */
async function decompress(glb) {
  const end = 20 + new DataView(glb.buffer).getUint32(12, true);
  const json = JSON.parse(new TextDecoder().decode(glb.subarray(20, end)));
  if (!json.extensionsUsed?.includes(MESHOPT)) return undefined;
  await MeshoptDecoder.ready;
  const data = new Uint8Array(json.buffers[json.bufferViews[0].buffer].byteLength);
  for (const view of json.bufferViews) {
    const { buffer, byteOffset, byteLength, count, byteStride, mode, filter } = view.extensions[MESHOPT];
    const { uri } = json.buffers[buffer];
    const source = (uri ? await read(uri) : glb.subarray(end + 8)).subarray(byteOffset, byteOffset + byteLength);
    const target = data.subarray(view.byteOffset, view.byteOffset + view.byteLength);
    MeshoptDecoder.decodeGltfBuffer(target, count, byteStride, source, mode, filter);
    Object.assign(view, { buffer: 0, extensions: undefined });
  }
  json.buffers = [{ uri: "decompressed.bin", byteLength: data.length }];
  return { text: JSON.stringify(json), data };
}

/** @returns {Promise<number>} The errors and warnings. */
async function validate() {
  const names = await readdir(join(folder, "tiles"));
  let faults = 0;
  for (const name of names) {
    const glb = await read(name);
    const reports = [await validator.validateBytes(glb, { externalResourceFunction: read })];
    const plain = await decompress(glb);
    if (plain) {
      /** @param {string} uri */
      const externalResourceFunction = async (uri) => (uri === "decompressed.bin" ? plain.data : read(uri));
      reports.push(await validator.validateString(plain.text, { externalResourceFunction }));
    }
    for (const { issues } of reports) {
      for (const { severity, code, pointer } of issues.messages) {
        if (severity <= 1) console.error(`${name}: ${code} at ${pointer}`);
      }
      faults += issues.numErrors + issues.numWarnings;
    }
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
