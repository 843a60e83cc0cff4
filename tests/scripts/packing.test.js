import assert from "node:assert/strict"
import { test } from "node:test"
import { rgbaWords } from "#page/models.js"
import { packCommand, unpack } from "#page/packing.js"
import { pack } from "./stand-ins.js"

test("pictures and files are cut from the bytes after the JSON", async () => {
  const message = { text: "μ", picture: { bytes: [0, 2], shape: [1, 2] }, file: { bytes: [2, 5] } }
  assert.deepEqual(await unpack(pack(message, [1, 2, 3, 4, 5])), {
    text: "μ",
    picture: { shape: [1, 2], bytes: Uint8Array.of(1, 2) },
    file: Uint8Array.of(3, 4, 5),
  })
})

test("a command is a line of JSON, with any bytes after it", async () => {
  assert.equal(packCommand(["pause", undefined, 3]), '["pause",null,3]')
  assert.equal(await packCommand(["piece", Uint8Array.of(65).buffer, 4]).text(), '["piece",null,4]\nA')
})

test("a picture becomes opaque RGBA, with its bottom row first", () => {
  const channels = (shape, bytes) => [...new Uint8Array(rgbaWords({ shape, bytes }).buffer)]
  assert.deepEqual(channels([2, 1], [7, 9]), [9, 9, 9, 255, 7, 7, 7, 255])
  assert.deepEqual(channels([1, 2, 3], [1, 2, 3, 4, 5, 6]), [1, 2, 3, 255, 4, 5, 6, 255])
})
