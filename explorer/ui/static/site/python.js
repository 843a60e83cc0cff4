// The Web Worker that runs a tab's Python. Import maps do not reach here, so it imports by address.

/** @import { FromWorker, Manifest, ToWorker } from "#types.js" */

const PYODIDE_FILES = ["pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json"]

/** @type {(message: FromWorker, transfer?: Transferable[]) => void} */
const tell = (message, transfer = []) => postMessage(message, { transfer })

/** @param {unknown} error */
function fail(error) {
  console.error(error)
  tell({ failure: String(error).trim().split("\n").at(-1) }) // a traceback ends with its cause
}

/** The site's files, by their names in the manifest. */
class Downloads {
  /** @type {Map<string, Uint8Array>} */
  #ready = new Map()
  #wanted = 0
  #received = 0
  #fetch = fetch.bind(self)

  /** @param {Manifest["files"]} files */
  constructor(files) {
    this.files = files
  }

  /** @param {string} name */
  address(name) {
    return new URL(`../${this.files[name].address}`, import.meta.url).href
  }

  /**
   * One that counts towards the progress bar.
   * @param {string} name
   */
  async stream(name) {
    this.#wanted += this.files[name].size
    const reply = await this.#fetch(this.address(name))
    if (!reply.ok || !reply.body) throw new Error(`${reply.url} gave ${reply.status}`)
    return reply.body.pipeThrough(new TransformStream({
      transform: (piece, onward) => {
        tell({ progress: (this.#received += piece.length) / this.#wanted })
        onward.enqueue(piece)
      },
    }))
  }

  /** @param {string} name */
  async inflated(name) {
    const stream = (await this.stream(name)).pipeThrough(new DecompressionStream("deflate"))
    return new Response(stream).arrayBuffer()
  }

  /** @param {string} name */
  async prefetch(name) {
    this.#ready.set(name, new Uint8Array(await new Response(await this.stream(name)).arrayBuffer()))
  }

  /**
   * For Python, which cannot wait in any other way. Gives the bytes, or why there are none.
   * @param {string} name
   */
  now(name) {
    const ready = this.#ready.get(name)
    if (ready) return ready
    const request = new XMLHttpRequest(), { size } = this.files[name]
    if (size > 100_000) tell({ waiting: `Fetching ${name}, ${(size / 1e6).toFixed(1)} MB…` })
    try {
      request.open("GET", this.address(name), false)
      request.responseType = "arraybuffer"
      request.send()
    } catch {
      return `The site could not be reached for ${name}. Check the connection, and try again.`
    }
    if (request.status != 200 || request.response.byteLength != size) {
      return `The site no longer gives this page ${name}. Reload it: your run is safe.`
    }
    this.#ready.set(name, new Uint8Array(request.response))
    return this.#ready.get(name)
  }
}

/**
 * @param {Manifest} manifest
 * @param {string} tab
 * @param {string} earlier the tab whose files it starts with: itself, or the one that it duplicates
 */
async function startPython({ files, version, budget, data }, tab, earlier) {
  if (typeof WebAssembly != "object") throw new Error("WebAssembly is switched off")
  const downloads = new Downloads(files)
  const core = Promise.all(PYODIDE_FILES.map((name) => downloads.inflated(name)))
  const rest = Promise.all([
    downloads.inflated("packages"),
    import(downloads.address("kept")).then(({ openSlots }) => openSlots(tab, earlier, version)),
    downloads.prefetch(data),
  ])
  rest.catch(fail)
  const [{ loadPyodide }, { default: createPyodideModule }, contents] = await Promise.all([
    import(downloads.address("pyodide")), import(downloads.address("pyodide.asm")), core,
  ])
  // Pyodide asks for its files by fixed names. It gets ours, whatever types the server knows.
  self.fetch = async (address) => {
    const content = contents[PYODIDE_FILES.findIndex((name) => String(address).endsWith(name))]
    return new Response(content, { headers: { "Content-Type": "application/wasm" } })
  }
  await WebAssembly.compile(contents[0]) // Pyodide would only log why this browser cannot
  const indexURL = new URL(".", import.meta.url).href
  const pyodide = await loadPyodide({ indexURL, createPyodideModule })
  contents.length = 0
  const [packages, { kept, keep }] = await rest
  pyodide.unpackArchive(packages, "zip")
  pyodide.runPython("import sys; sys.dont_write_bytecode = True")
  return pyodide.pyimport("explorer.live.browser.session").start({
    budget,
    kept,
    fetch: (/** @type {string} */ name) => downloads.now(name),
    /** @type {(slot: string, content: any) => void} */
    keep: (slot, content) => keep(slot, content?.toJs()),
    /** @type {(number: number, packed: any) => void} */
    send(number, packed) {
      const frame = packed.toJs()
      tell({ number, frame }, [frame.buffer])
    },
  })
}

/**
 * Turns the scheduler, and hears the page between two turns.
 * @param {() => number | undefined} turn
 * @returns {() => void} wakes it
 */
function loop(turn) {
  const { port1, port2 } = new MessageChannel() // setTimeout would rest 4 ms each time
  let isAwake = false, timer = 0
  function wake() {
    clearTimeout(timer)
    if (!isAwake) port2.postMessage(null)
    isAwake = true
  }
  port1.onmessage = () => {
    try {
      const seconds = turn()
      isAwake = false
      if (seconds != undefined && seconds <= 0) wake()
      else if (seconds) timer = setTimeout(wake, Math.ceil(1000 * seconds))
    } catch (error) {
      fail(error)
    }
  }
  return wake
}

/** @param {MessageEvent<{ manifest: Manifest, tab: string, earlier: string }>} first */
self.onmessage = ({ data: { manifest, tab, earlier } }) => {
  const started = startPython(manifest, tab, earlier).then(([arrive, hear, turn]) => {
    return { arrive, hear, wake: loop(turn) }
  })
  let heard = started.then(() => {})
  heard.catch(fail)
  /** @param {MessageEvent<ToWorker>} event */
  self.onmessage = ({ data }) => {
    heard = heard.then(async () => { // in order, though a piece of an upload takes a while to read
      const python = await started
      if ("hello" in data) python.arrive(data.number, JSON.stringify(data.hello))
      else if (typeof data.command == "string") python.hear(new TextEncoder().encode(data.command))
      else python.hear(new Uint8Array(await data.command.arrayBuffer()))
      python.wake()
    })
    heard.catch(fail)
  }
}
