// The static site's connection, to Python in a Web Worker. The worker outlives a change of page,
// because the document stays, and takes the next page's layout in place of its own.

/** @import { Command, Frame, FromWorker, Manifest, Receiver, Shell, Transport } from "#types.js" */
import { packCommand, unpack } from "#page/packing.js"
import { TabStorage } from "#page/tab.js"

const LOADING = "Python is loading, so that the model can learn on this device."
const RECORDED = "Until then, here is a recording of its first steps."
const OPENING_PAUSE = 700 // ms between two of the recording's pictures

/** @param {string} id @param {Document} within */
const element = (id, within = document) => /** @type {HTMLElement} */ (within.getElementById(id))

/** @implements {Transport} */
export default class InWorker {
  ownsAddress = true
  #manifest
  #worker
  /** @type {Shell} */
  #page = /** @type {any} */ (undefined)
  #tab = new TabStorage("rbm-explorer site")
  #number = 0 // of the page's connection. Frames for an earlier one are dropped.
  #path = location.pathname // of the page that is shown
  #hasStarted = false
  #hasFailed = false
  #changing = Promise.resolve()
  /** @type {Map<string, string>} */
  #fetched = new Map()

  /** @param {Manifest} manifest */
  constructor(manifest) {
    this.#manifest = manifest
    this.#worker = new Worker(manifest.files.python.address, { type: "module" })
  }

  /** @param {Receiver} receiver */
  open(receiver) {
    const page = (this.#page = /** @type {Shell} */ (receiver))
    // A duplicate starts from the other tab's files, but must not remove them.
    const earlier = this.#tab.get("tab")
    const tab = earlier && !this.#tab.mayBeCopy ? earlier : String(Math.random())
    this.#tab.set("tab", tab)
    this.#worker.onmessage = ({ data }) => this.#hear(data)
    this.#worker.onerror = ({ message }) => this.#fail(message ?? "its script could not be loaded")
    this.#worker.postMessage({ manifest: this.#manifest, tab, earlier })
    page.watch("state", ({ value }) => this.#tab.set("state", String(value)))
    // Back can bring a frozen page to life, which knows nothing of what the tab has done since.
    addEventListener("pageshow", ({ persisted }) => {
      if (!persisted) return
      this.#tab.set("how", "back_forward")
      location.reload()
    })
    addEventListener("click", (event) => this.#clicked(event))
    addEventListener("popstate", () => {
      const isAnotherStep = location.pathname == this.#path && document.querySelector("lesson-steps")
      if (!isAnotherStep) this.#change("back_forward")
    })

    const [entry] = performance.getEntriesByType("navigation")
    const name = element("page").dataset.name ?? ""
    const isFirstRun = name == "explore" && !location.search && !this.#state
    page.disconnected(isFirstRun ? `${LOADING} ${RECORDED}` : LOADING)
    element("loading").hidden = false
    const how = this.#tab.take("how") || /** @type {PerformanceNavigationTiming} */ (entry)?.type
    this.#arrive(name, how ?? "navigate")
    if (isFirstRun) this.#showOpening().catch(() => {}) // the real run comes all the same
  }

  /** @param {Command} command */
  send(command) {
    this.#worker.postMessage({ command: packCommand(command) })
  }

  /** @param {string} address of a page of this site */
  go(address) {
    const query = this.#page.parts.address?.query
    if (query) history.replaceState(null, "", `?${query}`) // so that Back finds it as it is
    history.pushState(null, "", address)
    this.#change("navigate")
  }

  get #state() {
    return this.#tab.get("state")
  }

  /** @param {string} name @param {string} how @param {string} query */
  #arrive(name, how, query = location.search.slice(1)) {
    const hello = { page: name, query, how, state: this.#state }
    this.#worker.postMessage({ number: ++this.#number, hello })
    if (name) this.#page.send("resume")
    else this.#show("")
  }

  /** @param {FromWorker} message */
  #hear({ progress, waiting, failure, number, frame }) {
    if (this.#hasFailed) return
    if (failure) this.#fail(failure)
    if (progress) element("loading").setAttribute("value", String(0.85 * progress))
    if (waiting) this.#page.disconnected(waiting) // until the next frame
    if (frame && number == this.#number) {
      if (!this.#hasStarted) for (const each of this.#manifest.pages) this.#html(each).catch(() => {})
      this.#hasStarted = true
      this.#page.receive(frame)
      if (!this.#page.isConnected) this.#show("")
    }
  }

  /** @param {string} banner the controls wait while there is one */
  #show(banner) {
    element("loading").hidden = true
    this.#page.setConnection(!banner, banner)
  }

  /** @param {string} why */
  #fail(why) {
    this.#hasFailed = true
    this.#worker.terminate()
    this.#show(this.#hasStarted
      ? `Python has stopped (${why}). Reload the page, and your run goes on from where it was.`
      : `Python could not start (${why}). Check the connection, and reload the page. If it fails `
        + "again, use a recent Chrome or Firefox, or get the program from this site's install.html.")
  }

  async #showOpening() {
    const reply = await fetch(this.#manifest.files.opening.address)
    for (const parts of /** @type {Frame["parts"][]} */ (await unpack(await reply.blob()))) {
      if (this.#hasStarted || this.#number > 1) return
      this.#page.show({ parts, heard: 0 })
      do await new Promise((resolve) => setTimeout(resolve, OPENING_PAUSE))
      while (!this.#page.isBuilt)
    }
  }

  /** @param {MouseEvent} event */
  #clicked(event) {
    const link = event.composedPath().find((each) => each instanceof HTMLAnchorElement)
    const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)
    if (!link || !isPlain || event.defaultPrevented || link.getAttribute("href")?.startsWith("#")) return
    const address = link.href.split(/[?#]/)[0], base = location.href
    if (!this.#manifest.pages.some((page) => new URL(page, base).href == address)) return
    event.preventDefault()
    this.go(link.href)
  }

  /**
   * Shows the page that the address bar now names.
   * @param {string} how
   */
  #change(how) {
    const { pathname, search } = location, number = ++this.#number
    this.#path = pathname
    this.#page.forget()
    this.#changing = this.#changing.then(async () => {
      const next = new DOMParser().parseFromString(await this.#html(pathname), "text/html")
      if (number != this.#number) return // the visitor has gone on
      this.#page.forget()
      document.title = next.title
      this.#arrive(element("page", next).dataset.name ?? "", how, search.slice(1))
      element("words").innerHTML = element("words", next).innerHTML
      await this.#page.showLayout(JSON.parse(element("layout", next).textContent))
    }).catch(() => location.reload()) // as when the site has been built again, or wants a password
  }

  /**
   * The pages are fetched ahead, so that one who loses the network can still go between them.
   * @param {string} address
   */
  async #html(address) {
    const { pathname } = new URL(address, location.href)
    const html = this.#fetched.get(pathname) ?? await (await fetch(pathname)).text()
    if (!html.includes(this.#manifest.version)) throw new Error("It is not of this site.")
    this.#fetched.set(pathname, html)
    return html
  }
}
