// Pyodide with NumPy alone, and this checkout as its working folder.

import { readdirSync } from "node:fs"
import { resolve } from "node:path"
import { loadPyodide } from "pyodide"

export async function pyodideOnCheckout() {
  const pyodide = await loadPyodide()
  const wheel = readdirSync(".wheels").find((name) => name.endsWith(".whl")) ?? ""
  await pyodide.loadPackage(resolve(".wheels", wheel), { messageCallback() {} })
  pyodide.FS.mkdir("/source")
  pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root: "." }, "/source")
  pyodide.FS.chdir("/source")
  pyodide.runPython("import sys; sys.dont_write_bytecode = True")
  return pyodide
}
