// A served page's connection. It finds its workspace again after a reload or a break.

/** @import { Command, Receiver, Transport } from "#types.js" */
import { packCommand } from "#page/packing.js"
import { TabStorage } from "#page/tab.js"

const SILENCE = 7000 // ms. The server sends something every two seconds.
const LOST = "The connection was lost. Your run is safe. Trying again…"

/** @implements {Transport} */
export default class Socket {
  ownsAddress = true
  /** @type {WebSocket | undefined} set once the server has given a workspace */
  #socket
  #pageName
  #tab = new TabStorage("rbm-explorer")
  #workspace = this.#tab.get("workspace")
  #isCopy = this.#tab.mayBeCopy
  #how = this.#tab.take("how") || (navigationType() ?? "navigate")

  /** @param {string} pageName */
  constructor(pageName) {
    this.#pageName = pageName
  }

  /** @param {Receiver} page */
  open(page) {
    addEventListener("pageshow", ({ persisted }) => {
      if (!persisted) return // otherwise Back has brought a frozen page to life
      this.#tab.set("how", "back_forward")
      location.reload()
    })
    // With this copy, a server that has forgotten the workspace makes it again.
    page.watch("state", ({ value }) => this.#tab.set("state", String(value)))
    this.#stayConnected(page)
  }

  /** @param {Command} command */
  send(command) {
    this.#socket?.send(packCommand(command))
  }

  /** @param {Receiver} page */
  async #stayConnected(page) {
    let barred = ""
    for (;;) {
      const { reason, refusal, wasLetIn } = await this.#connect(page)
      this.#isCopy ||= reason == "taken"
      if (wasLetIn) barred = ""
      const isBrief = reason == "worker lost"
      page.disconnected(refusal || barred || (isBrief ? "One moment…" : LOST))
      // At random times, so that a whole class does not come back in the same instant.
      await new Promise((resolve) => setTimeout(resolve, isBrief ? 0 : 500 + 2000 * Math.random()))
      const answer = await knock()
      if (answer.wantsPassword) return location.reload()
      barred = answer.barred
      if (barred) page.disconnected(barred)
    }
  }

  /**
   * One connection, until it closes or falls silent.
   * @param {Receiver} page
   * @returns {Promise<{ reason: string, refusal: string, wasLetIn: boolean }>}
   */
  #connect(page) {
    const socket = new WebSocket(new URL("ws", location.href).href.replace(/^http/, "ws"))
    let heardAt = performance.now(), refusal = "", wasLetIn = false
    socket.binaryType = "arraybuffer"
    socket.onopen = () => {
      wasLetIn = true
      socket.send(packCommand(["hello", this.#hello(), 0]))
    }
    socket.onmessage = ({ data }) => {
      heardAt = performance.now()
      if (typeof data != "string") return page.receive(data)
      const message = JSON.parse(data)
      refusal = message.refusal ?? refusal
      if (message.workspace) this.#begin(page, socket, message.workspace)
    }
    const leave = () => { socket.onclose = null; socket.close() }
    addEventListener("pagehide", leave)

    return new Promise((resolve) => {
      const giveUp = (reason = "") => {
        clearInterval(watchdog)
        removeEventListener("pagehide", leave)
        socket.onmessage = socket.onopen = null
        leave()
        this.#socket = undefined
        resolve({ reason, refusal, wasLetIn })
      }
      const watchdog = setInterval(() => performance.now() - heardAt > SILENCE && giveUp(), 500)
      socket.onclose = ({ reason }) => giveUp(reason)
    })
  }

  #hello() {
    return {
      page: this.#pageName,
      query: location.search.slice(1),
      workspace: this.#workspace,
      is_copy: this.#isCopy,
      how: this.#how,
      state: this.#tab.get("state"),
    }
  }

  /**
   * @param {Receiver} page
   * @param {WebSocket} socket
   * @param {string} workspace
   */
  #begin(page, socket, workspace) {
    this.#tab.set("workspace", workspace)
    this.#workspace = workspace
    this.#isCopy = false
    this.#how = "reload"
    this.#socket = socket
    page.connected()
    page.send("resume")
  }
}

function navigationType() {
  const [entry] = performance.getEntriesByType("navigation")
  return /** @type {PerformanceNavigationTiming | undefined} */ (entry)?.type
}

// A browser tells no script why its WebSocket was refused, so this asks over plain HTTP.
async function knock() {
  try {
    const reply = await fetch(location.pathname, {
      cache: "no-store",
      headers: { "X-Page-Origin": location.origin }, // such a request has no Origin of its own
      signal: AbortSignal.timeout(3000),
    })
    const isText = reply.headers.get("Content-Type")?.startsWith("text/plain")
    const barred = reply.status == 403 && isText ? await reply.text() : ""
    return { wantsPassword: reply.redirected, barred }
  } catch {
    return { wantsPassword: false, barred: "" }
  }
}
