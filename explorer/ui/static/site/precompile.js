// Run by Node while the site is built, in a folder with Pyodide's files and the site's packages.
// It compiles the modules that a visitor's Python imports as it starts, with that same Python.

import { readFileSync, writeFileSync } from "node:fs"

const { loadPyodide } = await import(new URL("pyodide.mjs", import.meta.url).href)
const pyodide = await loadPyodide()
pyodide.unpackArchive(new Uint8Array(readFileSync("packages.zip")), "zip")
writeFileSync("compiled.zip", pyodide.runPython(`
import importlib.util, io, marshal, sys, zipfile

import numpy.random
import explorer.engine.kernels.wasm
import explorer.live.browser.session

header = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # with no date to check
with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
    for name, module in sorted(sys.modules.items()):
        spec = getattr(module, "__spec__", None)
        if spec and spec.name == name and str(spec.origin).endswith(".py"):
            path = name.replace(".", "/") + "/__init__" * spec.loader.is_package(name)
            archive.writestr(f"{path}.pyc", header + marshal.dumps(spec.loader.get_code(name)))
buffer.getvalue()
`).toJs())
