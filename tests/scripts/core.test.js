// The browser's host under Pyodide, where there is only NumPy and the standard library.

import assert from "node:assert/strict"
import { readFileSync } from "node:fs"
import { test } from "node:test"
import { packCommand, unpack } from "#page/packing.js"
import { pyodideOnCheckout } from "./pyodide.js"

const pyodide = await pyodideOnCheckout()

test("the WebAssembly kernels give what the formulas give", () => {
  pyodide.runPython(readFileSync("tests/scripts/wasm_kernels.py", "utf8"))
})

test("the core opens Explore on bars, hears commands and makes frames", async () => {
  const bars = pyodide.runPython(`
    from explorer.data.builtin.planted import bars
    from explorer.live.browser.files import packed
    packed(bars(seed=0))`).toJs()
  const frames = []
  const [arrive, hear, turn] = pyodide.pyimport("explorer.live.browser.session").start({
    budget: 400, kept: [], keep() {}, fetch: () => bars, send: (_, frame) => frames.push(frame.toJs()),
  })
  arrive(0, JSON.stringify({ page: "explore", query: "data=bars&mu=0.02&phi=0.1" }))

  /** @type {Record<string, any>} */
  const parts = {}
  let sent = 0
  /** @param {string} name @param {unknown} value */
  async function send(name, value = null) {
    hear(new TextEncoder().encode(packCommand([name, value, ++sent])))
    while (turn() != undefined || frames.length) {
      for (const packed of frames.splice(0)) {
        Object.assign(parts, (await unpack(packed)).parts)
        hear(new TextEncoder().encode(packCommand(["next", null, 0])))
      }
    }
  }

  await send("resume")
  assert.equal(parts.facts.step, 400)
  assert.match(parts["filters.title"].html, /1[2-6] of 16 recovered/)
  await send("mu", 0.2)
  assert.deepEqual([parts.facts.step, parts.facts.mu], [800, 0.2])
  await send("undo")
  assert.deepEqual([parts.facts.step, parts.facts.mu], [400, 0.02])
  await send("seek", 60)
  assert.deepEqual([parts.facts.step, parts.facts.status], [60, "paused"])
  await send("mu", 7)
  assert.match(parts.notice.html, /μ must be a number/)

  arrive(1, JSON.stringify({ page: "explore", query: "data=bars&family=autoencoder" }))
  await send("resume")
  await send("play")
  assert.match(parts.address.query, /family=autoencoder/)
  assert.ok(parts.facts.step >= 400)
  assert.match(parts.status.html, /measured 0\.0[3-7]/)
})
