// The Python core as it is, under Pyodide, where there is only NumPy and the standard library.

import assert from "node:assert/strict"
import { readdirSync, readFileSync } from "node:fs"
import { resolve } from "node:path"
import { test } from "node:test"
import { loadPyodide } from "pyodide"
import { packCommand, unpack } from "#page/packing.js"

test("the core opens Explore on bars, hears commands and makes frames", async () => {
  const pyodide = await loadPyodide()
  const wheel = readdirSync(".wheels").find((name) => name.endsWith(".whl")) ?? ""
  await pyodide.loadPackage(resolve(".wheels", wheel), { messageCallback() {} })
  pyodide.FS.mkdir("/source")
  pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root: "." }, "/source")
  pyodide.runPython(readFileSync("tests/scripts/pyodide_host.py", "utf8"))
  const exchange = pyodide.globals.get("exchange")

  /** @type {Record<string, any>} */
  const parts = {}
  let sent = 0
  /** @param {string} name @param {unknown} value */
  async function send(name, value = null) {
    const message = await new Blob([packCommand([name, value, ++sent])]).text()
    for (const packed of exchange(message).toJs()) Object.assign(parts, (await unpack(packed)).parts)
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
})
