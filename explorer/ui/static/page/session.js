// The page's named parts, the frames that fill them in, and the commands that go back.

/** @import { Command, FilePiece, Frame, Part, Parts, Receiver, Transport } from "#types.js" */
import { unpack } from "#page/packing.js"

/**
 * Its events are "frame", "connection" and "file". It touches no element.
 * @implements {Receiver}
 */
export class Session extends EventTarget {
  /** @type {Parts} the latest value of each */
  parts = {}
  sent = 0 // commands, and how many of them the last frame had heard
  heard = 0
  connections = 0
  isConnected = false
  banner = ""
  /** @type {Set<string>} commands that can be given twice with no harm, as a click cannot */
  settings = new Set()

  /** @type {Command[]} */
  #unheard = []
  /** @type {BlobPart[]} */
  #filePieces = []
  #received = Promise.resolve()

  /** @param {Transport} transport */
  constructor(transport) {
    super()
    this.transport = transport
  }

  /** @type {Receiver["send"]} */
  send(name, value) {
    /** @type {Command} */
    const command = [name, value, ++this.sent]
    if (this.settings.has(name)) this.#unheard.push(command)
    this.transport.send(command)
    return command[2]
  }

  /**
   * Calls `show` now if the part has a value, and with each new one, until `signal` aborts.
   * @param {string} name
   * @param {(part: Part) => void} show
   * @param {AbortSignal} [signal]
   */
  watch(name, show, signal) {
    const showLatest = () => this.parts[name] && show(this.parts[name])
    this.addEventListener(`part ${name}`, showLatest, { signal })
    showLatest()
  }

  /** @param {number} number a command's */
  async untilHeard(number) {
    while (this.heard < number) {
      await new Promise((resolve) => this.addEventListener("frame", resolve, { once: true }))
    }
  }

  connected() {
    this.connections++
    this.#filePieces = []
    for (const command of this.#unheard) this.transport.send(command)
    this.setConnection(true, "")
  }

  /** @param {string} why */
  disconnected(why) {
    this.setConnection(false, why)
  }

  /** Drops all that belongs to this page, because another is taking its place. */
  forget() {
    this.connections++
    this.parts = {}
    this.#unheard = []
    this.#filePieces = []
    this.settings.clear()
    this.setConnection(false, "")
  }

  /** @param {BlobPart} packed */
  receive(packed) {
    const unpacking = /** @type {Promise<Frame | FilePiece>} */ (unpack(packed))
    // A small message is unpacked sooner than the large one before it, and must wait its turn.
    this.#received = this.#received
      .then(() => unpacking)
      .then((message) => ("parts" in message ? this.show(message) : this.#collect(message)))
      .catch((error) => reportError(error))
  }

  /** @param {Frame} frame */
  show({ parts, heard }) {
    this.heard = heard
    this.#unheard = this.#unheard.filter(([, , number]) => number > heard)
    Object.assign(this.parts, parts)
    for (const name in parts) this.dispatchEvent(new Event(`part ${name}`))
    this.dispatchEvent(new Event("frame"))
  }

  /** @param {FilePiece} message */
  #collect({ file, piece, is_last }) {
    this.#filePieces.push(piece)
    if (!is_last) return
    const detail = new File(this.#filePieces.splice(0), file)
    this.dispatchEvent(new CustomEvent("file", { detail }))
  }

  /**
   * @param {boolean} isConnected
   * @param {string} banner
   */
  setConnection(isConnected, banner) {
    this.isConnected = isConnected
    this.banner = banner
    this.dispatchEvent(new Event("connection"))
  }
}
